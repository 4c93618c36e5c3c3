"""Finds the files of a workspace. Build systems and the workspace both start from this."""
