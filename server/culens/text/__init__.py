"""Files as text: sources, spans and edits."""
