"""Reads what a configured build tree records."""
