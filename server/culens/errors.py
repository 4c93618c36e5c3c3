"""The failures that callers are expected to handle."""


class InputError(Exception):
    """What was asked cannot be done. The message is one line for the user, and names the cause."""


class Cancelled(Exception):
    """A newer edit made the running analysis pointless."""
