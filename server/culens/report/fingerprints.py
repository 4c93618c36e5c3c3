"""What tells GitHub that a result is the same one as in an earlier commit.

The line's hash is the one that GitHub's upload-sarif action computes, which warns about any other.
"""

import re
import struct
from collections import Counter

from culens.text.source import Source, Span

_UNITS = 100
"""The hash covers this many UTF-16 units from the start of a line, blanks aside."""
_BASE = 37
_END_OF_TEXT = "\uffff"


def fingerprints(span: Span) -> dict[str, str]:
    window, occurrence = span.source.derived(_windows)[span.line - 1]
    value = 0
    for unit in struct.unpack(f"<{_UNITS}H", window):
        value = (value * _BASE + unit) % 2**64
    return {
        "primaryLocationLineHash": f"{value:x}:{occurrence}",
        "primaryLocationStartColumnFingerprint": str(span.column - 1 - len(span.indentation)),
    }


def _windows(source: Source) -> list[tuple[bytes, int]]:
    """For each line, the text that is hashed, and how many lines up to this one have that text."""
    lines = [re.sub(r"[ \t]", "", source.line_span(number).text) for number in range(len(source.line_starts))]
    text = "\n".join(lines) + _END_OF_TEXT + "\0" * _UNITS
    seen: Counter[bytes] = Counter()
    found, start = [], 0
    for line in lines:
        window = text[start : start + _UNITS].encode("utf-16-le", "surrogatepass")[: 2 * _UNITS]
        seen[window] += 1
        found.append((window, seen[window]))
        start += len(line) + 1
    return found
