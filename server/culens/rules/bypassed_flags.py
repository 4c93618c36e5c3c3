"""A custom command calls nvcc without the project's debug flags.

Level: warning.

`CMAKE_CUDA_FLAGS` and `add_compile_options` apply to targets only, so the kernels of a fatbin, cubin or PTX file
made by hand have no lines while all others do.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
add_custom_command(OUTPUT module.fatbin
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -o module.fatbin ${CMAKE_SOURCE_DIR}/kernel.cu)
add_custom_target(module ALL DEPENDS module.fatbin)
```

The fix passes the debug flags, and no others. It is safe if only `-lineinfo` is concerned.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
add_custom_command(OUTPUT module.fatbin
  COMMAND ${CMAKE_CUDA_COMPILER} -lineinfo -fatbin -o module.fatbin ${CMAKE_SOURCE_DIR}/kernel.cu)
add_custom_target(module ALL DEPENDS module.fatbin)
```
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from culens.cmake.arguments import Argument
from culens.cmake.generate import Planned
from culens.cmake.syntax import Command
from culens.cmake.targetflags import OPTIONS
from culens.rules.finding import Finding, Fix, Related, Severity
from culens.rules.support import edits, remedies, wording
from culens.text.source import Edit, Span
from culens.text.spelling import listing
from culens.toolchain.compile import Flag, System
from culens.toolchain.options import DEBUG_OR_LINES, DEVICE_DEBUG
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot

NAME = "bypassed-flags"
_VARIABLE = "nvcc_debug_flags"

Call = tuple[Planned, Flag | None]
"""A custom compile, and the debug flag that its directory gives to targets."""


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        calls: dict[Command, list[Call]] = {}
        for compile in project.compiles:
            if compile.system is System.CUSTOM:
                calls.setdefault(compile.site.command, []).append((compile, _project_flag(compile)))
        for command, group in calls.items():
            missed = [(compile, flag) for compile, flag in group if flag and compile.line.lacks("-lineinfo")]
            if missed and all(c.line.lacks("-lineinfo") and not c.line.watched() for c, _ in group):
                (first, flag), program = missed[0], _program(command)
                configs = listing(
                    compile.config for compile, _ in missed if compile.build.variant == first.build.variant
                )
                label = first.build.variant.label
                message = (
                    f"This calls nvcc without the {flag.text} that targets get in "
                    f"{configs}{f' (with {label})' * bool(label)}. "
                    f"For the kernels of {first.target}, {wording.cost_of_missing(flag.text)}. Pass it here too."
                )
                related = (Related(flag.span, "targets get it from here"),) if flag.span else ()
                yield Finding(NAME, Severity.WARNING, program.span, message, _fixes(command, program, group), related)


def _project_flag(compile: Planned) -> Flag | None:
    build, site = compile.build, compile.site
    maker, evaluation = build.flags.maker(site), build.evaluation
    flags = [*build.flags.of_variables(site, "CUDA").flags] if "CUDA" in evaluation.languages else []
    flags = [
        *flags,
        *maker.each(build.flags.context(site, "CUDA").items(site.directory.properties.get(OPTIONS, [])), OPTIONS),
    ]
    if evaluation.wrapped:
        for name in (remedies.flags_variable(System.FINDCUDA, config) for config in ("", compile.build_type)):
            flags += maker.reread(evaluation.final(site.directory, name), name)
    found = [flag for flag in flags if flag.text in DEBUG_OR_LINES and not flag.guard]
    return max(found, key=lambda flag: flag.text in DEVICE_DEBUG, default=None)


def _program(command: Command) -> Argument:
    arguments = command.arguments
    after = [second for first, second in itertools.pairwise(arguments) if first.text == "COMMAND"]
    named = [argument for argument in after if re.search(r"(?i)nvcc|CUDA_COMPILER", argument.text)]
    return (named or [argument for argument in after if "CMAKE_COMMAND" not in argument.text] or arguments)[0]


def _fixes(command: Command, program: Argument, group: list[Call]) -> tuple[Fix, ...]:
    following = command.arguments[command.arguments.index(program) + 1 :][:1]
    end = following[0].end if following and following[0].text == "ARGS" else program.end
    at = Span(command.source, end, end)
    by_config: dict[str, set[str]] = {}
    for compile, flag in group:
        by_config.setdefault(compile.build_type, set()).add(flag.text if flag else "")
    texts = {text for given in by_config.values() for text in given}
    variables = {flag.via for _, flag in group if flag}
    if program is command.arguments[0]:
        return ()
    if len(texts) == 1:
        changes = [Edit(at, " " + "".join(texts))]
    elif all(len(given) == 1 for given in by_config.values()) and group[0][0].build.evaluation.minimum >= (3, 8):
        configs = {
            text: [config for config, given in by_config.items() if text in given] for text in sorted(texts) if text
        }
        options = [remedies.under(remedies.in_configs(names).expression, text) for text, names in configs.items()]
        changes = [Edit(at, " " + " ".join(options)), *edits.expanding_lists(command)]
    elif variables == {"CMAKE_CUDA_FLAGS"}:
        lines = [
            edits.call("separate_arguments", f'{_VARIABLE} UNIX_COMMAND "${{CMAKE_CUDA_FLAGS}}"', command),
            edits.call("list", f'FILTER {_VARIABLE} INCLUDE REGEX "^({"|".join(sorted(texts - {""}))})$"', command),
        ]
        changes = [edits.insert_before(command.span, lines), Edit(at, f" ${{{_VARIABLE}}}")]
    else:
        return ()
    return (Fix("Pass the project's debug flags", tuple(changes), safe=texts.isdisjoint(DEVICE_DEBUG)),)
