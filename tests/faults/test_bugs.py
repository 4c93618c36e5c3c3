"""A failure of culens is said aloud, costs only what depends on it, and is never a verdict."""

import pytest

from culens.cli.main import run
from culens.fixes.offering import Wanted, check_with_fixes
from culens.rules import device_debug_in_release
from culens.systems.cmake.commands.table import HANDLERS
from culens.systems.cmake.project import CMakeProject
from harness import checked

TWO_FAULTS = "add_compile_options(-G)\nadd_library(t kernel.cu)\ntarget_compile_options(t PRIVATE -deviceemu)\n"


def raising(error):
    def broken(*arguments):
        raise error

    return broken


def rules_and_bugs(folder):
    findings, bugs = check_with_fixes(folder.snapshot(), Wanted.ALL, "")
    loud = [found for found in findings if found.finding.severity != "info"]
    return [(found.finding.rule, bool(found.fixes)) for found in loud], [bug.where for bug in bugs]


@pytest.mark.parametrize("error", [IndexError, ValueError, KeyError, TypeError, StopIteration])
def test_a_broken_command_makes_states_unknown(folder, monkeypatch, error):
    monkeypatch.setitem(HANDLERS, "add_compile_options", raising(error()))
    folder.cmake("add_compile_options(-lineinfo)\nadd_library(t kernel.cu)")
    assert set(folder.states().values()) == {"unknown"}
    findings, bugs = check_with_fixes(folder.snapshot(), Wanted.ALL, "")
    assert [(found.finding.rule, found.finding.span.line) for found in findings] == [("not-analyzed", 3)]
    assert [bug.where for bug in bugs] == ["reading CMakeLists.txt:3"]
    with pytest.raises(error):  # so every other test, and the fuzzers, would fail
        checked(folder.snapshot())


@pytest.mark.parametrize(
    "arguments", ["--check", "--check --format json", "--check --diff", "--check --fix", "--flags"]
)
def test_a_broken_command_is_no_all_clear(folder, monkeypatch, capfd, arguments):
    monkeypatch.setitem(HANDLERS, "add_compile_options", raising(IndexError()))
    before = (folder.cmake(TWO_FAULTS) / "CMakeLists.txt").read_text()
    monkeypatch.chdir(folder.path)
    assert run(arguments.split()) == 2
    assert "internal error in reading CMakeLists.txt:3" in capfd.readouterr().err
    assert (folder / "CMakeLists.txt").read_text() == before


def test_a_broken_command_leaves_other_projects_alone(folder, monkeypatch):
    monkeypatch.setitem(HANDLERS, "math", raising(ValueError()))
    for name, more in (("broken", "math(EXPR x 1)"), ("whole", "")):
        folder.write(f"{name}/CMakeLists.txt", f"project(p CUDA)\nadd_compile_options(-G)\nadd_library(t k.cu)\n{more}")
    findings, _ = check_with_fixes(folder.snapshot(), Wanted.ALL, "")
    warned = [found.finding.span.path for found in findings if found.finding.severity != "info"]
    assert warned == [str(folder / "whole/CMakeLists.txt")]


@pytest.mark.parametrize("call", ["list(GET)", "list(GET absent 7 x)", "string(SUBSTRING abc x 1 y)", "math(EXPR)"])
def test_bad_arguments_are_no_bug(folder, call):
    folder.cmake(f"{call}\nadd_compile_options(-G)\nadd_library(t kernel.cu)")
    assert rules_and_bugs(folder) == ([("device-debug-in-release", True)], [])


def test_a_broken_rule_costs_its_findings_and_the_proof_of_fixes(folder, monkeypatch):
    monkeypatch.setattr(device_debug_in_release, "check", raising(ZeroDivisionError()))
    found, bugs = rules_and_bugs(folder.cmake(TWO_FAULTS))
    assert (found, bugs[0]) == ([("removed-flag", False)], "the rule device-debug-in-release")


def test_a_broken_fix_costs_no_finding(folder, monkeypatch):
    monkeypatch.setattr(CMakeProject, "propose", raising(ZeroDivisionError()))
    folder.cmake("add_compile_options(-G)\nadd_library(t kernel.cu)")
    assert rules_and_bugs(folder) == ([("device-debug-in-release", False)], ["a fix for device-debug-in-release"])
