"""Whether a linked name that no known target has may be a target of the project's missing code.

Such a target may pass on any flags. The name is all there is to go by: a library of the system, or one that is named
after a dependency, is taken to add no debug flags, as imported targets are.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from culens.model.heuristics import is_vendored, may_know_cuda
from culens.systems.cmake.evaluation import Evaluation, MissingCode
from culens.systems.cmake.uncertain import negation
from culens.text.pattern import lazy
from culens.toolchain.command_line import Guard

_TARGET_NAME = lazy(r"[A-Za-z_][A-Za-z0-9_.+-]*(?:::[A-Za-z0-9_.+-]+)*")
_LIBRARY_FILE = lazy(r".*\.(?:a|so|lib|dylib|o|obj)(?:\.[0-9]+)*")
_USUAL_LIBRARY = lazy(
    r"""(?: c | m | z | dl | rt | util | pthreads? | atomic | numa | uuid | gcc | gcov | gfortran | (?:std)?c\+\+\w*
          | [gi]?omp5? | [atl]san | ubsan | ssl | crypto | bz2 | lzma | lz4 | zstd | ibverbs | rdmacm | general
          | e?gl[ux]? | opengl32 | openblas | fftw3\w? | ws2_32 | winmm | shlwapi | dbghelp | psapi | (?:user|kernel)32
          | cu(?:da|dart|dadevrt|blas|blaslt|fftw?|rand|solver|sparse|sparselt|tensor|pti|file|libos) | npp[a-z]*
          | nv(?:rtc|toolsext|tx3?|ml|idia-ml|jitlink|jpeg|cuvid|infer|onnxparser|parsers|shmem) | gmock | absl | c10
        )(?:_static\w*|_device|_host|_plugin|_main|_s)?""",
    re.X,
)
_HOLDS_FLAGS = lazy(
    r"(?i:(?<![a-z])(?<!program_)(?:(?:c|cxx|cuda|nvcc)?flags|options|opts|settings|warnings|debug|lineinfo|profiling))"
    r"|[a-z](?:Flags|Options|Settings|Warnings)"
)
_SAYS_NOTHING = lazy(r"(?i)ext|libs?|src|cmake|build|contrib|modules|common|cuda")


def unseen_flags(evaluation: Evaluation, library: str, guard: Guard) -> str:
    """The unknown that stands for the flags of a library that is linked under `guard`; empty if it has none."""
    if not evaluation.missing or any(target.kind != "FOREIGN" for target in evaluation.targets_named(library)):
        return ""
    name = evaluation.aliases.get(library, library)
    candidates = [missing for missing in evaluation.missing if not missing.guard & negation(guard)]
    if not candidates or not _TARGET_NAME.fullmatch(name) or _LIBRARY_FILE.fullmatch(name):
        return ""
    holds_flags = _HOLDS_FLAGS.search(name) is not None
    if namesake := missing_namesake(candidates, name):
        return namesake.flags if holds_flags else ""
    if _is_from_outside(evaluation, name) and ("::" in name or not holds_flags):
        return ""
    maker = evaluation.named_to_unknown_commands.get(name)
    return next((missing for missing in candidates if missing.cause == maker), candidates[0]).flags


def missing_namesake(candidates: Sequence[MissingCode], name: str) -> MissingCode | None:
    """The missing code that a target or a command is named after. A folder such as third_party names nothing."""
    for missing in candidates:
        telling = [own for own in missing.names if not (_SAYS_NOTHING.fullmatch(own) or is_vendored(own + "/"))]
        if any(is_named_after(name, own) for own in telling):
            return missing
    return None


def _is_from_outside(evaluation: Evaluation, library: str) -> bool:
    """Whether the system has it, or a package, or a command that comes from a package."""
    if library in evaluation.named_to_unknown_commands and evaluation.named_to_unknown_commands[library] is None:
        return True
    first = library.partition("::")[0].lower()
    if _USUAL_LIBRARY.fullmatch(first) or not may_know_cuda(re.split(r"[_.]", first)[0]):
        return True
    packages = {*evaluation.packages, *evaluation.outside_packages} - {"CUDA", "CUDAToolkit"}
    return any(is_named_after(library, package) for package in packages)


@lru_cache(maxsize=4096)
def is_named_after(name: str, dependency: str) -> bool:
    """As `fmt::fmt-header-only` is after fmt, `dmlc` after dmlc-core, and `png_static` after libpng."""
    words, own = _words(name), _words(dependency)
    if not words or not own:
        return False
    whole, own_whole = "".join(words), "".join(own)
    return own_whole in words or whole in own or (len(own_whole) > 2 and whole.startswith(own_whole))


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", name.lower().removeprefix("lib") or name.lower())
