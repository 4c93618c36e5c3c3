"""The rules that hold for every build system, one module each: from the model to findings."""
