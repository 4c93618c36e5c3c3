"""What targets pass on to each other: links and usage requirements, for one configuration."""

from __future__ import annotations

import re

from culens import limits
from culens.systems.cmake.channels import OPTIONS
from culens.systems.cmake.evaluation import Evaluation, Target
from culens.systems.cmake.genex import Context
from culens.systems.cmake.missing_targets import unseen_flags
from culens.systems.cmake.uncertain import ANY_FLAGS, Uncertainty, is_guarded
from culens.toolchain.command_line import ALWAYS, Guard

Edge = tuple[Target, Guard]
Entries = dict[str, Guard]


def links_vary(result: Evaluation) -> bool:
    """Whether the links may depend on the configuration. They seldom do, and then all configurations share the work."""
    links = (
        target.get(name) for target in result.all_targets for name in ("LINK_LIBRARIES", "INTERFACE_LINK_LIBRARIES")
    )
    return any("$<CONFIG" in text or "_PROPERTY:" in text or "GENEX_EVAL" in text for text in links)


class Usage:
    def __init__(self, result: Evaluation, uncertainty: Uncertainty, config: str) -> None:
        self.result = result
        self.uncertainty = uncertainty
        self.config = config
        self._edges: dict[tuple[Target, str], list[Edge]] = {}
        self._unseen: dict[tuple[Target, str], Entries] = {}
        """For each link property, the unknown flags from the targets that missing code may make."""
        self._entries: dict[tuple[Target, str], list[str]] = {}
        self._passed_on: dict[str, dict[Target, Entries]] = {}

    def continued(self, uncertainty: Uncertainty) -> Usage:
        """A copy that starts with what this one has worked out."""
        copy = Usage(self.result, uncertainty, self.config)
        copy._edges, copy._entries, copy._passed_on = self._edges.copy(), self._entries.copy(), self._passed_on.copy()
        copy._unseen = self._unseen.copy()
        return copy

    def edges(self, target: Target, name: str = "LINK_LIBRARIES") -> list[Edge]:
        """The targets that a link property names."""
        if (target, name) not in self._edges:
            result, edges = self.result, []
            unseen: Entries = {}
            context = Context(result, self.uncertainty, target.site.directory, self.config, "CUDA", target)
            for item in context.items(target.properties.get(name, [])):
                forms = self.uncertainty.alternatives(item) if is_guarded(item) else [(ALWAYS, item)]
                for guard, form in forms or ():
                    edges += [(linked, guard) for linked in result.targets_named(form)]
                    if flags := unseen_flags(result, form, guard | target.site.guard):
                        self._inherit(unseen, {flags: ALWAYS}, guard)
            self._edges[target, name], self._unseen[target, name] = edges, unseen
        return self._edges[target, name]

    def _unseen_options(self, target: Target, link_property: str) -> Entries:
        self.edges(target, link_property)
        return self._unseen[target, link_property]

    def parts(self, target: Target) -> list[Target]:
        """The targets whose code it certainly links, directly."""
        names = re.findall(r"\$<TARGET_OBJECTS:([^<>]+)>", target.get("SOURCES"))
        edges = self.edges(target)
        if not target.compiles:
            edges = edges + self.edges(target, "INTERFACE_LINK_LIBRARIES")
        linked = [other for other, guard in edges if not guard]
        return linked + [other for name in names for other in self.result.targets_named(name)]

    def entries(self, target: Target, name: str) -> list[str]:
        """A property's entries, followed by those that the target inherits."""
        own = target.properties.get(name, [])
        if name not in self._passed_on:
            offered = "INTERFACE_" + name
            anyone = any(offered in t.properties for t in self.result.all_targets)
            may_be_unseen = name == OPTIONS and bool(self.result.missing)
            self._passed_on[name] = self._close(offered) if anyone or may_be_unseen else {}
        closure = self._passed_on[name]
        if not closure:
            return own
        if (target, name) in self._entries:
            return self._entries[target, name]
        inherited: Entries = {}
        for other, guard in self.edges(target):
            self._inherit(inherited, closure[other], guard | (other.site.guard - target.site.guard))
        if name == OPTIONS:
            self._inherit(inherited, self._unseen_options(target, "LINK_LIBRARIES"), ALWAYS)
        guarded = self.uncertainty.guarded
        entries = self._entries[target, name] = [
            *own,
            *(guarded(entry, guard) if guard else entry for entry, guard in inherited.items()),
        ]
        return entries

    def _inherit(self, into: Entries, entries: Entries, guard: Guard) -> None:
        # An equal key keeps the first string, and with it the first place where the entry was written.
        for entry, own in entries.items():
            new, known = own | guard if guard else own, into.get(entry)
            if known is None or new < known:
                into[entry] = new
            elif not known <= new:  # it comes by two uncertain ways, and only what they share is sure to be needed
                into[entry] = (known & new) | {self.uncertainty.condition(entry)}

    def _close(self, name: str) -> dict[Target, Entries]:
        """What each target passes on, from itself and its public links. Links may form cycles."""
        order = self._dependencies_first()
        closure = {target: dict.fromkeys(target.properties.get(name, ()), ALWAYS) for target in order}
        if name == "INTERFACE_" + OPTIONS:
            for target in order:
                closure[target] |= self._unseen_options(target, "INTERFACE_LINK_LIBRARIES")
        position = {target: at for at, target in enumerate(order)}
        links = [(target, *edge) for target in order for edge in self.edges(target, "INTERFACE_LINK_LIBRARIES")]
        has_cycle = any(position[other] > position[target] for target, other, _ in links)
        for _ in range(limits.LINK_CYCLE_PASSES):
            size = sum(map(len, closure.values()))
            for target, other, guard in links:
                if other is not target:
                    self._inherit(closure[target], closure[other], guard)
            if not has_cycle or size == sum(map(len, closure.values())):
                return closure
        for target, _, _ in links:  # the passes ran out, so more may be on its way
            closure[target][ANY_FLAGS] = ALWAYS
        return closure

    def _dependencies_first(self) -> list[Target]:
        order: list[Target] = []
        seen: set[Target] = set()
        stack = [(target, False) for target in self.result.all_targets][::-1]
        while stack:
            target, finished = stack.pop()
            if finished:
                order.append(target)
            elif target not in seen:
                seen.add(target)
                stack.append((target, True))
                stack += [(other, False) for other, _ in self.edges(target, "INTERFACE_LINK_LIBRARIES")]
        return order
