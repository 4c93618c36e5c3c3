"""What several rules share: wording, edits to CMake text, and remedies built from those edits."""
