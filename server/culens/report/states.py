"""How a device state is put into words."""

from collections.abc import Iterable

from culens.toolchain.meaning import Device
from culens.workspace.matching import Match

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


def verdict_of(matches: Iterable[Match]) -> str:
    """yes, no, mixed or unknown."""
    answers = set()
    for match in matches:
        if match.awaits_link:
            return "unknown"
        answers.add("yes" if match.copy.device.has_lines else "no")
    if len(answers) > 1:
        return "mixed"
    return answers.pop() if answers else "unknown"
