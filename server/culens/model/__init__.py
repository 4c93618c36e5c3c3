"""Frozen values that name no build system, and the protocol by which build systems supply them."""
