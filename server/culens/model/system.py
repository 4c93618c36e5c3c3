"""What a build system supplies. The rest of culens knows build systems through these classes alone."""

import os
from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from culens.model.change import Change, Proposal
from culens.model.compile import Build, Compile, HostUse
from culens.model.gap import Gap
from culens.model.outcome import Outcome, Trial, commands_of
from culens.model.trace import FlagTrace
from culens.model.tree import BuildTree
from culens.model.variant import Define, Variant
from culens.queries.files import Files
from culens.queries.frozen import NOTHING, Frozen
from culens.queries.snapshot import Input, Snapshot
from culens.text.source import Edit, Source, Span
from culens.text.traced import marks_of
from culens.toolchain.words import literal


class Project(Frozen):
    """Something that is built as a whole. It holds no results: each method asks a query.

    The defaults suit a project with one build and no switches.
    """

    system: str
    """The build system's name, for messages."""
    path: str
    """Tells it from all other projects: its top build file, if it has one."""
    folder: str = ""
    """Empty for one that is only a record of commands."""
    nested: bool = False
    """It lies inside another project, which may add it in a way that was not followed."""

    @abstractmethod
    def first_build(self, snapshot: Snapshot) -> Build:
        """What the user asked for, in one configuration. Its variant is the baseline, which the others differ from."""

    def propose(self, snapshot: Snapshot, change: Change) -> Iterable[Proposal]:
        """Ways to make a change, the best first. They need not be right: each is proved before anyone sees it."""
        return ()

    def trials(self, snapshot: Snapshot, variants: Sequence[Variant], edited: Collection[Source]) -> Iterable[Trial]:
        """The ways to set it up in which an edit is compared. `variants` are those that the edit is made for."""
        return [Trial(build.variant, build.config) for build in self.builds(snapshot)]

    def outcome(self, snapshot: Snapshot, trial: Trial) -> Outcome:
        """As the text predicts it, whatever a build tree records. The trial may stem from the text before an edit."""
        return Outcome(commands=commands_of(self.build(snapshot, trial.variant, trial.config).compiles))

    def rebuild_commands(self, snapshot: Snapshot, build: Build, switch: Define | None) -> Sequence[Sequence[str]]:
        """The programs and arguments that bring a build up to date, with one more define if that is given."""
        return ()

    def build(self, snapshot: Snapshot, variant: Variant, config: str) -> Build:
        return self.first_build(snapshot)

    def builds(self, snapshot: Snapshot) -> Sequence[Build]:
        """All that the rules judge: the baseline's first, then those of build trees, presets and switches."""
        return (self.first_build(snapshot),)

    def shown_builds(self, snapshot: Snapshot) -> Sequence[Build]:
        """One for each configuration: a build tree's where there is one, else the baseline's."""
        return self.builds(snapshot)

    def switched_builds(self, snapshot: Snapshot, config: str) -> Sequence[Build]:
        """The baseline, with each switch that guards a debug flag changed in turn."""
        return ()

    def builds_without_choices(self, snapshot: Snapshot, build: Build) -> Iterable[Build]:
        """A build again, with each define that differs from the project's default taken back in turn."""
        return ()

    def asked_config(self, snapshot: Snapshot) -> str:
        return snapshot.settings.config

    def config_names(self, snapshot: Snapshot) -> Sequence[str]:
        """The configurations that it, its presets or its build trees name, whatever the user asked for."""
        return ()

    def preset_names(self, snapshot: Snapshot) -> Sequence[str]:
        return ()

    def tree_variants(self, snapshot: Snapshot) -> Sequence[Variant]:
        """Those of its build trees, the leading one first."""
        return ()

    def build_files(self, snapshot: Snapshot) -> Collection[str]:
        """The paths of the texts that any of its variants reads."""
        return self.first_build(snapshot).build_files

    def traces(self, snapshot: Snapshot) -> Mapping[Span, FlagTrace]:
        """One for each debug or profiling flag that is written in it, by the flag's word."""
        return NOTHING

    def host_uses(self, snapshot: Snapshot) -> Iterable[HostUse]:
        return ()

    def gaps(self, snapshot: Snapshot) -> Sequence[Gap]:
        """What could not be followed. A compile that one of them may affect has an unknown flag."""
        return ()

    def gaps_for(self, snapshot: Snapshot, sources: Sequence[str]) -> Iterable[Gap]:
        """These lie in its folder and are in none of its compiles. A gap names those that it may compile after all."""
        return ()

    def target_at(self, snapshot: Snapshot, source: Source, offset: int) -> tuple[Span, Sequence[Compile]] | None:
        """The name of a target under the cursor, and that target's compiles in the shown builds."""
        return None


