"""A flag is written where nvcc never looks.

Level: warning.

CMake says nothing about any of these:

- `CUDA_NVCC_FLAGS` with native targets, or `CMAKE_CUDA_FLAGS` and compile options with FindCUDA targets;
- a variable or property that nothing reads, such as `CMAKE_CUDA_FLAGS_Debug` or `CMAKE_NVCC_FLAGS`, or a
  variable of the project's own that is read under a misspelt name;
- link options, compile definitions, and `CMAKE_CXX_FLAGS`;
- `INTERFACE` alone, on a target whose own kernels were meant;
- a source property set from another directory than the target's.

It stays silent if the flag reaches a compile in any variant, if any file of the project could read the variable,
or if code that is not followed runs afterwards.

```cmake
list(APPEND CUDA_NVCC_FLAGS -lineinfo)
add_library(kernels kernel.cu)
```

The fix writes it where it is read; a `-G` goes to Debug. It is safe for `-lineinfo`.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from culens.cmake.fates import Event, Fate, Fates
from culens.cmake.generate import Planned
from culens.cmake.model import Place, Write
from culens.cmake.syntax import Command
from culens.rules.finding import Finding, Severity
from culens.rules.support import remedies, survey, wording
from culens.rules.support.relocation import relocate
from culens.text.pattern import lazy
from culens.text.spelling import near_miss
from culens.text.traced import offset_of
from culens.toolchain.compile import System
from culens.toolchain.options import DEBUG_OR_LINES
from culens.workspace.projects import fates
from culens.workspace.snapshot import Snapshot

NAME = "ignored-flag"
_FLAGS_NAME = lazy(r"(?i)(?=.*(?:CUDA|NVCC))(?:CMAKE|CUDA|NVCC)_?\w*(?:FLAG|OPTION|OPTS)\w*")
_HOST_VARIABLE = lazy(r"CMAKE_(?:C|CXX|EXE_LINKER|SHARED_LINKER)_FLAGS\w*")
_MACRO_VALUE = lazy(r"""(?:^|;|-D)\w+=(?:[^\s;]*|\\*["'][^"']*)$""")
_REAL_NAMES = ("CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS", "CMAKE_CUDA_FLAGS_DEBUG", "CUDA_NVCC_FLAGS_DEBUG")
_READ_PROPERTIES = ("COMPILE_OPTIONS", "COMPILE_FLAGS", "DEFINITIONS")


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for known in fates(snapshot).values():
        found: dict[Command, list[tuple[Fate, Write, str, list[Planned]]]] = {}
        for fate in known.unused():
            if fate.word.text in DEBUG_OR_LINES and fate.stores and not fate.drops:
                event = fate.last_store()
                victims = [] if _is_data(fate, event.write) else _victims(known, fate, event)
                if victims and (reason := _reason(snapshot, known, event, victims)):
                    found.setdefault(event.write.site.command, []).append((fate, event.write, reason, victims))
        for group in found.values():
            group.sort(key=lambda item: item[0].word.start)
            fate, write, reason, victims = group[0]
            words = [item[0].word for item in group]
            message = (
                f"{fate.word.text} never reaches nvcc: {reason}. For {wording.scope(victims)}, "
                f"{wording.cost_of_missing(fate.word.text)}. {_advice(write, victims[0])}"
            )
            yield Finding(
                NAME, Severity.WARNING, fate.word, message, tuple(relocate(words, write, victims)), wording.way(fate)
            )


def _is_data(fate: Fate, write: Write) -> bool:
    """The value of a macro, such as options that the program hands to NVRTC."""
    before = write.new[: offset_of(write.new, fate.word)]
    defines = write.name.endswith("COMPILE_DEFINITIONS") and "=" in before.rpartition(";")[2]
    return defines or _MACRO_VALUE.search(before[-2000:]) is not None


def _victims(known: Fates, fate: Fate, event: Event) -> list[Planned]:
    write = event.write
    compiles = known.lacking(fate, remedies.config_named_by(write.name) or remedies.config_guarding(fate.word))
    if write.place is Place.TARGET:
        return [compile for compile in compiles if compile.target == write.owner]
    if write.place is Place.SOURCE:
        return [compile for compile in compiles if write.owner in compile.sources]
    return [compile for compile in compiles if compile.site.directory.within(write.site.directory)]


def _advice(write: Write, victim: Planned) -> str:
    if write.place in (Place.TARGET, Place.SOURCE) and victim.system is System.NATIVE:
        return "Give it to target_compile_options." if write.place is Place.TARGET else "Set it in that directory."
    return f"Write it in {remedies.flags_variable(victim.system, remedies.config_named_by(write.name))}."


def _reason(snapshot: Snapshot, known: Fates, event: Event, victims: list[Planned]) -> str:
    write, evaluation = event
    name, systems = write.name, {victim.system for victim in victims}
    if evaluation.incomplete or write.owner == "GLOBAL":
        return ""
    if write.place in (Place.TARGET, Place.SOURCE, Place.DIRECTORY):
        return _reason_for_property(snapshot, known, event, victims)
    if evaluation.last_foreign_step > write.site.step or survey.is_read(snapshot, known.project, name):
        return ""
    configs = "|".join(config.upper() for config in known.project.configs)
    if re.fullmatch(rf"CUDA_NVCC_FLAGS(?:_(?:{configs}))?", name):
        uses_findcuda = any(survey.commands_matching(snapshot, known.project, r"(?i)\bcuda_(?:add_[le]|compile|wrap)"))
        return "" if uses_findcuda else f"only FindCUDA's cuda_add_* commands read {name}, and this project has none"
    if re.fullmatch(rf"CMAKE_CUDA_FLAGS(?:_(?:{configs}))?(?:_INIT)?", name):
        native = any(c.system is System.NATIVE for c in known.project.compiles) or _may_go_native(
            snapshot, known, event
        )
        return "" if native or System.FINDCUDA not in systems else f"FindCUDA's targets do not read {name}"
    if _HOST_VARIABLE.fullmatch(name):
        return f"{name} is for the host {'linker' if 'LINKER' in name else 'compiler'}"
    if _FLAGS_NAME.fullmatch(name) or near_miss(name, _REAL_NAMES):
        return f"nothing reads a variable called {name}"
    typo = _undefined_twin(snapshot, known, name) if write.place is Place.VARIABLE else ""
    return f"nothing reads {name}, while ${{{typo}}} is read and never set" if typo else ""


def _undefined_twin(snapshot: Snapshot, known: Fates, name: str) -> str:
    text = "\n".join(source.text for source in survey.sources_of(snapshot, known.project))
    twins = (other for other in dict.fromkeys(re.findall(r"\$\{(\w+)\}", text)) if near_miss(other, [name]))
    return next((other for other in twins if not re.search(rf"(?<![\w{{]){other}\b", text)), "")


def _may_go_native(snapshot: Snapshot, known: Fates, event: Event) -> bool:
    if "CUDA" in event.evaluation.languages:
        return survey.may_make_targets_after(event.evaluation, event.write.site)
    return any(
        survey.commands_matching(
            snapshot, known.project, r"(?i)\b(?:enable_language|project)\s*\([^)]*\sCUDA\b|enable_language\s*\(CUDA"
        )
    )


def _reason_for_property(snapshot: Snapshot, known: Fates, event: Event, victims: list[Planned]) -> str:
    write, evaluation = event
    name = write.name
    if "LINK" in name:
        return "line info is made when a file is compiled, and a link option adds none"
    if name.endswith("COMPILE_DEFINITIONS"):
        return "as a definition, it becomes a -D option"
    if name in _READ_PROPERTIES and all(victim.system is System.FINDCUDA for victim in victims):
        later = write.place is Place.DIRECTORY and _may_go_native(snapshot, known, event)
        return "" if later else "FindCUDA compiles .cu files with its own command, which takes no compile options"
    if name == "INTERFACE_COMPILE_OPTIONS":
        exported = any(
            survey.commands_matching(snapshot, known.project, r"(?i)\b(?:install|export)\s*\([^)]*\bEXPORT\b")
        )
        return "" if exported else f"INTERFACE options go to the consumers of {write.owner}, not to its own sources"
    if name in _READ_PROPERTIES and write.place is Place.SOURCE:
        elsewhere = all(victim.site.directory is not write.site.directory for victim in victims)
        return "a source property counts only in the directory of the source's target" * elsewhere
    if (
        name not in _READ_PROPERTIES
        and re.search("FLAG|OPTION", name)
        and evaluation.last_foreign_step < write.site.step
    ):
        uses = sum(
            1
            for _ in survey.commands_matching(
                snapshot, known.project, rf"(?i)(?:get_\w*property|TARGET_PROPERTY)[^)]*\b{re.escape(name)}\b"
            )
        )
        return "" if uses else f"CMake has no property called {name}"
    return ""
