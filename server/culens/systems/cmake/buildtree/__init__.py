"""Reads what a configured CMake build tree records.

Its files are read as they are saved: an editor may still show them as they were before the last configure.
"""
