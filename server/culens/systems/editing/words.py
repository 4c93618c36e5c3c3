"""Takes words out of plain text, such as a comment or a JSON string."""

from collections.abc import Callable, Sequence
from os.path import commonprefix

from culens.text.source import Edit, Span


def smallest_edit(span: Span, text: str) -> Edit:
    """Replaces only the part that differs, and never half of a CRLF."""
    old = span.text
    head = len(commonprefix((old, text)))
    tail = len(commonprefix((old[head:][::-1], text[head:][::-1])))
    if old[head - 1 : head + 1] == "\r\n":
        head -= 1
    if tail and old[len(old) - tail - 1 : len(old) - tail + 1] == "\r\n":
        tail -= 1
    return Edit(Span(span.source, span.start + head, span.end - tail), text[head : len(text) - tail])


def cut_out(text: str, start: int, end: int, keep_empty: bool, in_quotes: bool = False, separators: str = ";,") -> str:
    """Removes a word with one of its separators. `keep_empty` leaves `""` where it stood alone."""
    if text[start - 1 : start] == '"' == text[end : end + 1] and not keep_empty:
        start, end = start - 1, end + 1
    before, after = text[:start], text[end:]
    if keep_empty and not in_quotes and before[-1:] in " \t\n(" and after[:1] in " \t\r\n)":
        return before + '""' + after
    if before.endswith(tuple(separators)):
        return before[:-1] + after
    if after.startswith(",") and "," in separators:
        return before + after[1:]
    trimmed = before.rstrip(" \t")
    if trimmed.rstrip("\r\n").endswith("\\") and trimmed.endswith("\n") and after.startswith('"'):  # a continued line
        return trimmed.rstrip("\r\n")[:-1].rstrip(" \t") + after
    if trimmed.endswith("\n") and not after.lstrip(" \t").startswith(("\n", "\r")):
        return before + after.lstrip(" \t")
    if trimmed != before or trimmed.endswith("\n"):
        return trimmed.removesuffix("\n").removesuffix("\r") + after
    if after.startswith(";"):
        return before + after[1:]
    return before + after.lstrip(" \t" if "#" in after else None)  # a line end may close a comment


def remove_from_lines(words: Sequence[Span], cut: Callable[[str, int, int, bool], str] = cut_out) -> Edit:
    """`words` are in the order of the text."""
    source = words[0].source
    lines = Span(source, source.line_span(words[0].line - 1).start, source.line_span(words[-1].last_line - 1).end)
    text = lines.text
    for word in reversed(words):
        is_json_value = source.path.endswith(".json") and f'"{word.text}"' in text
        text = cut(text, word.start - lines.start, word.end - lines.start, is_json_value)
    return smallest_edit(lines, text)
