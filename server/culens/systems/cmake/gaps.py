"""What could not be followed in a CMake project, and the sources that this leaves without a verdict."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from culens import limits
from culens.discovery.ownership import is_left_to_its_vendor
from culens.model.compile import is_optimised
from culens.model.gap import Gap, Hides
from culens.model.variant import Origin, as_arguments
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake import variants
from culens.systems.cmake.builds import build, request
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluation import GENERATED_CODE, Evaluation, Reach, Unfollowed
from culens.systems.cmake.file_names import LISTS_NAME
from culens.systems.cmake.presets import presets
from culens.systems.cmake.roots import lists_in, roots, vendored_roots
from culens.systems.cmake.sources import UNKNOWN
from culens.systems.cmake.switches import branches_with_cuda
from culens.systems.cmake.syntax import parse
from culens.systems.cmake.uncertain import Cause, readable
from culens.text.paths import is_under
from culens.text.source import Span
from culens.text.spelling import counted, listing
from culens.toolchain.meaning import Device
from culens.toolchain.options import DEVICE_FLAGS
from culens.toolchain.words import bears_on_state

_CONFIGURE = "Configure once: a build tree tells."


@query
def of_project(snapshot: Snapshot, root: str) -> tuple[Gap, ...]:
    first, found = variants.first_build(snapshot, root), variants.all_builds(snapshot, root)
    gaps = [gap for evaluation in found.evaluations for gap in _bugs(evaluation)]
    if found.left_out and (top := lists_in(snapshot, root)):
        gaps.append(Gap(top.line_span(0), " ".join(found.left_out), Hides.FINDINGS))
    if variants.uses_cuda(first) or (not first.complete and not roots(snapshot)[root]):
        gaps += presets(snapshot, root).gaps
        gaps += _of_builds(snapshot, root)
    elif "Kokkos" in first.evaluation.packages and not request(snapshot, root).trees:
        gaps += _of_an_installed_kokkos(first)
    return tuple(gaps)


def _of_an_installed_kokkos(first: CMakeBuild) -> Iterator[Gap]:
    """It brings its own launcher, which sends the C++ sources of its users to nvcc."""
    users = [target for target in first.sources if "Kokkos::" in target.get("LINK_LIBRARIES")]
    if sources := tuple(path for target in users for path in first.sources[target].get("CXX", ())):
        message = f"If Kokkos was built for CUDA, nvcc compiles {_named(sources)}, with flags from Kokkos. {_CONFIGURE}"
        yield Gap(users[0].site.outermost.name_span, message, sources=sources)


def of_vendored_projects(snapshot: Snapshot) -> Iterator[Gap]:
    """Worth a hint only if they are all the CUDA that there is: then they are most likely the user's own."""
    folders = vendored_roots(snapshot)
    has_others = bool(folders) and any(variants.first_build(snapshot, root).compiles for root in roots(snapshot))
    for folder in folders:
        path = os.path.join(folder, LISTS_NAME)
        if has_others:
            message = "Vendored projects that no project here adds are left alone, unless 'vendored' is set."
            yield Gap(Span.of_file(path), message, sources=(path,), is_ordinary=True)
        else:
            message = (
                f"The CUDA project in {snapshot.name(folder)} is not judged, since that looks like a vendored folder. "
                "If it is your own, check that folder itself, or set 'vendored' to true."
            )
            yield Gap(_own_place_above(snapshot, folder), message, sources=(path,))


def _own_place_above(snapshot: Snapshot, folder: str) -> Span:
    """Findings in vendored files are not shown."""
    for above in snapshot.files.ancestors(folder):
        if not is_left_to_its_vendor(snapshot, os.path.join(above, LISTS_NAME)):
            root = next((root for root in roots(snapshot) if is_under(above, root)), above)
            source = lists_in(snapshot, root)
            return source.line_span(0) if source else Span.of_file(above)
    return Span.of_file(folder)


