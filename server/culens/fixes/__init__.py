"""From the changes that rules ask for to edits, and from edits to files."""
