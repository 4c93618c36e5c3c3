"""What an evaluation leaves behind: directories, targets, and the history of the flags."""

import os
import re
from collections.abc import Callable, Sequence
from enum import Enum, StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

from culens.model.variant import Variant
from culens.queries.files import Files
from culens.queries.frozen import freeze
from culens.systems.cmake.file_names import LISTS_NAME
from culens.systems.cmake.syntax import NO_COMMAND, Block, Command, parse
from culens.systems.cmake.uncertain import Cause, Uncertainty, negation
from culens.text.source import Source, Span
from culens.toolchain.command_line import ALWAYS, Guard
from culens.toolchain.toolkit import Version

GENERATED_CODE = "<generated>"
"""The path of code that the project writes or evaluates. No finding can be shown in it."""

Properties = dict[str, list[str]]
"""Each value is kept as the entries that were appended, since CMake evaluates them one by one."""


class Host(NamedTuple):
    """What an evaluation may ask of the world."""

    files: Files
    toolkit: Callable[[], Version]
    cmake: Callable[[], Version]
    stop_if_outdated: Callable[[], None] = lambda: None
    with_includes: bool = False
    """Follow include folders too. They never bear on a finding."""


@lru_cache(maxsize=16384)
def _resolved(folder: str, path: str) -> str:
    """Every variant and every keystroke asks again, for each source."""
    return os.path.normpath(os.path.join(folder, path))


class Directory:
    def __init__(self, source_dir: str, binary_dir: str, parent: "Directory | None", entered: "Site | None") -> None:
        self.source_dir = source_dir
        self.binary_dir = binary_dir
        self.parent = parent
        self.entered = entered
        self.variables: dict[str, str] = {}
        self.properties: Properties = {}
        self.source_properties: dict[str, Properties] = {}
        self.targets: list[Target] = []
        self.children: list[Directory] = []
        self.included: set[str] = set()
        self.deferred: list[tuple[Command, list[str]]] = []
        self.has_project = False

    def resolve(self, path: str) -> str:
        return _resolved(self.source_dir, path)

    def is_inside_itself(self) -> bool:
        above = self.parent
        while above is not None and above.source_dir != self.source_dir:
            above = above.parent
        return above is not None

    def lies_in(self, source_dir: str) -> bool:
        """As `within`, for a directory of any evaluation."""
        return self.source_dir == source_dir or (self.parent is not None and self.parent.lies_in(source_dir))

    def within(self, other: "Directory") -> bool:
        directory: Directory | None = self
        while directory is not None and directory is not other:
            directory = directory.parent
        return directory is other


class Site(NamedTuple):
    """One execution of a command."""

    command: Command
    callers: tuple[Command, ...]
    """The calls and includes that led here from the directory's own file, outermost first."""
    directory: Directory
    guard: Guard
    step: int
    local: bool
    """Inside a function or block, whose variables end with it."""
    cuda_enabled: bool

    @property
    def outermost(self) -> Command:
        return self.callers[0] if self.callers else self.command

    def seen_from(self, directory: Directory) -> "Site":
        """The `add_subdirectory` in a directory above that led here; or itself, if it lies there."""
        site = self
        while site.directory is not directory and site.directory.entered:
            site = site.directory.entered
        return site


class Place(StrEnum):
    VARIABLE = "variable"
    PARENT = "parent scope"
    CACHE = "cache"
    KEPT_CACHE = "cache entry that was already there"
    TARGET = "target"
    DIRECTORY = "directory"
    SOURCE = "source"


class Write(NamedTuple):
    """A change to a CUDA setting, or to anything that holds a debug or profiling flag."""

    place: Place
    name: str
    old: str
    new: str
    site: Site
    owner: str = ""
    """The target or source file."""

    @property
    def overwrites(self) -> bool:
        """Whether it discards the old value without looking at it."""
        command = self.site.command
        assigns = command.name in ("set", "unset", "set_property") or command.name.endswith("_properties")
        keeps_old = (self.old and self.old in self.new) or f"{{{self.name}}}" in command.inner_text
        return assigns and self.place is not Place.KEPT_CACHE and not keeps_old

    @property
    def destination(self) -> str:
        """For messages."""
        if self.place is Place.TARGET:
            return f"{self.name} of target {self.owner}"
        if self.place in (Place.DIRECTORY, Place.SOURCE):
            return f"the {self.place}'s {self.name}"
        return self.name


