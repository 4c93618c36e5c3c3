"""compile_commands.json, from any build system."""

import os

from culens import limits
from culens.errors import InputError
from culens.model.compile import Compile
from culens.queries.files import Files
from culens.systems.recorded.commands import parse_command, recorded_compile
from culens.text.source import Source
from culens.toolchain.shell import split_recorded
from culens.toolchain.toolkit import Version
from culens.toolchain.words import literal

DATABASE_NAME = "compile_commands.json"


def _mark_cuda_flags(source: Source, start: int, end: int) -> str:
    """Marking is the slow part, and a long command for another compiler needs none."""
    text = source.text
    wanted = (
        end - start < limits.LOOK_AROUND or text.find("nvcc", start, end) >= 0 or text.find("cuda", start, end) >= 0
    )
    return literal(source, start, end) if wanted else ""


def read_database(source: Source, files: Files, config: str = "", toolkit: Version = ()) -> list[Compile]:
    may_hold_cuda = any(text in source.text for text in (".cu", "nvcc", "-x cu", "-xcu"))
    if not may_hold_cuda and source.text.rstrip().endswith("]"):
        return []
    from culens.text import jsontext

    compiles = []
    try:
        for entry in jsontext.load(source, _mark_cuda_flags):
            folder = os.path.join(os.path.dirname(source.path), entry["directory"])
            words = entry.get("arguments") or split_recorded(entry["command"])
            if parsed := parse_command(words, folder, files, toolkit):
                path = os.path.normpath(os.path.join(folder, entry["file"]))
                output = os.path.normpath(os.path.join(folder, parsed.output)) if parsed.output else ""
                compiles.append(recorded_compile(path, parsed.line, output, config, source.path))
    except (TypeError, KeyError, AttributeError):
        raise InputError("it is not a list of entries with a directory, a file and a command") from None
    return compiles
