"""The table of options, against real nvcc and gcc, and against itself."""

import re
import subprocess

import pytest

from culens.toolchain.meaning import interpret
from culens.toolchain.options import BY_SPELLING, OPTIONS, REMOVED, Effect, OnHost, spellings
from harness import run


def listed_by(tool):
    """Each spelling in a tool's help, and whether it takes a value."""
    found = {}
    for long, value, short in re.findall(r"^(--\S+) +([^\n(]*)\((-\S+)\)", run(tool, "--help"), re.M):
        found[long] = found[short] = bool(value.strip())
    return found | {"-MF": True, "--dependency-output": True}  # the help leaves out its file


@pytest.mark.parametrize("tool", ["nvcc", "ptxas"])
def test_the_tools_agree_on_which_options_take_a_value(tool):
    real = listed_by(tool)
    ours = {word: o.takes_value for o in OPTIONS if o.tool == tool for word in o.spellings.split() if word in real}
    assert ours == {word: real[word] for word in ours}
    with_effect = spellings(*(effect for effect in Effect if effect not in (Effect.NONE, Effect.REMOVED)), tool=tool)
    assert set(with_effect) <= set(ours)


def test_no_spelling_stands_twice():
    words = [(option.tool, word) for option in OPTIONS for word in set(option.spellings.split())]
    assert len(words) == len(set(words))
    assert not set(REMOVED) & set(listed_by("nvcc"))


def test_what_gcc_refuses(folder):
    folder.stock("host.cpp")
    judged = {option for option in BY_SPELLING.values() if option.on_host is not OnHost.NOT_KNOWN}
    for option in sorted(option for option in judged if not option.takes_value):
        word = option.spellings.split()[-1] if option.on_host is OnHost.REFUSED else option.name  # gcc has an -e
        status = subprocess.run(["g++", "-fsyntax-only", word, "host.cpp"], cwd=folder.path, capture_output=True)
        assert (status.returncode != 0) == (option.on_host is OnHost.REFUSED), option.name


@pytest.mark.parametrize("statement", ["add_compile_options({})", "set(extra {})"])
@pytest.mark.parametrize("conditions", [1, 5, 12])
@pytest.mark.parametrize("flag", spellings(Effect.DEVICE_DEBUG, Effect.LINE_INFO))
def test_every_spelling_is_as_uncertain_as_the_short_one(folder, flag, conditions, statement):
    folder.cmake(f"""
        foreach(n RANGE 1 {conditions})
          find_package(P${{n}})
          if(P${{n}}_FOUND)
            {statement.format(flag)}
          endif()
        endforeach()
        add_library(t kernel.cu)
        target_compile_options(t PRIVATE ${{extra}})
    """)
    assert folder.states()["Release"] == "unknown"


@pytest.mark.parametrize("option", [option for option in OPTIONS if option.description], ids=lambda o: o.name)
def test_every_spelling_has_the_hover(folder, option):
    for word in option.spellings.split():
        folder.cmake(f"add_compile_options({word} {'on' if option.takes_value else ''})\nadd_library(t kernel.cu)")
        assert option.description in folder.hover("CMakeLists.txt", word)


def test_any_spelling_finds_an_option():
    meaning = interpret(("--use_fast_math", "-G"), "nvcc", ())
    assert [len(meaning.named(word)) for word in ("-use_fast_math", "--use_fast_math", "--device-debug", "-g")] == [
        1,
        1,
        1,
        0,
    ]
