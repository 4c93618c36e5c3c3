"""Joins what the build systems say with the build trees, the binaries and the CUDA sources."""