class Target:
    def __init__(self, name: str, kind: str, site: Site) -> None:
        self.name = name
        self.kind = kind
        """CMake's TYPE; IMPORTED; or FOREIGN, for one that unknown code made."""
        self.site = site
        self.properties: Properties = {}
        self.ipo_honoured = True

    def get(self, name: str) -> str:
        return ";".join(self.properties.get(name, ()))

    @property
    def compiles(self) -> bool:
        return self.kind not in ("INTERFACE_LIBRARY", "UTILITY", "IMPORTED")


class FindCudaCall(NamedTuple):
    """Sources handed to FindCUDA, with its variables as they were at that moment."""

    site: Site
    target: str
    sources: tuple[str, ...]
    phase: str
    variables: dict[str, str]
    options: list[str]


class NvccCall(NamedTuple):
    """A custom command that calls nvcc."""

    site: Site
    arguments: list[str]
    output: str
    expands_lists: bool


class HiddenBuild(NamedTuple):
    """A step of the build that may compile CUDA, and whose commands no build tree records."""

    site: Site
    product: str
    """The file that is there once it has run."""


class SkippedBranch(NamedTuple):
    """A branch of an `if` that was not taken."""

    block: Block
    branch: int
    directory: Directory
    step: int

    def commands(self) -> list[Command]:
        return parse(self.block.head.source).between(*self.block.extent(self.branch))


class Reach(Enum):
    """Whose flags some code may change."""

    PROJECT = auto()
    DIRECTORY = auto()
    """Those of its own directory, and of the ones below."""
    OWN_TARGETS = auto()
    """It makes targets, and leaves the others alone."""


class Unfollowed(NamedTuple):
    """Code of the project that did not run."""

    message: str
    """What it is, and what the user can do about it."""
    site: Site
    reach: Reach
    sources: tuple[str, ...] = ()
    """The sources or folders that it would have compiled, where they are known."""
    later_sites: tuple[Site, ...] = ()
    """Where else it would have run: in other directories, or under other conditions."""

    @property
    def sites(self) -> tuple[Site, ...]:
        return self.site, *self.later_sites

    def may_change(self, site: Site) -> bool:
        """Whether it may change the flags of a target that is made there."""
        if self.reach is Reach.OWN_TARGETS:
            return False
        return any(self._reaches(own, site) and not negation(own.guard) & site.guard for own in self.sites)

    def _reaches(self, own: Site, site: Site) -> bool:
        return self.reach is Reach.PROJECT or site.directory.within(own.directory)

    def joined_with(self, later: "Unfollowed") -> "Unfollowed":
        """One gap for both, when the same code is wanted again."""
        joined = self._replace(sources=tuple(dict.fromkeys(self.sources + later.sources)))
        if later.reach is Reach.OWN_TARGETS:
            return joined
        if self.reach is Reach.OWN_TARGETS:
            return later._replace(sources=joined.sources)
        if later.reach is Reach.PROJECT:
            joined = joined._replace(reach=Reach.PROJECT)
        if any(joined._reaches(own, later.site) and own.guard <= later.site.guard for own in self.sites):
            return joined
        return joined._replace(later_sites=(*self.later_sites, later.site))


class MissingCode(NamedTuple):
    """A file or folder of the project that is not there. It may make targets that others link."""

    cause: Cause
    names: tuple[str, ...]
    guard: Guard
    flags: str
    """The unknown that stands for what those targets pass on."""


