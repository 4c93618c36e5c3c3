"""Scans CUDA sources for kernels, device code and nvcc commands in comments."""
