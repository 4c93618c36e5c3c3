"""Lets what a build tree records win over the prediction."""

from culens.model.compile import last_changed
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.buildtree.tree import CMakeTree
from culens.systems.cmake.channels import Kind
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluation import Evaluation
from culens.toolchain.command_line import CommandLine, Flag, with_environment_flags


def corrected(
    snapshot: Snapshot, tree: CMakeTree, evaluation: Evaluation, config: str, predicted: list[CMakeCompile]
) -> list[CMakeCompile]:
    """Replaces predicted flags by recorded ones, unless the text has changed since. Origins carry over."""
    if last_changed(evaluation.sources, snapshot.files) > tree.generated_at:
        return predicted
    recorded = [compile for compile in tree.records(snapshot).compiles if compile.config.upper() == config.upper()]
    if not recorded:
        return predicted
    by_source: dict[tuple[str, str], CMakeCompile] = {}
    for compile in predicted:
        for source in compile.sources:
            by_source[source, compile.target] = compile
            if compile.kind is Kind.FINDCUDA:  # its objects need not lie in the folder of the target that links them
                by_source[source, ""] = compile
    groups: dict[tuple[CommandLine, str, CMakeCompile | None], list[str]] = {}
    for record in recorded:
        source = record.sources[0]
        prediction = by_source.get((source, record.target)) or by_source.get((source, ""))
        groups.setdefault((record.line, record.target, prediction), []).append(source)
    compiles = [compile for compile in predicted if compile.kind is Kind.CUSTOM]
    # The records do not show that a launcher script hands a C++ source to nvcc.
    unrecorded = {source for source, _ in by_source} - {record.sources[0] for record in recorded}
    wrapped = [compile.only_for(unrecorded) for compile in predicted if compile.kind is Kind.WRAPPED]
    compiles += [compile for compile in wrapped if compile.sources]
    for (line, target, prediction), sources in groups.items():
        base = prediction or _unpredicted(evaluation, config, target, line)
        line = _with_origins(snapshot.files, line, prediction)
        compiles.append(base.replace(sources=tuple(sources), target=base.target or target, line=line, recorded=True))
    return compiles


def _unpredicted(evaluation: Evaluation, config: str, target: str, line: CommandLine) -> CMakeCompile:
    owner = next(iter(evaluation.targets_named(target)), None)
    site = owner.site if owner else evaluation.nowhere
    return CMakeCompile(
        sources=(),
        target=owner.name if owner else target,
        line=line,
        variant=evaluation.variant,
        config=config,
        build_type=config,
        project=evaluation.top_file,
        folder=site.directory.source_dir,
        kind=Kind.NATIVE if owner else Kind.UNEXPLAINED,
        evaluation=evaluation,
        site=site,
        owner=owner,
    )


def _with_origins(files: Files, recorded: CommandLine, prediction: CMakeCompile | None) -> CommandLine:
    predicted: dict[str, list[Flag]] = {}
    for flag in prediction.line.flags if prediction else ():
        predicted.setdefault(flag.text, []).append(flag)
    flags = [
        predicted[flag.text].pop(0)._replace(guard=flag.guard, opaque=False) if predicted.get(flag.text) else flag
        for flag in recorded.flags
    ]
    meaning = recorded.meaning
    if meaning.compiler == "nvcc":
        flags = with_environment_flags(flags, files)
    broken = any(flag.via.startswith("CMAKE_CUDA_FLAGS") and ";" in flag.text for flag in flags)
    return CommandLine(flags, meaning.compiler, meaning.toolkit, broken)
