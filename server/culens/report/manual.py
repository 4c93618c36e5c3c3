"""The rules' own documentation, for `--explain` and for docs/rules.md."""

from culens.model.system import BuildSystem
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


def explanation(name: str, systems: tuple[BuildSystem, ...]) -> str:
    return f"# {name}\n\n{registry.rule(name, systems).documentation}\n"


def index(systems: tuple[BuildSystem, ...]) -> list[tuple[str, str]]:
    return [(name, registry.rule(name, systems).summary) for name in sorted(registry.NAMES)]


def page(systems: tuple[BuildSystem, ...]) -> str:
    rows = "".join(f"| [{name}](#{name}) | {summary} |\n" for name, summary in index(systems))
    sections = "\n".join("#" + explanation(name, systems) for name, _ in index(systems))
    return f"{_INTRODUCTION}\n| Rule | Finds |\n|---|---|\n{rows}\n{sections}"
