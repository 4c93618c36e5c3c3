"""Edits to flags that need no knowledge of a build language. Each build system builds on them."""
