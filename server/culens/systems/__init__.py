"""The build systems. Each turns its files into the model, and a change into edits. `registry` lists them."""
