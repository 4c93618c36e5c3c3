#include "filters.cuh"

__global__ void fill_ramp(float* row, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    row[i] = static_cast<float>(i) / n;
  }
}

int main() {
  const int n = 1 << 20;
  float *in, *out;
  cudaMalloc(&in, n * sizeof(float));
  cudaMalloc(&out, n * sizeof(float));
  fill_ramp<<<n / 256, 256>>>(in, n);
  blur_rows(in, out, n);
  return cudaDeviceSynchronize() != cudaSuccess;
}
