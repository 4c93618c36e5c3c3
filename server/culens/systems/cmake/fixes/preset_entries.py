"""Edits the cache entries of a preset."""

import re

from culens.model.change import KeepToDebug
from culens.systems.cmake.commands.project import DEFAULT_FLAGS
from culens.systems.cmake.fixes.removing import remove
from culens.text.source import Edit, Span


def keep_to_debug(change: KeepToDebug) -> list[Edit]:
    """Each configuration gets an entry. That replaces CMake's defaults, so it repeats them."""
    word, source = change.word, change.word.source
    entries = re.finditer(r'"CMAKE_CUDA_FLAGS"\s*:\s*"[^"]*"', source.text)
    entry = next((Span(source, *match.span()) for match in entries if match.start() < word.start < match.end()), None)
    if entry is None or '"CMAKE_CUDA_FLAGS_' in source.text:
        return []
    reached = {compile.build_type.upper() for compile in change.compiles}
    flags = {config: change.elsewhere for config in DEFAULT_FLAGS if config in reached}
    flags["DEBUG"] = change.spelling or word.text
    added = [f'"CMAKE_CUDA_FLAGS_{config}": "{DEFAULT_FLAGS[config]} {flag}"' for config, flag in flags.items() if flag]
    has_own_line = source.line_span(entry.line - 1).text.lstrip().startswith(entry.text)
    separator = "," + (source.newline + entry.indentation if has_own_line else " ")
    if entry.text.endswith(f'"{word.text}"'):
        return [Edit(entry, separator.join(added))]
    return [Edit(entry.just_before, separator.join((*added, ""))), *remove([word])]
