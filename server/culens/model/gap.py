"""What culens could not judge."""

from typing import NamedTuple

from culens.text.source import Span


class Gap(NamedTuple):
    """Something that bears on the flags, and could not be read or followed."""

    span: Span
    message: str
    """What it is, and how the user can help."""
    bug: Exception | None = None
    """Set if the fault lies in culens, and not in the input."""