def _bugs(evaluation: Evaluation) -> Iterator[Gap]:
    for span, error in evaluation.bugs.items():
        yield Gap(span, f"culens failed on this command ({error!r}), so the project's flags are not judged.", bug=error)


def _tree_builds(snapshot: Snapshot, root: str) -> list[CMakeBuild]:
    return [build(snapshot, root, tree, config) for tree in request(snapshot, root).trees for config in tree.configs]


def _of_builds(snapshot: Snapshot, root: str) -> Iterator[Gap]:
    in_trees, asked = _tree_builds(snapshot, root), request(snapshot, root)
    recorded = [own for own in in_trees if own.is_recorded]
    # Unless the user asks about something else, a source that a build tree records has been judged.
    is_settled = bool(recorded) and not asked.overrides_trees
    if asked.config:
        is_settled &= any(own.config.upper() == asked.config.upper() for own in recorded)
    predicted = [own for own in (*variants.shown_builds(snapshot, root), *in_trees) if not own.is_recorded]
    # Of several gaps at one place the first speaks, and line info matters most in optimised builds.
    for own in sorted(dict.fromkeys(predicted), key=lambda own: not is_optimised(own.config)):
        if own.variant.origin is Origin.BUILD_TREE or not is_settled:
            yield from _of_build(snapshot, root, own)
    for own in in_trees:
        yield from _of_hidden_builds(snapshot, own)
    for own in variants.shown_builds(snapshot, root):
        yield from _of_generated_debug_flags(own)
    for evaluation in variants.all_builds(snapshot, root).evaluations:
        if evaluation.variant.asked_for and (evaluation.variant.origin is Origin.BUILD_TREE or not is_settled):
            yield from (Gap(span, gap.message, Hides.FINDINGS) for span, gap in evaluation.gaps.items())


def _of_hidden_builds(snapshot: Snapshot, own: CMakeBuild) -> Iterator[Gap]:
    for site, product in own.evaluation.hidden_builds:
        folder, name = os.path.split(product)
        # A multi-config generator keeps the stamp of an external project in a folder for each configuration.
        places = [product, *(os.path.join(folder, config, name) for config in own.variant.configs)]
        if not any(map(snapshot.files.exists, places)):
            message = "This may compile CUDA with flags that a build tree does not record. Build it: binaries tell."
            yield Gap(site.command.name_span, message, needs_a_build=True)


def _of_generated_debug_flags(own: CMakeBuild) -> Iterator[Gap]:
    """The warning about them has no place to be shown."""
    if GENERATED_CODE not in own.evaluation.sources or not is_optimised(own.config):
        return
    for compile in own.compiles:
        for flag in compile.line.certain_full_debug():
            if flag.span and flag.span.path == GENERATED_CODE:
                message = (
                    f"{flag.text} reaches {compile.target} in {own.config} from CMake code that the project generates, "
                    "which is not checked. Look in its template."
                )
                yield Gap(compile.site.outermost.name_span, message, Hides.FINDINGS)
                return


def _of_build(snapshot: Snapshot, root: str, own: CMakeBuild) -> Iterator[Gap]:
    unknown = [compile for compile in own.compiles if compile.line.intended is Device.UNKNOWN]
    explained: set[CMakeCompile] = set()
    causes = _causes_by_origin(own)
    for span, gap in own.evaluation.gaps.items():
        with_its_flags = set(_with_flags_from(unknown, causes.pop(own.evaluation.origin_of(span), [])))
        concerned = [compile for compile in unknown if compile in with_its_flags or gap.may_change(compile.site)]
        explained.update(concerned)
        message = gap.message + _what_the_rest_does(snapshot, root, own, concerned) + _undeclared_switch(concerned)
        yield Gap(span, message, sources=(*gap.sources, *_sources(concerned)))
    for alike in causes.values():
        concerned = _with_flags_from(unknown, alike)
        if not explained.issuperset(concerned):
            explained.update(concerned)
            first, *others = [cause for cause in alike if _with_flags_from(concerned, [cause])]
            more = f" and {counted(len(others), 'other call')}" if others else ""
            message = f"Some CUDA flags come from here{more}, and {first.reason}. "
            yield Gap(first.span, message + "Configure once: a build tree tells them.", sources=_sources(concerned))
    for compile in unknown:
        if compile not in explained and not own.evaluation.bugs:
            yield _of_compile(own, compile)
    for target, sources in own.sources.items():
        if any(path.endswith(".cu") for path in sources.get(UNKNOWN, ())) and own.complete:
            message = f"The names of some CUDA sources of {target.name} are not known. {_CONFIGURE}"
            yield Gap(target.site.outermost.name_span, message)


