import argparse
import os
import tempfile
from pathlib import Path

from benchmarks import command_line, editor
from benchmarks.measure import Table

PARTS = ("check", "projects", "kernels", "editor", "rest")

parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Exits with 1 if a goal is missed.")
parser.add_argument("projects", nargs="*", metavar="'FOLDER [-DVAR=VALUE ...]'", help="more projects to check")
parser.add_argument("--library", type=Path, action="append", default=[], help="another large library")
parser.add_argument("--hover", action="append", default=[], metavar="FOLDER:FILE:LINE", help="time a first hover there")
parser.add_argument("--only", choices=PARTS, action="append")
options = parser.parse_args()
parts = options.only or PARTS
needs_libraries = "kernels" in parts or "editor" in parts
libraries = command_line.published_libraries(Path(".tools/libraries").resolve()) if needs_libraries else []

with tempfile.TemporaryDirectory() as folder:
    work, table = Path(folder).resolve(), Table()
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    if "check" in parts:
        command_line.generated_projects(table, work)
    if "projects" in parts:
        command_line.given_projects(table, options.projects)
    if "kernels" in parts:
        command_line.libraries(table, libraries + [path.resolve() for path in options.library])
    if "editor" in parts:
        editor.keystrokes(table, work, options.projects)
        editor.actions(table, work)
        editor.hover_while_indexing(table, work, libraries[0])
        editor.start(table, work)
    if "rest" in parts:
        for place in options.hover:
            editor.first_hover(table, place)
        editor.long_source(table, work)
        command_line.many_objects(table, work)
        editor.memory(table, work)
raise SystemExit(table.missed > 0)
