"""Evaluates a CMake project, without running any of it, down to the flags of each compile."""
