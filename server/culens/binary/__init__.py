"""Reads kernels and their line tables from built files, without the toolkit."""
