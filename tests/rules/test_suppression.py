"""The comment that "ignore on this line" writes silences that line, and no other."""

import pytest

from culens.rules.suppression import ignoring
from culens.text.edits import edited_texts

LIBRARY = "add_library(t kernel.cu)\n"
COMMAND = "nvcc -G -lineinfo kernel.cu"


def ignore_the_first(folder):
    snapshot = folder.snapshot()
    first = next(finding for finding in folder.findings() if finding.severity != "info")
    proposal = ignoring(snapshot, first)
    for new in edited_texts(proposal.edits).values():
        folder.write(new.path, new.text)
    return proposal.title


@pytest.mark.parametrize(
    "text",
    [
        "add_compile_options(\n  -line-info\n  --lineinfo)\n" + LIBRARY,
        "add_compile_options(-line-info  # why\n  --lineinfo)\n" + LIBRARY,
        "add_compile_options(-line-info) # culens: ignore[lost-flag]\nadd_compile_options(--lineinfo)\n" + LIBRARY,
        "add_compile_options(-line-info #[[ a\nb ]]\n  --lineinfo)\n" + LIBRARY,
        f"--- kernel.cu\n// {COMMAND}\n// {COMMAND}\n",
        f"--- kernel.cu\n/*\n * {COMMAND}\n * {COMMAND}\n */\n",
    ],
)
def test_only_that_line(folder, text):
    _, second = folder.cmake(text).alarms()
    states = folder.states()
    assert ignore_the_first(folder).endswith("on this line")
    assert (folder.alarms(), folder.states()) == ([second], states)


def test_a_line_that_ends_inside_a_string_says_what_it_silences(folder):
    folder.cmake('string(APPEND CMAKE_CUDA_FLAGS " -line-info \\\n  -w")\n' + LIBRARY)
    assert ignore_the_first(folder) == "Ignore misspelled-flag in this whole statement"
    assert folder.alarms() == []
