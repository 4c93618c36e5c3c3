"""The exit statuses."""

CLEAN = 0
FOUND = 1
"""An error or a warning was found."""
FAILED = 2
"""culens could not do what was asked."""
