"""The table of options, against real nvcc and gcc, and against itself."""

import re
import subprocess

import pytest

from culens.toolchain.meaning import interpret
from culens.toolchain.options import (
    BY_SPELLING,
    OPTIONS,
    REMOVED,
    VALUE_MAY_BE_LEFT_OUT,
    Effect,
    OnHost,
    fails_on_host,
    spellings,
)
from harness import run


def listed_by(tool):
    """Each spelling in a tool's help, and whether it takes a value."""
    found = {}
    for long, value, short in re.findall(r"^(--\S+) +([^\n(]*)\((-\S+)\)", run(tool, "--help"), re.M):
        found[long] = found[short] = bool(value.strip())
    left_out = ("-MF", "--dependency-output", "-qpp-config", "--qpp-config")  # the help does not show their values
    return found | dict.fromkeys(left_out, True) if tool == "nvcc" else found


def said_by_nvcc(*arguments):
    done = subprocess.run(["nvcc", "--dryrun", *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    return done.stderr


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


def test_the_table_has_every_option_in_the_help():
    assert set(listed_by("nvcc")) <= set(BY_SPELLING)


def test_nvcc_has_every_spelling_and_wants_a_value_for_the_same():
    elsewhere = ("-dump-builtins", "-uumn", "-forward-slash-prefix-opts")
    for spelling, option in BY_SPELLING.items():
        if option.name not in elsewhere:
            said = said_by_nvcc(spelling)
            assert "Unknown option" not in said, spelling
            assert ("argument expected" in said) == (option.takes_value and spelling not in VALUE_MAY_BE_LEFT_OUT), (
                spelling
            )


def test_the_choices_are_those_of_the_help():
    entries = re.split(r"^(?=--\S+ )", run("nvcc", "--help"), flags=re.M)
    allowed = {entry.split()[0]: re.findall(r"'(.*?)'", entry.partition("Allowed values")[2]) for entry in entries}
    for option in set(BY_SPELLING.values()):
        if option.choices and "true" not in option.choices:
            assert set(option.choices) == set(allowed[option.spellings.split()[1]]), option.name


def test_what_gcc_refuses(folder):
    folder.write("empty.cpp", "")
    for spelling, option in BY_SPELLING.items():
        is_judged = option.on_host is OnHost.REFUSED or (option.on_host is OnHost.ACCEPTED and not option.takes_value)
        if is_judged and (option.on_host is OnHost.REFUSED or spelling == option.name):
            word = f"{spelling}=1" if option.takes_value else spelling
            status = subprocess.run(["g++", "-fsyntax-only", word, "empty.cpp"], cwd=folder.path, capture_output=True)
            assert (status.returncode != 0) == fails_on_host(spelling), spelling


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
