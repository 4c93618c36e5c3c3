"""How a device state is put into words."""

from __future__ import annotations

from collections.abc import Iterable

from culens.toolchain.meaning import Device

SHORT = {
    Device.NONE: ("no", "red"),
    Device.LINES: ("yes", "green"),
    Device.DEBUG: ("yes (-G)", "warning"),
    Device.UNKNOWN: ("unknown", "dim"),
    Device.ERROR: ("does not build", "error"),
}
"""For a column headed 'line info', with the role that colours it."""

LONG = {
    Device.NONE: "no line info",
    Device.LINES: "line info",
    Device.DEBUG: "full debug info (-G)",
    Device.UNKNOWN: "flags that only a configure can tell",
    Device.ERROR: "a command that fails",
}


def verdict(states: Iterable[Device]) -> str:
    """yes, no, mixed or unknown."""
    answers = {"yes" if state.has_lines else "no" if state is Device.NONE else "unknown" for state in set(states)}
    return "unknown" if not answers or "unknown" in answers else answers.pop() if len(answers) == 1 else "mixed"
