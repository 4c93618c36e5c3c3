#include "filters.cuh"

__device__ float clamped(const float* row, int i, int n) {
  return row[min(max(i, 0), n - 1)];
}

__global__ void blur(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    out[i] = (clamped(in, i - 1, n) + in[i] + clamped(in, i + 1, n)) / 3;
  }
}

void blur_rows(const float* in, float* out, int n) {
  blur<<<(n + 255) / 256, 256>>>(in, out, n);
}