class Syntax:
    """What hovers, suppression comments and fixes need to know about a language."""

    comment = ""
    """What starts a comment; empty if the language has none."""

    def statement_at(self, source: Source, offset: int) -> Span | None:
        """Without statements there are no hovers, and a suppression comment covers one line."""
        return None

    def may_end_in_a_comment(self, line: Span) -> bool:
        """False for a line whose end lies inside a string, or that goes on in the next."""
        return not line.text.rstrip().endswith("\\")

    def count_errors(self, source: Source) -> int:
        return 0

    def flag_at(self, source: Source, offset: int) -> Span | None:
        """The compiler option under the cursor."""
        piece = self.words_at(source, offset)
        marks = marks_of(literal(source, piece.start, piece.end)) if piece else ()
        return next((word for _, word in marks if word.holds(offset) and word.text.startswith("-")), None)

    def words_at(self, source: Source, offset: int) -> Span | None:
        """The text around the cursor in which flags may stand."""
        return self.statement_at(source, offset)

    def may_be_for_a_compiler(self, word: Span) -> bool:
        """False for a flag that reaches nothing because it is only talked about."""
        return True

    def laid_out(self, files: Files, edit: Edit) -> Edit:
        """An edit, formatted as the project wants."""
        return edit


class FileNames(NamedTuple):
    """How a build system's files are told by their names."""

    project: tuple[str, ...] = ()
    """A folder with one of these may be the top of a project."""
    settings: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    """Of its other build files, in lower case."""
    records: tuple[str, ...] = ()
    """Generated lists of commands."""
    tree: tuple[str, ...] = ()
    """A folder with one of these is a build tree."""
    generated_folders: tuple[str, ...] = ()

    def is_build_file(self, path: str) -> bool:
        """Whether people write such a file. A project may include files of any other name too."""
        name = os.path.basename(path).lower()
        return name.endswith(self.suffixes) or name in map(str.lower, self.project + self.settings)


class BuildSystem(Protocol):
    """Subclass it for the defaults, and list an instance in `culens.systems.registry`."""

    names: FileNames
    rules_package: str = ""
    """Where its own rules lie, one module each, named after the rule."""

    @abstractmethod
    def projects(self, snapshot: Snapshot) -> Sequence[Project]: ...

    def trees(self, snapshot: Snapshot) -> Sequence[BuildTree]:
        return ()

    def projects_reading(self, snapshot: Snapshot, paths: Collection[str]) -> Sequence[Project]:
        """All that an edit of these files may affect, whether they are checked or not."""
        return [
            project for project in self.projects(snapshot) if not set(paths).isdisjoint(project.build_files(snapshot))
        ]

    def gaps(self, snapshot: Snapshot) -> Sequence[Gap]:
        """Those that belong to no project, such as a damaged build tree."""
        return ()

    def syntax_of(self, snapshot: Snapshot, source: Source) -> Syntax | None:
        """None for a file that is not its own, or that must not be edited."""
        return None

    # The walk over the workspace calls the rest, so they must not ask for the layout.

    def is_scratch(self, folder: str, name: str) -> bool:
        """Whether a subfolder holds only the build system's own probes."""
        return False

    def trees_named_by(self, snapshot: Snapshot, build_files: Sequence[str]) -> Iterable[str]:
        """The build trees that these files point to, wherever they lie."""
        return ()

    def sources_behind(self, snapshot: Snapshot, tree_folder: str) -> str | None:
        """The source folder of a build tree, if it is there."""
        return None


BUILD_SYSTEMS = Input[tuple[BuildSystem, ...]]()
LISTS_EVERY_FLAG = Input[bool]()
"""Whether compiles also list their definitions and include folders, which never bear on a finding."""


def file_names(systems: Iterable[BuildSystem]) -> FileNames:
    """Those of all the systems together."""
    fields = zip(*(system.names for system in systems), strict=True)
    return FileNames(*(sum(names, ()) for names in fields))
