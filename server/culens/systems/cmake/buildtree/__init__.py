"""Reads what a configured CMake build tree records."""