class Evaluation:
    """Filled by the interpreter, and frozen when that ends."""

    def __init__(self, root: str, variant: Variant, config: str) -> None:
        self.variant = variant
        self.config = config
        self.reads_config = False
        self._config_tests: dict[str, bool] = {}
        self.uncertainty = Uncertainty()
        self.root = Directory(root, variant.build_dir or os.path.join(root, "build"), None, None)
        self.nowhere = Site(NO_COMMAND, (), self.root, ALWAYS, 0, False, True)
        """For a compile that only a build tree knows of."""
        self.directories = {root: self.root}
        self.targets: dict[str, list[Target]] = {}
        """A name has several targets when undecided branches each make one."""
        self.all_targets: list[Target] = []
        self.aliases: dict[str, str] = {}
        self.cache: dict[str, str] = {}
        self.declared: dict[str, tuple[str, str]] = {}
        """The type and default of each cache entry that the project declares."""
        self.languages: dict[str, Site] = {}
        self.findcuda: Site | None = None
        self.findcuda_hidden = False
        self.packages: set[str] = set()
        self.outside_packages: set[str] = set()
        """Those that would be found on the machine, or downloaded."""
        self.compiler = "nvcc"
        self.compiler_arguments = ""
        self.cxx_wraps_nvcc = False
        """The C++ compiler is a script around nvcc, which compiles C++ sources as CUDA."""
        self.nvcc_scripts: dict[str, bool] = {}
        """The project's host compilers and launchers that mention nvcc, and whether each compiles C++ as CUDA."""
        self.global_properties: Properties = {}
        self.toolkit = variant.toolkit
        self.minimum: Version = ()
        """The version in the top `cmake_minimum_required`."""
        self.findcuda_calls: list[FindCudaCall] = []
        self.custom_calls: list[NvccCall] = []
        self.hidden_builds: list[HiddenBuild] = []
        self.handled_sources: set[str] = set()
        """CUDA sources handed to a command that is not followed."""
        self.writes: list[Write] = []
        self.skipped: dict[Command, SkippedBranch] = {}
        self.sources: dict[str, Source] = {}
        self.templates: list[str] = []
        self.gaps: dict[Span, Unfollowed] = {}
        self.missing: list[MissingCode] = []
        self.origins: dict[Span, str] = {}
        """The file, folder or package for want of which a command is not followed. Each gets one hint."""
        self.named_to_unknown_commands: dict[str, Cause | None] = {}
        """Names of no variable or target, which those may make; with the missing code that would define them."""
        self.may_compile_more: list[Unfollowed] = []
        """Code that is not followed, and matters only if some CUDA sources are in no target."""
        self.incomplete = False
        """Some of the project's own code did not run, so nothing may be called missing or unused."""
        self.bugs: dict[Span, Exception] = {}
        """The commands at which culens itself failed."""
        self.out_of_steps = False
        self.last_foreign_step = -1
        """When outside code last ran that may know about CUDA."""
        self.fatal: set[Command] = set()
        self.errors: list[str] = []
        """What would stop CMake, or might. Only the proof of a fix reads it, to see that there is no new one."""
        self.passed_over: list[Command] = []
        """The commands that ran, and cannot bear on flags."""
        self.handed_over: list[Sequence[str]] = []
        """The arguments of commands whose effects are not followed."""
        self.steps = 0

    @property
    def top_file(self) -> str:
        return os.path.join(self.root.source_dir, LISTS_NAME)

    @property
    def redirects_dir(self) -> str:
        return os.path.join(self.root.binary_dir, "CMakeFiles", "pkgRedirects")

    def origin_of(self, span: Span) -> str | Span:
        return self.origins.get(span, span)

    def freeze(self) -> None:
        self.uncertainty.freeze()
        for part in (self, *self.directories.values(), *self.all_targets):
            freeze(part)

    def config_matches(self, pattern: str) -> bool:
        """Unlike reading the build type, this leaves the evaluation good for other configurations with this answer."""
        return self._config_tests.setdefault(pattern, re.search(pattern, self.config) is not None)

    def holds_for(self, config: str) -> bool:
        if config == self.config or self.out_of_steps:
            return True
        alike = all(
            (re.search(pattern, config) is not None) == answer for pattern, answer in self._config_tests.items()
        )
        return alike and bool(config and self.config) and not self.reads_config

    def targets_named(self, name: str) -> list[Target]:
        return self.targets.get(self.aliases.get(name, name), [])

    def final(self, directory: Directory, name: str) -> str:
        """A variable as it is when the directory ends."""
        value = directory.variables.get(name)
        return self.cache.get(name, "") if value is None else value
