"""How a device state is put into words."""

from culens.model.compile import Compile
from culens.text.source import Span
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


def why_it_fails(compile: Compile) -> tuple[str, Span | None]:
    """The first reason, and where the flag is written, or else the target."""
    line = compile.line
    refusal = line.refusals[0]
    return refusal.reason, next(iter(line.words_of(refusal)), compile.declared)
