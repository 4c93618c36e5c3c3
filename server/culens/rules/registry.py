"""The rules, by name."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from culens.errors import InputError
from culens.rules.finding import Finding
from culens.text.spelling import suggestion
from culens.workspace.snapshot import Snapshot

TEXT_RULES = (
    "mangled-flag",
    "misspelled-flag",
    "removed-flag",
    "incompatible-flags",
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
BINARY_RULES = (
    "wrong-line-table",
    "mixed-kernel-copies",
    "kernel-without-lineinfo",
    "debug-kernel-in-release",
    "stale-binary",
    "unresolved-source-path",
)
NAMES = (*TEXT_RULES, *BINARY_RULES)
"""Where two rules warn about the same word, the earlier one speaks."""


class Rule(NamedTuple):
    name: str
    check: Callable[[Snapshot], Iterable[Finding]]
    documentation: str
    """Markdown, starting with a summary of one line."""

    @property
    def summary(self) -> str:
        return self.documentation.partition("\n")[0]


def validate(names: Iterable[str]) -> None:
    for name in names:
        if name not in NAMES:
            raise InputError(f"unknown rule '{name}'{suggestion(name, NAMES)}")


def rule(name: str) -> Rule:
    validate([name])
    module = importlib.import_module("culens.rules." + name.replace("-", "_"))
    return Rule(name, module.check, (module.__doc__ or "").strip())
