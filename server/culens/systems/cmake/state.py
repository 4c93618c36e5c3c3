"""Variables, the cache and properties while a project is evaluated.

An undecided branch is not forked. It runs under a guard: a write merges with the old value, and a read drops
what the guard rules out.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from culens import limits
from culens.systems.cmake.arguments import Argument
from culens.systems.cmake.errors import Exhausted
from culens.systems.cmake.evaluation import (
    GENERATED_CODE,
    Evaluation,
    Host,
    MissingCode,
    Place,
    Properties,
    Reach,
    Site,
    Target,
    Unfollowed,
    Write,
)
from culens.systems.cmake.syntax import NO_COMMAND, Command
from culens.systems.cmake.uncertain import (
    Cause,
    count_guards,
    has_one_guard,
    is_certain,
    is_guarded,
    negation,
    readable,
)
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.traced import Traced, join, marks_of, split
from culens.toolchain.command_line import ALWAYS, Guard
from culens.toolchain.toolkit import Version, dotted, parse_version
from culens.toolchain.words import bears_on_state, has_watched, watched_in

NEWEST_CMAKE: Version = (4, 1, 0)
LONG_VALUE = 1024
"""Handling a shorter one costs the budget nothing extra."""
_TRACKED = ("CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS", "CMAKE_BUILD_TYPE", "CMAKE_CUDA_ARCH", "CUDA_ARCHITECTURES")
_PACKAGE_VARIABLE = lazy(
    r"_(?:FOUND|VERSION\w*|\w*INCLUDE\w*|\w*LIB\w*|\w*DIRS?|\w*FLAGS|\w*DEFINITIONS|\w*EXECUTABLE|ROOT\w*"
    r"|\w*COMPILER|\w*OPTIONS|\w*PATH|\w*PREFIX|\w*_FOUND|USE_FILE)$"
)
_MACHINE_VARIABLE = lazy(
    r"CMAKE_(?:(?:C|CXX|Fortran|HIP|ASM)_(?:COMPILER_VERSION|IMPLICIT_\w+|COMPILE_FEATURES)|CUDA_IMPLICIT_\w+"
    r"|CUDA_ARCHITECTURES_(?:ALL|ALL_MAJOR|NATIVE)|CUDA_TOOLKIT_\w+|(?:HOST_)?SYSTEM(?:_VERSION)?|AR|LINKER|ROOT)$"
)
_READ_BY_CMAKE = ("CC", "CXX", "CUDACXX", "CUDAARCHS", "CFLAGS", "CXXFLAGS", "CUDAFLAGS")
_CMAKE_VERSION_PARTS = ("CMAKE_MAJOR_VERSION", "CMAKE_MINOR_VERSION", "CMAKE_PATCH_VERSION")
_POLICIES = {
    54: (3, 1), 69: (3, 9), 74: (3, 12), 76: (3, 13), 77: (3, 13), 104: (3, 18), 124: (3, 21), 126: (3, 21),
    144: (3, 27), 146: (3, 27),
}  # fmt: skip


class Policies(NamedTuple):
    version: Version = NEWEST_CMAKE
    explicit: tuple[tuple[int, bool], ...] = ()


class Content(NamedTuple):
    """What FetchContent_Declare() was told, and under which conditions."""

    given: dict[str, str]
    guard: Guard
    overrides_find_package: bool = False
    find_package_arguments: list[str] | None = None
    """None if it is fetched without a search for an installed one."""


class State:
    def __init__(self, host: Host, result: Evaluation) -> None:
        self.host = host
        self.result = result
        self.uncertainty = result.uncertainty
        self.cache = result.cache
        self.untyped: set[str] = set()
        """Cache entries given with -D that the project has not declared yet."""
        self.environment = dict(result.variant.environment)
        self.directory = result.root
        self.variables = self.directory.variables
        self.scope_guard = ALWAYS
        self.outer_scopes: list[tuple[dict[str, str], Guard]] = []
        self.guard = ALWAYS
        self.command = NO_COMMAND
        self.callers: tuple[Command, ...] = ()
        self.policies = Policies()
        self.global_properties = result.global_properties
        self.unsettled: dict[str, str] = {}
        """Variables that outside code may have set."""
        self.package_prefixes: tuple[str, ...] = ()
        self.missing_code: Cause | None = None
        self._gap_places: dict[str | Span, Span] = {}
        self.written_files: dict[str, str] = {}
        self.declared_content: dict[str, Content] = {}
        """FetchContent's, by lower-case name."""
        self.populated_content: set[str] = set()
        self.empty_for_now: set[str] = set()
        """Variables that are empty because an environment variable is not set here."""

    def site(self) -> Site:
        local = self.variables is not self.directory.variables
        enabled = "CUDA" in self.result.languages
        return Site(self.command, self.callers, self.directory, self.guard, self.result.steps, local, enabled)

    def get(self, name: str) -> str | None:
        value = self.variables.get(name)
        if value is None:
            value = self.cache.get(name)
            if value is None:
                return self._implicit(name)
        if self.guard and is_guarded(value):
            self._charge_for_guards(value)
            return self.uncertainty.given(value, self.guard) or None
        return value

    def value(self, name: str) -> str:
        return self.get(name) or ""

    def _implicit(self, name: str) -> str | None:
        """Variables that are in no scope: asked for lazily, or set by code that is not here."""
        if name.startswith("CMAKE_"):
            if name == "CMAKE_BUILD_TYPE":
                self.result.reads_config = True
                return None if self.result.variant.multi_config else self.result.config
            if name == "CMAKE_VERSION":
                return dotted(self.cmake_version())
            if name in _CMAKE_VERSION_PARTS:
                return str(self.cmake_version()[_CMAKE_VERSION_PARTS.index(name)])
            if name == "CMAKE_CURRENT_LIST_LINE":
                return str(self.command.span.line)
        if name not in self.unsettled:
            from_package = name.upper().startswith(self.package_prefixes) and _PACKAGE_VARIABLE.search(name)
            if from_package or _MACHINE_VARIABLE.match(name):
                self.unsettled[name] = self.uncertainty.harmless()
            elif self.missing_code and re.search("(?:FLAGS|OPTIONS|OPTS)$", name) and not name.startswith("CMAKE_"):
                self.unsettled[name] = self.uncertainty.opaque(self.missing_code)
        return self.unsettled.get(name)

    def has_build_type(self) -> bool:
        """Whether the user's own, non-empty build type is in force. Asking does not tie the result to it."""
        unchanged = "CMAKE_BUILD_TYPE" not in self.variables and "CMAKE_BUILD_TYPE" not in self.cache
        return unchanged and bool(self.result.config) and not self.result.variant.multi_config

    def cmake_version(self) -> Version:
        installed = self.host.cmake()
        return (*(installed if installed and installed >= self.result.minimum else NEWEST_CMAKE), 0, 0)[:3]

    def choose_toolkit(self, location: str) -> Version:
        """The toolkit in use, given the compiler or folder that the project names, if any."""
        named = re.search(r"(?i)cuda[-/]v?(\d+\.\d+)", location)
        on_path = not is_certain(location) or re.fullmatch(r"|nvcc|/usr/local/cuda/?(?:bin/nvcc)?", location)
        found = parse_version(named[1]) if named else ()
        if self.result.variant.on_any_machine:
            return ()
        self.result.toolkit = self.result.variant.toolkit or (self.host.toolkit() if on_path else found)
        return self.result.toolkit

    def policy(self, number: int) -> bool:
        """Whether the policy is NEW."""
        for known, is_new in self.policies.explicit:
            if known == number:
                return is_new
        return self.policies.version >= _POLICIES[number] or self.get(f"CMAKE_POLICY_DEFAULT_CMP{number:04}") == "NEW"

    def getenv(self, name: str) -> str | None:
        value = self.environment.get(name)
        if value is None and self.result.variant.on_any_machine and name not in _READ_BY_CMAKE:
            value = self.environment[name] = self.uncertainty.harmless()
        return self.host.files.getenv(name) if value is None else value

    def set(self, name: str, value: str | None) -> None:
        """None unsets."""
        self._assign(self.variables, self.scope_guard, Place.VARIABLE, name, value)

    def extend_guarded_list(self, name: str, items: list[str]) -> bool:
        """Appends under a guard without rewriting what is there. False if the general way is needed."""
        old, guard = self.variables.get(name, ""), self.guard - self.scope_guard
        logged = name.startswith(_TRACKED) or any(map(has_watched, (old, *items)))
        if logged or not self.uncertainty.may_stay(old, self.guard):
            return False
        self.variables[name] = join(";", [old, self.uncertainty.guarded(join(";", items), guard)])
        self.charge(self.variables[name])
        return True

    def set_in_parent(self, name: str, value: str | None) -> None:
        if self.outer_scopes:
            self._assign(*self.outer_scopes[-1], Place.PARENT, name, value)

    def set_cache(self, name: str, value: str | None) -> None:
        self._assign(self.cache, ALWAYS, Place.CACHE, name, value)

    def _assign(self, scope: dict[str, str], entered: Guard, place: Place, name: str, value: str | None) -> None:
        old = scope.get(name)
        if value is not None and len(value) > LONG_VALUE:
            self.charge(value)
        if type(value) is Traced or type(old) is Traced or name.startswith(_TRACKED):
            self.record(place, name, self.cache.get(name, "") if old is None else old, value or "")
        if self.guard is not entered and (guard := self.guard - entered):
            if old is None:
                old = self.cache.get(name) or (self.result.config if name == "CMAKE_BUILD_TYPE" else "")
            self._charge_for_guards(old)
            self._charge_for_guards(value or "")
            value = self.uncertainty.merged(old, value or "", guard)
            if len(value) > LONG_VALUE and not value.startswith(old):
                value = self._untangled(value)
        if value is None:
            scope.pop(name, None)
        else:
            scope[name] = value

    def is_from_the_environment(self, argument: Argument) -> bool:
        return argument.text.startswith("$ENV{") or argument.variable in self.empty_for_now

    def _untangled(self, value: str) -> str:
        """Each undecided rewrite of a value can double it. Past the limit, its guarded words become one unknown."""
        if count_guards(value) <= limits.GUARDS_IN_A_VALUE:
            return value
        # A generator expression may span several items, so it cannot lose some of them.
        items = [value] if "$<" in value else split(value, ";")
        guarded = [item for item in items if is_guarded(item) and not self._must_be_kept(item)]
        if not guarded:
            return value
        self.escape(*guarded)
        if any(bears_on_state(item, self.result.compiler) for item in guarded):
            unknown = self.opaque(f"a value depends on more than {limits.GUARDS_IN_A_VALUE} undecided conditions")
        else:
            unknown = self.uncertainty.derived(*guarded)
        dropped = set(guarded)
        return join(";", [*(item for item in items if item not in dropped), unknown])

    def _must_be_kept(self, item: str) -> bool:
        """An unknown stands for flags, and not for a CUDA source or for a library with options to pass on."""
        words = re.findall(r"[\w.+-]+(?:::[\w.+-]+)*", readable(item))
        targets = (target for word in words for target in self.result.targets_named(word))
        return any(word.endswith(".cu") for word in words) or any(target.kind != "UTILITY" for target in targets)

    def _charge_for_guards(self, value: str) -> None:
        if len(value) > LONG_VALUE and has_one_guard(value):
            self.result.steps += len(value) // limits.COPIED_CHARACTERS_PER_COMMAND
        else:
            self.result.steps += len(value) // limits.GUARDED_CHARACTERS_PER_COMMAND

    def charge(self, value: str) -> None:
        if len(value) > limits.VALUE_BYTES:
            raise Exhausted(f"a value grew past {limits.VALUE_BYTES >> 20} MB")
        self.result.steps += len(value) // limits.COPIED_CHARACTERS_PER_COMMAND
        self.result.steps += len(marks_of(value)) // limits.ITEMS_PER_COMMAND

    def record(self, place: Place, name: str, old: str, new: str, owner: str = "") -> None:
        if name.startswith(_TRACKED) or has_watched(new) or has_watched(old):
            self.result.writes.append(Write(place, name, old, new, self.site(), owner))

    def set_property(
        self, properties: Properties, name: str, value: str, append: bool, place: Place, owner: Target | str = ""
    ) -> None:
        old = "" if append else join(";", properties.get(name, []))
        if type(value) is Traced or type(old) is Traced or name == "CUDA_ARCHITECTURES":
            self.record(place, name, old, value, owner if isinstance(owner, str) else owner.name)
        if len(value) > LONG_VALUE:
            self.charge(value)
        guard = self.guard if isinstance(owner, str) else self.guard - owner.site.guard
        if append:
            if value:
                properties.setdefault(name, []).append(self.uncertainty.guarded(value, guard) if guard else value)
        else:
            properties[name] = [self.uncertainty.merged(old, value, guard) if guard else value]

    def get_property(self, properties: Properties, name: str) -> str | None:
        return self.uncertainty.given(join(";", properties[name]), self.guard) if name in properties else None

    def targets(self, name: str) -> list[Target]:
        """The targets of this name that can exist here."""
        found = self.result.targets_named(name)
        if not self.guard:
            return found
        ruled_out = negation(self.guard)
        return [target for target in found if not target.site.guard & ruled_out]

    def opaque(self, reason: str) -> str:
        return self.uncertainty.opaque(Cause(self.command.name_span, reason))

    def derived(self, *inputs: str) -> str:
        return self.uncertainty.unfollowed(inputs, f"{self.command.name}() works on a value that is not known")

    def escape(self, *values: str) -> None:
        for value in values:
            self.uncertainty.escaped.update(watched_in(value))

    def hand_over(self, arguments: Sequence[str]) -> None:
        """These go to a program or to code that is not followed."""
        self.result.handed_over.append((self.command.name, *arguments))
        self.escape(*arguments)

    def escape_cuda_settings(self) -> None:
        """Code that is not followed may compile with the flags that are in force."""
        self.escape(*[value for name, value in self.variables.items() if name.startswith(_TRACKED)])
        self.escape(*self.directory.properties.get("COMPILE_OPTIONS", ()))

    def note_gap(
        self, message: str, reach: Reach = Reach.PROJECT, sources: Iterable[str] = (), at: Span | None = None
    ) -> None:
        span, gap = at or self.command.name_span, Unfollowed(message, self.site(), reach, tuple(sources))
        places = (span, *(caller.name_span for caller in reversed(self.callers)))
        shown = next((place for place in places if place.path != GENERATED_CODE), span)
        span = self._gap_places.setdefault(self.result.origin_of(span), shown)
        first = self.result.gaps.get(span)
        self.result.gaps[span] = first.joined_with(gap) if first else gap
        self.result.incomplete |= reach is not Reach.OWN_TARGETS

    def note_missing_code(self, path: str, cause: Cause, names: Iterable[str]) -> None:
        """A file or folder that is not there. `names` are those that it goes by."""
        self.result.origins.setdefault(cause.span, path)
        flags = self.uncertainty.opaque(cause)
        self.result.missing.append(MissingCode(cause, tuple(filter(None, names)), self.guard, flags))

    def note_that_it_may_compile(self, reason: str, reach: Reach, sources: Iterable[str] = ()) -> None:
        """`sources` are the only ones that it may compile, if they are known."""
        self.result.may_compile_more.append(Unfollowed(reason, self.site(), reach, tuple(sources)))

    def enter_scope(self) -> None:
        self.outer_scopes.append((self.variables, self.scope_guard))
        self.variables, self.scope_guard = self.variables.copy(), self.guard
        self.result.steps += len(self.variables) // limits.VARIABLES_PER_COMMAND

    def leave_scope(self) -> None:
        self.variables, self.scope_guard = self.outer_scopes.pop()

    def read(self, path: str) -> str | None:
        """A file as the configure would see it."""
        if path in self.written_files:
            return self.written_files[path]
        source = self.host.files.read(path)
        return None if source is None else source.text
