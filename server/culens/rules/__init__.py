"""One module a rule. Its docstring is its documentation."""
