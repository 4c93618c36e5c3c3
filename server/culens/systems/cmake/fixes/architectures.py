"""Moves architectures out of a setting that the targets do not read."""

from collections.abc import Iterator

from culens.model.change import Proposal
from culens.systems.cmake.changes import MoveArchitectures
from culens.systems.cmake.channels import Kind, config_named_by, flags_variable
from culens.systems.cmake.compiles import only_cmake
from culens.systems.cmake.evaluation import Place
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.placing import Placement
from culens.systems.cmake.fixes.removing import moves, remove
from culens.systems.cmake.fixes.sites import outside_calls
from culens.systems.cmake.syntax import Command
from culens.text.pattern import lazy
from culens.text.source import Span

_OPTION = lazy(
    r"""(?<![\w-])(?:-gencode|--generate-code|-arch|--gpu-architecture|-code|--gpu-code)(?:=|[\s;]+)"""
    r"""(?:\\"|[\w=,\[\]]|-major)+"""
)


def move(change: MoveArchitectures) -> Iterator[Proposal]:
    """To where they are written, if that is in time; or else above the first target. A list of them stays."""
    site, compiles = change.write.site, only_cmake(change.compiles)
    command, first = site.command, min((compile.site for compile in compiles), key=lambda other: other.step)
    if change.write.place is Place.TARGET:
        if first.command.block is command.block:
            yield change.by([edits.give_to_findcuda(first.command, " ".join(change.options))], "Give them as OPTIONS")
        return
    words = _options_in(command)
    more = filter(None, map(_options_in, change.following))
    others = [edit for options in more for edit in remove(options, may_drop_assignment=True)]
    for variable, line in _settings(change):
        placements = [Placement(variable, command, [line])]
        if not command.block and not site.callers:
            above = outside_calls(first.seen_from(site.directory)).command.top_statement()
            placements.append(Placement(variable, others=[edits.insert_before(above, [line])]))
        title = f"Move them to {variable}" if words else f"Add them to {variable}"
        for placement in placements:
            yield from (change.by([*way, *others], title) for way in moves(words, placement))


def _options_in(command: Command) -> list[Span]:
    matches = _OPTION.finditer(command.source.text, command.open, command.end)
    return [Span(command.source, *match.span()) for match in matches]


def _settings(change: MoveArchitectures) -> Iterator[tuple[str, str]]:
    """Each variable that could take them, with the command that sets it."""
    first, like = only_cmake(change.compiles)[0], change.write.site.command
    config = config_named_by(change.write.name)
    if first.kind is Kind.NATIVE and not config and first.evaluation.minimum >= (3, 18):
        variable, names = "CMAKE_CUDA_ARCHITECTURES", " ".join(change.architectures)
        if change.replace_the_default:
            yield variable, edits.call("set", f"{variable} {names}", like)
        else:
            yield variable, edits.call("list", f"APPEND {variable} {names}", like)
    variable = flags_variable(first.kind, config)
    yield variable, edits.append(variable, " ".join(change.options), like)