def _causes_by_origin(own: CMakeBuild) -> dict[str | Span, list[Cause]]:
    """One for each place, in the order of the text."""
    in_order = sorted(own.causes, key=lambda cause: (cause.span.path, cause.span.start, cause.reason))
    groups: dict[str | Span, list[Cause]] = {}
    for cause in {cause.span: cause for cause in in_order}.values():
        groups.setdefault(own.evaluation.origin_of(cause.span), []).append(cause)
    return groups


def _with_flags_from(compiles: Sequence[CMakeCompile], causes: Sequence[Cause]) -> list[CMakeCompile]:
    return [
        compile
        for compile in compiles
        if any(flag.holds(cause.span) for flag in compile.line.flags if flag.opaque for cause in causes)
    ]


def _undeclared_switch(compiles: Sequence[CMakeCompile]) -> str:
    """Names the switch around a debug flag, if it is the missing code that would declare it."""
    for compile in compiles:
        for flag in compile.line.flags:
            if flag.guard and flag.span and flag.text in DEVICE_FLAGS:
                for name in _tested_around(flag.span):
                    if name in compile.evaluation.named_to_unknown_commands:
                        return f" Whether {flag.text} is given depends on {name}: set it with -D."
    return ""


def _tested_around(word: Span) -> list[str]:
    """The words of the conditions around a flag, and of its own command, which may hold a generator expression."""
    command = parse(word.source).command_at(word.start)
    if command is None:
        return []
    heads = [branch.head for block in command.enclosing() if block.name == "if" for branch in block.branches]
    texts = [head.inner_text for head in heads if head.start < word.start]
    return re.findall(r"\w+", " ".join(texts)) + re.findall(r"\$<BOOL:\$\{(\w+)\}>", command.inner_text)


def _sources(compiles: Sequence[CMakeCompile]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for compile in compiles for path in compile.sources))


def _what_the_rest_does(snapshot: Snapshot, root: str, own: CMakeBuild, compiles: Sequence[CMakeCompile]) -> str:
    """The user often knows that the missing code holds no debug flag, and then has the answer."""
    bare = [compile for compile in compiles if compile.line.meaning.intended is Device.NONE]
    if not bare or own.evaluation.out_of_steps:
        return ""
    text = f" The text that is here gives {_named(_sources(bare))} no line info"
    text += f" in {own.config}" if own.config else ""
    for switched in variants.switched_builds(snapshot, root, own.config):
        with_lines = _sources([compile for compile in switched.compiles if compile.line.intended is Device.LINES])
        if switched.variant.switch and bare[0].sources[0] in with_lines:
            return f"{text}, unless it is configured with {as_arguments([switched.variant.switch])}."
    return text + "."


def _named(sources: Sequence[str]) -> str:
    return listing(map(os.path.basename, sources)) if len(sources) < 3 else counted(len(sources), "source")


