"""The rules that are only about CMake, one module each. `text_search` is what several of them share."""
