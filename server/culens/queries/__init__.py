"""Memoised functions that record what they read. The analysis reaches the world only through this package."""