def _of_compile(own: CMakeBuild, compile: CMakeCompile) -> Gap:
    """For one whose state hangs on a condition, or on a value whose origin is lost."""
    compiler = compile.line.meaning.compiler
    for flag in compile.line.flags:
        if flag.guard and flag.span and os.path.isabs(flag.span.path) and bears_on_state(flag.text, compiler):
            message = f"Whether {flag.text} is given depends on a condition that is not known here. {_CONFIGURE}"
            return Gap(flag.span, message, sources=compile.sources)
    for span, reason in own.causes:
        if compile.line.is_open and span not in own.evaluation.gaps and len(own.causes) == 1:
            message = f"Some CUDA flags come from here, and {reason}. Configure once: a build tree tells them."
            return Gap(span, message, sources=compile.sources)
    message = f"Some CUDA flags of {compile.target or 'this'} are not known. {_CONFIGURE}"
    return Gap(compile.site.command.name_span, message, sources=compile.sources)


def of_uncompiled_sources(snapshot: Snapshot, root: str, sources: Sequence[str]) -> Iterator[Gap]:
    """A build tree's records, or a text that was followed in full, show that nothing compiles them."""
    if any(own.is_recorded for own in _tree_builds(snapshot, root)) and not request(snapshot, root).overrides_trees:
        return
    first, left = variants.first_build(snapshot, root), dict.fromkeys(sources)
    evaluation = first.evaluation
    for span, gap in evaluation.gaps.items():
        if taken := _take(snapshot, left, gap):
            yield Gap(span, gap.message, sources=taken)
    for gap in (*_unknown_source_lists(first), *_once_each(evaluation.may_compile_more)):
        if left and (taken := _take(snapshot, left, gap)):
            message = f"{_named(taken)} may be compiled here, but {gap.message}. {_CONFIGURE}"
            yield Gap(gap.site.command.name_span, message, sources=taken)
    if left and not any(own.compiles for own in variants.all_builds(snapshot, root).judged):
        yield from _cuda_is_off(evaluation, tuple(left))


def _once_each(gaps: Sequence[Unfollowed]) -> Iterable[Unfollowed]:
    """The first of a directory takes all that the others could."""
    return {(gap.site.directory, gap.reach, gap.sources): gap for gap in reversed(gaps)}.values()


def _unknown_source_lists(first: CMakeBuild) -> Iterator[Unfollowed]:
    for target, sources in first.sources.items():
        if UNKNOWN in sources:
            reach = Reach.DIRECTORY if target.kind == "FOREIGN" else Reach.PROJECT
            yield Unfollowed(f"the sources of {target.name} are not all known", target.site, reach)


def _take(snapshot: Snapshot, left: dict[str, None], gap: Unfollowed) -> tuple[str, ...]:
    """Removes and returns the sources that some code may compile."""
    if gap.sources:
        taken = [path for path in left if any(is_under(path, named) for named in gap.sources)]
    elif gap.reach is Reach.OWN_TARGETS:
        taken = []
    elif gap.reach is Reach.PROJECT:
        taken = list(left)
    else:
        folders = {site.directory.source_dir for site in gap.sites}
        taken = [path for path in left if any(_belongs_to(snapshot, path, folder) for folder in folders)]
    for path in taken:
        del left[path]
    return tuple(taken)


def _belongs_to(snapshot: Snapshot, path: str, top: str) -> bool:
    """Whether a source lies under a folder, and in no subfolder that says itself how it is built."""
    if not is_under(path, top):
        return False
    folders = takewhile(lambda folder: folder != top, snapshot.files.ancestors(os.path.dirname(path)))
    return not any(lists_in(snapshot, folder) for folder in folders)


def _cuda_is_off(evaluation: Evaluation, sources: tuple[str, ...]) -> Iterator[Gap]:
    for skip in branches_with_cuda(evaluation)[:1]:
        head = skip.block.branches[skip.branch].head
        head = skip.block.head if head.name == "else" else head
        condition = " ".join(readable(head.inner_text).split())[: limits.EXCERPT_WIDTH]
        message = (
            f"No CUDA source is compiled, so {_named(sources)} could not be judged. "
            f"CUDA depends on {head.name}({condition}): give what turns it on with -D, or configure once."
        )
        yield Gap(head.name_span, message, sources=sources)
