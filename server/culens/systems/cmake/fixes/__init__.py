"""Edits to CMake text and presets. `editor` turns the model's changes into them."""
