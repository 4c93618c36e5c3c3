"""Scripts that stand in for the C++ compiler and call nvcc, such as Kokkos's nvcc_wrapper."""

from collections.abc import Iterable, Sequence

from culens.text.pattern import lazy
from culens.toolchain.command_line import Flag

_WRAPPER = lazy(r"(?i)(?:.*[/\\])?nvcc[-_]?wrap(?:per)?(?:\.\w+)?")
_FOR_THE_HOST = lazy(r"-(?:W|f(?!tz|mad|atbin|orward)|m(?!axrregcount)|O\D|g(?!encode).|std=|pedantic|pthread|ansi)")


def is_nvcc_wrapper(program: str) -> bool:
    return _WRAPPER.fullmatch(program) is not None


def names_a_wrapper(text: str) -> bool:
    return any(name in text for name in ("nvcc_wrap", "nvcc-wrap", "nvccwrap"))


def launches_nvcc(programs: Sequence[str], arguments: Iterable[str]) -> bool:
    """Whether what stands before a C++ compile's arguments makes it a CUDA compile."""
    if not any(map(is_nvcc_wrapper, programs)):
        return False
    if any(program.endswith("kokkos_launch_compiler") for program in programs):  # it leaves other targets to gcc
        return "-DKOKKOS_DEPENDENCE" in arguments
    return True


def as_nvcc_flags(flags: Iterable[Flag]) -> list[Flag]:
    """A wrapper keeps gcc's options from nvcc, which has a -Werror and a -O of its own."""
    found = [Flag("-forward-unknown-to-host-compiler")]
    for flag in flags:
        if _FOR_THE_HOST.match(flag.text) and not found[-1].text.startswith("-X"):
            found.append(Flag("-Xcompiler", guard=flag.guard))
        found.append(flag)
    return found
