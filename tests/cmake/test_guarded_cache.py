"""Variables and cache entries under an undecided condition, against real CMake with the condition both ways."""

import itertools

import pytest

from culens.systems.cmake.variants import first_build
from harness import run

WRITES = {
    "set": "set({name} {value})",
    "cache": 'set({name} {value} CACHE STRING "")',
    "force": 'set({name} {value} CACHE STRING "" FORCE)',
    "option": 'option({name} "" ON)',
    "unset": "unset({name})",
    "clear": "set({name})",
    "forget": "unset({name} CACHE)",
    "parent": "unset_above({name})",
}
SHAPES = {
    "last": "{0}\n{1}\nif(undecided)\n{2}\nendif()\n",
    "middle": "{0}\nif(undecided)\n{1}\nendif()\n{2}\n",
    "either": "{0}\nif(undecided)\n{1}\nelse()\n{2}\nendif()\n",
}
START = """cmake_minimum_required(VERSION {version})
project(demo NONE)
execute_process(COMMAND ${{CMAKE_COMMAND}} -E ${{ANSWER}} RESULT_VARIABLE undecided)
function(unset_above name)
  unset(${{name}} PARENT_SCOPE)
endfunction()
"""


def scripts():
    """Every three writes in a row, each under a variable name that says what they are."""
    for (shape, template), kinds in itertools.product(SHAPES.items(), itertools.product(WRITES, repeat=3)):
        name = "_".join((shape, *kinds))
        lines = [WRITES[kind].format(name=name, value=value) for kind, value in zip(kinds, "abc", strict=True)]
        yield name, template.format(*lines)


@pytest.mark.parametrize("version", ["3.12", "3.18", "3.24"])  # CMP0077 is new in 3.13, and CMP0126 in 3.21
def test_each_side_has_the_value_that_cmake_gives(folder, version):
    texts = dict(scripts())
    printing = "".join(f'message(STATUS "{name}=${{{name}}}")\n' for name in texts)
    folder.write("CMakeLists.txt", START.format(version=version) + "".join(texts.values()) + printing)
    evaluation = first_build(folder.snapshot(), str(folder.path)).evaluation
    uncertainty = evaluation.uncertainty
    ((condition,), _), *_ = uncertainty.alternatives(evaluation.final(evaluation.root, "last_unset_unset_set"))
    for answer, side in (("false", condition), ("true", -condition)):
        output = run("cmake", "-B", f"../{answer}", f"-DANSWER={answer}", cwd=folder.path)
        real = dict(line.removeprefix("-- ").split("=") for line in output.splitlines() if "=" in line)
        predicted = {name: uncertainty.given(evaluation.final(evaluation.root, name), {side}) for name in texts}
        assert {name: (value, real[name]) for name, value in predicted.items() if value != real[name]} == {}
