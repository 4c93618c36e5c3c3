"""What the two rules about an absent flag share."""

from __future__ import annotations

from collections.abc import Container

from culens.cmake.fates import Fates
from culens.cmake.generate import Build
from culens.cmake.model import Site
from culens.rules.finding import Fix
from culens.rules.support import edits, remedies
from culens.toolchain.compile import System
from culens.toolchain.words import intended_spelling


def goes_without(known: Fates, build: Build, flag: str, family: Container[str]) -> bool:
    """Whether a build certainly has the flag nowhere, and nobody has tried to give it."""
    tried = any(
        (intended_spelling(word.text) or word.text) in family and (not fate.reached or word.text not in family)
        for word, fate in known.by_word.items()
        if not fate.accounted_for or fate.reached
    )
    as_asked = all(compile.build_type.upper() == build.config.upper() for compile in build.compiles)
    nvcc = build.evaluation.compiler == "nvcc"
    lacking = all(compile.line.lacks(flag) for compile in build.compiles)
    return (
        bool(build.compiles)
        and as_asked
        and nvcc
        and lacking
        and not tried
        and not (build.evaluation.incomplete or known.project.nested)
    )


def anchor(build: Build) -> Site:
    """Where CUDA comes into the project."""
    first, evaluation = build.compiles[0], build.evaluation
    site = evaluation.findcuda if first.system is System.FINDCUDA else evaluation.languages.get("CUDA")
    return site or first.site


def add_for_config(build: Build, flag: str, safe: bool) -> list[Fix]:
    variable = remedies.flags_variable(build.compiles[0].system, build.config)
    resets = [write.site for write in build.evaluation.writes if write.name == variable and remedies.overwrites(write)]
    site = max([anchor(build), *resets], key=lambda site: site.step)
    if build.compiles[0].system is System.CUSTOM or not all(
        c.site.directory.within(site.directory) for c in build.compiles
    ):
        return []
    command = site.outermost
    change = edits.insert_after(command.span, [edits.append(variable, flag, command)])
    return [Fix(f"Add {flag} to {build.config}", (change,), safe)]
