"""The command that has to follow an edit."""

import shlex

from culens.fixes.adding import Remedy
from culens.queries.snapshot import Snapshot
from culens.workspace.projects import project_at


def rebuild_command(snapshot: Snapshot, remedy: Remedy) -> str:
    """For a shell; empty if the build system cannot tell."""
    commands = project_at(snapshot, remedy.build.project).rebuild_commands(snapshot, remedy.build, remedy.switch)
    return " && ".join(map(shlex.join, commands))
