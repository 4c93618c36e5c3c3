"""Commands that are written out in full: compilation databases, and nvcc commands in comments."""
