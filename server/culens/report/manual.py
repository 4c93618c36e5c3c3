"""The rules' own documentation, for `--explain` and for docs/rules.md."""

from __future__ import annotations

from culens.rules import registry

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules' docstrings by `make docs`. -->

One cause gives one finding, whichever configurations and files it touches. A fix is *safe* if it changes no
generated instruction in a build that worked before. `culens --explain RULE` prints one of these sections.

Unless an example says otherwise, it follows `cmake_minimum_required(VERSION 3.24)` and
`project(demo LANGUAGES CXX CUDA)`. The rules about command lines also apply to presets, to nvcc commands in the
comments of CUDA sources, and to a `compile_commands.json` from any build system.
"""


def explanation(name: str) -> str:
    return f"# {name}\n\n{registry.rule(name).documentation}\n"


def index() -> list[tuple[str, str]]:
    return [(name, registry.rule(name).summary) for name in sorted(registry.NAMES)]


def page() -> str:
    rows = "".join(f"| [{name}](#{name}) | {summary} |\n" for name, summary in index())
    sections = "\n".join("#" + explanation(name) for name, _ in index())
    return f"{_INTRODUCTION}\n| Rule | Finds |\n|---|---|\n{rows}\n{sections}"


if __name__ == "__main__":
    print(page(), end="")
