"""`cuda_select_nvcc_arch_flags`, from FindCUDA's select_compute_arch module."""

import re

from culens.systems.cmake.errors import at_least
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.traced import join, marks_of, split, traced

_NUMBER = lazy(r"\d\.\d(?:\(\d\.\d\))?")
_BY_NAME = {
    "Fermi": ("2.0", "2.1(2.0)"),
    "Kepler+Tegra": ("3.2",),
    "Kepler+Tesla": ("3.7",),
    "Kepler": ("3.0", "3.5"),
    "Maxwell+Tegra": ("5.3",),
    "Maxwell": ("5.0", "5.2"),
    "Pascal": ("6.0", "6.1"),
    "Volta": ("7.0",),
    "Turing": ("7.5",),
    "Ampere": ("8.0",),
}

Code = tuple[str, str]
"""The number of a virtual architecture, and the code that is made from it."""


def _select(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    variable, codes = arguments[0], _codes(arguments[1:])
    if not codes:
        _unknown(run, arguments)
        return
    flags = []
    for (number, code), word in codes.items():
        marks = ((0, word),) if word else ()
        flags += ["-gencode", traced(f"arch=compute_{number},code={code}", marks)]
    run.set(variable, join(";", flags))
    run.set(variable + "_readable", " ".join(code for _, code in codes))


def _codes(arguments: list[str]) -> dict[Code, Span | None]:
    """Each with the word that asks for it. Empty for Auto, Common and All, which depend on the machine."""
    real: dict[Code, Span | None] = {}
    virtual: dict[Code, Span | None] = {}
    for entry in filter(None, split(join(" ", [item for own in arguments for item in split(own, ";")]), " ")):
        name, word = entry.removesuffix("+PTX"), next((span for _, span in marks_of(entry)), None)
        versions = (name,) if _NUMBER.fullmatch(name) else _BY_NAME.get(name)
        if versions is None:
            return {}
        numbers = [re.findall(r"\d+", version.replace(".", "")) for version in versions]
        for own in numbers:  # 8.6(8.0) is sm_86 from compute_80
            real.setdefault((own[-1], f"sm_{own[0]}"), word)
        for number in numbers[-1] if entry.endswith("+PTX") else ():
            virtual.setdefault((number, f"compute_{number}"), word)
    return real | virtual


def _unknown(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    for suffix in ("", "_readable"):
        run.set(arguments[0] + suffix, run.uncertainty.harmless())


COMMANDS: dict[str, Handler | None] = {
    "cuda_select_nvcc_arch_flags": _select,
    "cuda_detect_installed_gpus": _unknown,
}
