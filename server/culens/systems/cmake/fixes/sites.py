"""From a command that ran to the statements around it, and to the targets and sources that it names."""

from itertools import takewhile

from culens.systems.cmake.evaluation import Site
from culens.systems.cmake.syntax import Command, parse


def is_in_a_loop(command: Command) -> bool:
    return any(block.name in ("foreach", "while") for block in command.enclosing())


def targets_named_by(command: Command) -> list[str]:
    if command.name.startswith("target_"):
        return [argument.span.text for argument in command.arguments[:1]]
    return _owners_named_by(command, "TARGET", "set_target_properties")


def sources_named_by(command: Command) -> list[str]:
    return _owners_named_by(command, "SOURCE", "set_source_files_properties")


def _owners_named_by(command: Command, scope: str, own_command: str) -> list[str]:
    """The targets or sources whose properties a command sets, as they are written."""
    texts = [argument.span.text for argument in command.arguments]
    if command.name == "set_property" and texts[:1] == [scope]:
        texts = texts[1:]
    elif command.name != own_command:
        return []
    return list(takewhile(lambda text: not text.startswith(("PROPERT", "APPEND")), texts))


def outside_calls(site: Site) -> Site:
    """The statement in the directory's own file that led to a command."""
    return site._replace(command=site.outermost, callers=())


def outside_blocks(site: Site) -> Site:
    """The command that opens the top-level statement around a command."""
    blocks = site.command.enclosing()
    return site._replace(command=blocks[-1].head) if blocks else site


def at_end_of_blocks(site: Site) -> Site:
    """The command that closes it."""
    command = site.command
    last = parse(command.source).command_at(command.top_statement().end - 1)
    return site._replace(command=last or command)
