"""One configure of one project, in thought."""

import sys

from culens.model.variant import Variant
from culens.systems.cmake.commands.flow import run_directory
from culens.systems.cmake.commands.foreign import unknown_command
from culens.systems.cmake.commands.project import imply_project, start
from culens.systems.cmake.commands.table import HANDLERS
from culens.systems.cmake.commands.targets import INCLUDE_COMMANDS
from culens.systems.cmake.errors import Exhausted
from culens.systems.cmake.evaluation import Evaluation, Host
from culens.systems.cmake.host_scripts import note_scripts
from culens.systems.cmake.interpreter import Interpreter
from culens.systems.cmake.syntax import parse

_PYTHON_FRAMES = 12_000


def evaluate(host: Host, root: str, variant: Variant, config: str) -> Evaluation:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _PYTHON_FRAMES))
    result = Evaluation(root, variant, config)
    run = Interpreter(host, result, HANDLERS | INCLUDE_COMMANDS if host.with_includes else HANDLERS, unknown_command)
    start(run)
    source = host.files.read(result.top_file)
    try:
        if source:
            if not any(command.name == "project" for command in parse(source).commands):
                imply_project(run)
            run_directory(run, result.root, source)
    except (Exhausted, RecursionError) as limit:
        reason = limit if isinstance(limit, Exhausted) else "the code is nested too deeply"
        run.command = run.stopped_at or run.command
        run.note_gap(f"The evaluation stopped here: {reason}. What follows is not checked.")
        result.out_of_steps = True
    note_scripts(run)
    result.freeze()
    return result
