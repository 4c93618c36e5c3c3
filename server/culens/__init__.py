"""Follows CUDA debug and profiling flags from CMake text to built kernels."""

__version__ = "0.1.0"
