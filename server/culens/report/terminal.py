"""Text for terminals and logs."""

from collections.abc import Sequence

from culens.text.pattern import lazy

_UNSAFE = lazy("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_COMMAND = lazy(r"^(\s*):(?=:)|##(?=\[|vso\[)")
_CODES = {"error": "1;31", "warning": "1;33", "info": "1;36", "bold": "1", "dim": "2", "red": "31", "green": "32"}


def without_controls(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    return _UNSAFE.sub(lambda match: " " if match[0] == "\t" else "\ufffd", text)


def printable(text: str) -> str:
    """Text from the user's files, with nothing left that a terminal or a CI log would act on."""
    text = without_controls(text)
    return _LOG_COMMAND.sub(lambda match: match[0] + " ", text) if "::" in text or "##" in text else text


class Style:
    def __init__(self, coloured: bool = False) -> None:
        self.coloured = coloured

    def __call__(self, text: str, role: str) -> str:
        return f"\x1b[{_CODES[role]}m{text}\x1b[0m" if self.coloured and role else text


Cell = str | tuple[str, str]
"""Text, with or without a role for `Style`."""


def table(header: Sequence[str], rows: Sequence[Sequence[Cell]], style: Style, indent: str = "") -> list[str]:
    """A row of one cell is a heading, and does not count towards the widths."""
    titled: list[Sequence[Cell]] = [[(title, "dim") for title in header], *rows]
    cells = [[(printable(c), "") if isinstance(c, str) else (printable(c[0]), c[1]) for c in row] for row in titled]
    widths = [max(len(row[at][0]) for row in cells if len(row) > 1) for at in range(len(header))]
    padded = (zip(row, widths, strict=False) for row in cells)
    return [
        (indent + "  ".join(style(text, role) + " " * (width - len(text)) for (text, role), width in row)).rstrip()
        for row in padded
    ]
