"""Finds the conditions that tell some compiles from others."""

from collections.abc import Iterator, Sequence
from itertools import product

from culens import limits
from culens.model.compile import Compile
from culens.model.variant import Define
from culens.systems.cmake.conditions import is_true
from culens.systems.cmake.fixes.conditions import (
    ALWAYS,
    IN_DEBUG,
    Condition,
    branches_around,
    combined,
    for_targets,
    in_configs,
    with_switch,
)
from culens.systems.cmake.traces import CMakeTrace
from culens.text.pattern import lazy

_NAME = lazy(r"\w+")


def by_configuration(compiles: Sequence[Compile], others: Sequence[Compile]) -> Condition:
    configs = dict.fromkeys(compile.build_type for compile in compiles)
    left_out = {other.build_type for other in others} - {"", *configs}
    if not left_out or "" in configs:
        return ALWAYS
    return IN_DEBUG.negated() if left_out == {"Debug"} and len(configs) > 1 else in_configs(configs)


def telling_apart(
    compiles: Sequence[Compile], others: Sequence[Compile], switches: Sequence[Define] = ()
) -> Iterator[Condition]:
    """Those that may hold for these compiles and for none of the others, the simplest first.

    `switches` may have a part in it too, although no variant changes them.
    """
    variants, configs = {compile.variant for compile in compiles}, {compile.build_type for compile in compiles}
    targets = dict.fromkeys(compile.target for compile in compiles)
    changed = dict.fromkeys(filter(None, (compile.variant.switch for compile in compiles)))
    by_switch = [with_switch(switch) for switch in dict.fromkeys((*switches, *changed))]
    by_config = by_configuration(compiles, others)
    tells_apart = any(other.target not in targets for other in others) and len(targets) <= limits.NAMES_IN_A_FIX
    by_target = for_targets(targets) if tells_apart else ALWAYS
    for target, switch, config in product((ALWAYS, by_target), (ALWAYS, *by_switch), (ALWAYS, by_config)):
        also_hit = (
            (target is ALWAYS or other.target in targets)
            and (switch is ALWAYS or other.variant in variants)
            and (config is ALWAYS or other.build_type in configs)
            for other in others
        )
        if not any(also_hit):
            yield combined("AND", (switch, config, target))
    if changed:
        yield _for_each_variant(compiles, others)
        yield combined("AND", (_for_each_variant(compiles, others), by_target))


def _for_each_variant(compiles: Sequence[Compile], others: Sequence[Compile]) -> Condition:
    """As in: Debug, or any configuration with this switch."""
    by_switch: dict[Define | None, list[Compile]] = {}
    for compile in compiles:
        if compile.variant.switch or not compile.variant.build_dir:  # a tree may have any switch on
            by_switch.setdefault(compile.variant.switch, []).append(compile)
    plain = by_switch.pop(None, [])
    terms = [by_configuration(plain, others)] if plain else []
    for switch, own in by_switch.items():
        if switch and not {compile.build_type for compile in own} <= {compile.build_type for compile in plain}:
            alike = [other for other in others if other.variant.switch == switch]
            terms.append(combined("AND", (with_switch(switch), by_configuration(own, alike))))
    return combined("OR", terms)


def switches_over(trace: CMakeTrace) -> list[Define]:
    """The options that a flag stands under, with the values that let it through."""
    if not trace.stores:
        return []
    write, evaluation = next((store for store in trace.stores if store.evaluation.variant.switch), trace.stores[0])
    heads = [own.head for block, branch in branches_around(write.site) for own in block.branches[: branch + 1]]
    names = _NAME.findall(" ".join(command.inner_text for command in (*heads, write.site.command)))
    options = [name for name in dict.fromkeys(names) if evaluation.declared.get(name, ("",))[0] == "BOOL"]
    return [(name, "ON" if is_true(evaluation.cache.get(name, "")) else "OFF") for name in options]
