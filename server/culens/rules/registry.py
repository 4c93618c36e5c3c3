"""The rules, by name. A rule is a module named after it, here or in a build system's package of rules, or in both."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from culens.errors import InputError
from culens.model.finding import Finding
from culens.model.system import BuildSystem
from culens.queries.snapshot import Snapshot
from culens.rules.refusals import unreported_refusals
from culens.text.spelling import suggestion

TEXT_RULES = (
    "mangled-flag",
    "misspelled-flag",
    "removed-flag",
    "incompatible-flags",
    "refused-flag",
    "flag-reaches-host-compiler",
    "device-debug-in-release",
    "debug-overrides-lineinfo",
    "ineffective-flag",
    "lost-flag",
    "ignored-flag",
    "partial-lineinfo",
    "non-ascii-source-in-ptx",
    "dead-condition",
    "forced-build-type",
    "dropped-default-flags",
    "bypassed-flags",
    "uncompiled-cuda-source",
    "unsupported-architecture",
    "ignored-architecture",
    "missing-lineinfo",
    "missing-device-debug",
    "deprecated-findcuda",
    "not-analyzed",
)
BINARY_RULES = (  # these run only if there is a binary
    "wrong-line-table",
    "mixed-kernel-copies",
    "kernel-without-lineinfo",
    "debug-kernel-in-release",
    "stale-binary",
    "unresolved-source-path",
)
NAMES = (*TEXT_RULES, *BINARY_RULES)
"""Where two rules warn about the same word, the earlier one speaks. An error goes before a warning."""


class Rule(NamedTuple):
    name: str
    modules: tuple[ModuleType, ...]
    """Each has a `check(snapshot)`. The general one is last."""

    def check(self, snapshot: Snapshot) -> Iterator[Finding]:
        own = [finding for module in self.modules for finding in module.check(snapshot)]
        yield from own
        yield from unreported_refusals(snapshot, self.name, own)

    @property
    def documentation(self) -> str:
        """Markdown, starting with a summary of one line."""
        return (self.modules[-1].__doc__ or "").strip()

    @property
    def summary(self) -> str:
        return self.documentation.partition("\n")[0]


def validate(names: Iterable[str]) -> None:
    for name in names:
        if name not in NAMES:
            raise InputError(f"unknown rule '{name}'{suggestion(name, NAMES)}")


def rule(name: str, systems: Iterable[BuildSystem]) -> Rule:
    validate([name])
    return _loaded(name, (*(system.rules_package for system in systems if system.rules_package), "culens.rules"))


@cache
def _loaded(name: str, packages: tuple[str, ...]) -> Rule:
    module = name.replace("-", "_")
    modules = [import_module(f"{package}.{module}") for package in packages if module in _modules_in(package)]
    if not modules:
        raise LookupError(f"the rule {name} has no module {module} in {' or '.join(packages)}")
    return Rule(name, tuple(modules))


@cache
def _modules_in(package: str) -> frozenset[str]:
    """One listing is far quicker than a failed import for each rule that lives elsewhere."""
    (folder,) = import_module(package).__path__
    return frozenset(name.removesuffix(".py") for name in os.listdir(folder))  # noqa: TID251
