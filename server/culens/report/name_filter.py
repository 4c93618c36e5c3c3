"""Which kernels --name and --exclude-name let through."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from culens.binary.model import DEVICES, LTO, Copy, Image, copies
from culens.binary.names import demangle, parse_name
from culens.binary.printed_names import as_glob, common_spelling
from culens.toolchain.meaning import Device


class NameFilter:
    """A glob is tried on the symbol, the full name, and the name with and without its namespaces."""

    def __init__(self, wanted: Sequence[str], unwanted: Sequence[str]) -> None:
        self.wanted = wanted
        self.unwanted = unwanted
        self._known: dict[str, bool] = {}

    def __bool__(self) -> bool:
        return bool(self.wanted or self.unwanted)

    def accepts(self, symbol: str) -> bool:
        if symbol not in self._known:
            self._known[symbol] = self._passes(_forms_of(symbol))
        return self._known[symbol]

    def excludes(self, symbol: str) -> bool:
        return _fits(_forms_of(symbol), self.unwanted)

    def accepts_definition(self, name: str, scope: Sequence[str]) -> bool:
        """For a kernel in a source, by its name alone."""
        return self._passes((name, "::".join((*scope, name))))

    def may_accept(self, name: str, scope: Sequence[str]) -> bool:
        """The same, but a wanted glob may also hold the symbol, template arguments or parameter types."""
        wanted = [re.split(r"[<(]", as_glob(glob))[0] for glob in self.wanted]
        if any(f"{len(name)}{name}" in glob for glob in wanted):
            wanted = []
        return NameFilter(wanted, self.unwanted).accepts_definition(name, scope)

    def _passes(self, forms: Sequence[str]) -> bool:
        return (not self.wanted or _fits(forms, self.wanted)) and not _fits(forms, self.unwanted)

    def copies(self, image: Image) -> Iterable[Copy]:
        if image.kind == LTO:
            return [] if self.wanted else [Copy("", Device.UNKNOWN, image, None)]
        return (copy for copy in copies(image) if self.accepts(copy.symbol)) if self else copies(image)

    def counts(self, image: Image) -> Counter[Device]:
        if self or image.kind == LTO:
            return Counter(copy.device for copy in self.copies(image))
        return Counter({DEVICES[state]: image.states.count(state) for state in set(image.states)})


def _forms_of(symbol: str) -> Sequence[str]:
    name = parse_name(symbol)
    qualified = "::".join((*name.scope, name.base))
    parameters = "" if name.parameters is None else f"({', '.join(name.parameters)})"
    ends = dict.fromkeys(("", name.template, name.template + parameters))
    return symbol, demangle(symbol), *(start + end for start in dict.fromkeys((name.base, qualified)) for end in ends)


def _fits(forms: Sequence[str], globs: Sequence[str]) -> bool:
    for glob in globs:
        if not re.search(r"[<(+ ]", glob):
            fits = any(fnmatchcase(form, glob) for form in forms)
        else:  # each tool spells types its own way
            fits = any(fnmatchcase(common_spelling(form), as_glob(glob)) for form in forms)
        if fits:
            return True
    return False
