"""Gives a flag to a target, a source, a configuration, or all behind a new switch."""

import os
from collections.abc import Sequence

from culens.systems.cmake.channels import Kind, flags_variable
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import IN_DEBUG, in_configs, picking_out, under
from culens.systems.cmake.generate import cuda_enabled_at
from culens.systems.cmake.syntax import Command
from culens.text.source import Edit


def to_target(compile: CMakeCompile, flags: Sequence[tuple[str, str]]) -> list[Edit]:
    """Gives a target flags, each under a generator condition, where the target is declared."""
    command = compile.site.command
    if not command.arguments or compile.kind not in (Kind.NATIVE, Kind.FINDCUDA):
        return []
    if compile.kind is Kind.FINDCUDA:
        options = " ".join(under(condition, flag) for flag, condition in flags)
        keyword = next((argument for argument in command.arguments if argument.text == "OPTIONS"), None)
        if keyword:
            return [Edit(keyword.span.just_after, f" {options}")]
        return [Edit(command.arguments[-1].span.just_after, f" OPTIONS {options}")]
    command, name = declaration(compile)
    return [edits.insert_after(command.span, [edits.target_options(name, *pair, command) for pair in flags])]


def declaration(compile: CMakeCompile) -> tuple[Command, str]:
    """The command after which a target can be changed, and its name there. A helper is left alone if that can be."""
    site = compile.site
    name, call = site.command.arguments[0].span.text, site.outermost
    in_loop = any(block.name in ("foreach", "while") for block in call.enclosing())
    by_helper = site.callers and "$" in name and call.name != "include"
    if by_helper and not in_loop and not site.guard:
        return call, compile.target
    return site.command, name


def to_builds_of_target(project: EvaluatedProject, flag: str, compiles: Sequence[CMakeCompile]) -> list[Edit]:
    """Gives a flag to the target of these compiles, in their builds and in no others."""
    first = compiles[0]
    others = [other for build in project.baseline_builds for other in build.compiles_of(first.target)]
    configs = {compile.build_type for compile in compiles}
    left_out = {other.build_type for other in others} - configs
    if first.variant.switch:
        when = picking_out(compiles, others)
    elif not left_out or "" in configs:
        when = None
    elif left_out == {"Debug"}:
        when = IN_DEBUG.negated()
    else:
        when = in_configs(sorted(configs))
    return to_target(first, [(flag, when.expression if when else "")])


def to_configuration(build: CMakeBuild, flag: str) -> list[Edit]:
    first = build.compiles[0]
    variable = flags_variable(first.kind, build.config)
    resets = [write.site for write in build.evaluation.writes if write.name == variable and write.overwrites]
    site = max([cuda_enabled_at(first), *resets], key=lambda site: site.step)
    if first.kind is Kind.CUSTOM or not all(
        compile.site.directory.within(site.directory) for compile in build.compiles
    ):
        return []
    command = site.outermost
    return [edits.insert_after(command.span, [edits.append(variable, flag, command)])]


def behind_a_switch(build: CMakeBuild, flag: str, name: str, description: str) -> list[Edit]:
    if not to_configuration(build, flag):  # then no one place reaches all the compiles
        return []
    first = build.compiles[0]
    command = cuda_enabled_at(first).outermost
    option = edits.call("option", f'{name} "{description}" OFF', command)
    append = edits.append(flags_variable(first.kind), flag, command)
    return [edits.insert_after(command.span, [option, *edits.conditional(name, [append], command)])]


def to_first_source(build: CMakeBuild, flag: str) -> list[Edit]:
    compile = build.compiles[0]
    if compile.kind is not Kind.NATIVE or build.evaluation.minimum < (3, 11):
        return []
    command = compile.site.outermost
    name = os.path.relpath(compile.sources[0], compile.folder).replace(os.sep, "/")
    setting = f'SOURCE "{name}" APPEND PROPERTY COMPILE_OPTIONS {under(in_configs([build.config]).expression, flag)}'
    return [edits.insert_after(command.span, [edits.call("set_property", setting, command)])]
