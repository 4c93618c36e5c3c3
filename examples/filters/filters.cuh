#pragma once

void blur_rows(const float* in, float* out, int n);
