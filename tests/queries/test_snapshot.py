"""When a query runs again, and what it may keep."""

import gc
import os
import threading
import types

import pytest

from culens.errors import Cancelled, InputError
from culens.queries.files import Files
from culens.queries.snapshot import SETTINGS, Snapshot, query
from culens.report.hover import hover_at
from culens.systems.cmake.variants import first_build
from culens.text.source import Source
from harness import checked


def unsaved(folder, **texts):
    return {str(folder / name): Source(str(folder / name), text) for name, text in texts.items()}


@pytest.fixture
def runs():
    return []


@pytest.fixture
def shout(folder, runs):
    """A query that reads its file through another."""

    @query
    def text_of(snapshot, name):
        source = snapshot.files.read(str(folder / name))
        return source.text if source else ""

    @query
    def shout(snapshot, name):
        runs.append(name)
        return text_of(snapshot, name).upper()

    return shout


def test_an_edit_outdates_only_what_read_the_file(folder, shout, runs):
    first = folder.write("a", "one").write("b", "two").snapshot()
    assert [shout(first, name) for name in "aba"] == ["ONE", "TWO", "ONE"]
    second = first.after(unsaved(folder, a="three"))
    assert [shout(second, name) for name in "ab"] == ["THREE", "TWO"]
    assert shout(first, "a") == "ONE"
    assert runs == ["a", "b", "a"]


def test_a_missing_file_is_a_read_too(folder, shout):
    first = folder.snapshot()
    assert shout(first, "a") == "" and not first.disk_has_changed()
    folder.write("a", "here")
    assert shout(first.after(), "a") == "" and first.disk_has_changed()
    assert shout(first.after(look_again=True), "a") == "HERE"


def test_settings_and_the_environment_are_reads(folder, monkeypatch):
    asked = query(lambda snapshot: (snapshot.settings.config, snapshot.files.getenv("CUDAFLAGS")))
    first = folder.snapshot()
    assert asked(first) == ("", None)
    second = first.after(inputs={SETTINGS: first.settings._replace(config="Debug")})
    assert asked(second) == ("Debug", None)
    monkeypatch.setenv("CUDAFLAGS", "-G")
    assert asked(second.after(look_again=True)) == ("Debug", "-G")


def test_a_caught_error_depends_on_what_led_to_it(folder):
    @query
    def strict(snapshot):
        if not snapshot.files.read(str(folder / "a")):
            raise InputError("no a")
        return "there"

    @query
    def lenient(snapshot):
        try:
            return strict(snapshot)
        except InputError:
            return "missing"

    first = folder.snapshot()
    assert (lenient(first), lenient(first.after(unsaved(folder, a="x")))) == ("missing", "there")


def test_supposing_disturbs_nothing(folder, shout, runs):
    first = folder.write("a", "one").snapshot()
    assert (shout(first, "a"), shout(first.supposing(unsaved(folder, a="two")), "a")) == ("ONE", "TWO")
    assert shout(first.after(), "a") == "ONE"
    assert runs == ["a", "a"]


@pytest.mark.parametrize(("edited", "outcome"), [("a", "cancelled"), ("b", "finished")])
def test_a_running_query_is_cancelled_only_by_an_edit_of_what_it_read(folder, edited, outcome):
    first = folder.write("a", "one").snapshot()

    @query
    def slow(snapshot):
        snapshot.files.read(str(folder / "a"))
        typing = threading.Thread(target=first.after, args=[unsaved(folder, **{edited: "two"})])
        typing.start()
        typing.join()
        snapshot.stop_if_outdated()
        return "finished"

    try:
        assert slow(first) == outcome
    except Cancelled:
        assert outcome == "cancelled"


def test_a_read_after_the_query_has_ended_fails(folder):
    lazily = query(lambda snapshot: lambda: snapshot.files.exists(os.sep))
    with pytest.raises(RuntimeError, match="after the query had ended"):
        lazily(folder.snapshot())()


def test_results_are_read_only(folder):
    snapshot = folder.cmake("add_compile_options(-G)\nadd_library(t kernel.cu)").snapshot()
    build = first_build(snapshot, str(folder.path))
    evaluation = build.evaluation
    for change in (
        lambda: setattr(build, "config", "Debug"),
        lambda: setattr(build.compiles[0], "target", "u"),
        lambda: build.compiles.clear(),
        lambda: evaluation.writes.clear(),
        lambda: evaluation.root.variables.clear(),
        lambda: evaluation.all_targets[0].properties.clear(),
        lambda: evaluation.uncertainty.escaped.clear(),
    ):
        with pytest.raises(AttributeError):
            change()


def test_no_result_keeps_a_snapshot(folder):
    """It would keep every earlier state alive, and could read without a record."""
    snapshot = folder.cmake("add_compile_options(-G)\nadd_library(t kernel.cu)").build().snapshot()
    source = snapshot.files.read(str(folder / "kernel.cu"))
    assert checked(snapshot) and hover_at(snapshot, source, source.text.index("scale"))
    results = snapshot._revision.history.results
    assert len(results) > 30
    for (function, _), result in results.items():
        seen, pending = set(), [result.value]
        while pending:
            thing = pending.pop()
            assert not isinstance(thing, Snapshot | Files), function.__qualname__
            if id(thing) not in seen and not isinstance(thing, type | types.ModuleType):
                seen.add(id(thing))
                pending += thing.__closure__ or () if isinstance(thing, types.FunctionType) else gc.get_referents(thing)
