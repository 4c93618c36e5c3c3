"""The workspace's CUDA sources, scanned with the macros that their headers define."""

from __future__ import annotations

import os
import re
from functools import cached_property

from culens import limits
from culens.cuda import macros
from culens.cuda.macros import Macro
from culens.cuda.scan import Function, Kind, scan
from culens.text.paths import is_code
from culens.text.source import Source
from culens.workspace.layout import layout
from culens.workspace.snapshot import Input, Snapshot, part


def _scans(source: Source) -> dict[tuple[Macro, ...], list[Function]]:
    return {}


def _says_global(source: Source) -> bool:
    return "__global__" in source.text


class Code:
    def __init__(self, snapshot: Snapshot) -> None:
        self.files = snapshot.files
        self.layout = layout(snapshot)
        self._functions: dict[Source, list[Function]] = {}
        self._included: dict[Source, list[Source]] = {}
        self._definitions: dict[str, list[Function]] = {}
        self._kernels: dict[Source, dict[str, list[Function]]] = {}

    def _direct_includes(self, source: Source) -> list[Source]:
        """Include folders are not known here, so a header is found beside the file, or else by the tail of its path."""
        if source not in self._included:
            folder, found = os.path.dirname(source.path), []
            for name in source.derived(macros.includes):
                tail = os.sep + os.path.normpath(name)
                alike = [
                    path for path in self.layout.code_by_name.get(os.path.basename(tail), ()) if path.endswith(tail)
                ]
                nearest = max(alike, key=lambda path: len(os.path.commonprefix((path, folder))), default="")
                header = self.files.read(os.path.normpath(folder + tail)) or (nearest and self.files.read(nearest))
                found += [header] if header else []
            self._included[source] = found
        return self._included[source]

    def with_includes(self, source: Source) -> list[Source]:
        reached, seen = [source], {source}
        for including in reached:
            new = [header for header in self._direct_includes(including) if header not in seen]
            seen.update(new)
            reached += new * (len(reached) < limits.INCLUDED_FILES)
        return reached

    def functions(self, source: Source) -> list[Function]:
        if source not in self._functions:
            defined = [macro for file in self.with_includes(source) for macro in file.derived(macros.defined_in)]
            marking = macros.leading_to(defined, "__global__", "__device__")
            scans, key = source.derived(_scans), tuple(marking.values())
            if key not in scans:
                scans.clear()
                scans[key] = scan(source, marking)
            self._functions[source] = scans[key]
        return self._functions[source]

    def kernels(self, source: Source) -> dict[str, list[Function]]:
        """Those that a file defines, by name."""
        if source not in self._kernels:
            found: dict[str, list[Function]] = {}
            for function in self.functions(source):
                if function.kind is Kind.KERNEL and function.defined:
                    found.setdefault(function.name, []).append(function)
            self._kernels[source] = found
        return self._kernels[source]

    @cached_property
    def _with_kernels(self) -> list[tuple[Source, bool]]:
        """The files that may define kernels, each with whether a macro may paste their names together."""
        paths = dict.fromkeys((*self.layout.code, *filter(is_code, self.files.unsaved)))
        sources = list(filter(None, map(self.files.read, paths)))
        plain = [source for source in sources if source.derived(_says_global)]
        makers = macros.leading_to([m for source in plain for m in source.derived(macros.defined_in)], "__global__")
        pasting = [name for name, macro in makers.items() if "##" in macro.body or "{" in macro.body]
        uses_maker = re.compile("|".join(makers) or "(?!)")
        return [
            (source, any(name in source.text for name in pasting))
            for source in sources
            if source.derived(_says_global) or (makers and uses_maker.search(source.text))
        ]

    def sources_with_kernels(self) -> list[Source]:
        return [source for source, _ in self._with_kernels if self.kernels(source)]

    def definitions(self, name: str) -> list[Function]:
        """Every kernel of this name in the workspace."""
        if name not in self._definitions:
            holding = [s for s, pastes in self._with_kernels if pastes or s in self._kernels or name in s.text]
            self._definitions[name] = [kernel for source in holding for kernel in self.kernels(source).get(name, ())]
        return self._definitions[name]

    def innermost(self, source: Source, offset: int) -> list[Function]:
        """The functions around an offset, from the inside out."""
        return [function for function in reversed(self.functions(source)) if function.extent.holds(offset)]


@part(Input.CUDA_TEXT)
def code(snapshot: Snapshot) -> Code:
    return Code(snapshot)
