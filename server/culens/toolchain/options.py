"""The one table of compiler options. Whatever else is known about an option by name is derived from it."""

from enum import Enum, StrEnum, auto
from functools import cache
from typing import NamedTuple


class Stage(StrEnum):
    """Who acts on an option, in words for a hover."""

    NVCC = "nvcc"
    DEVICE_COMPILER = "the device compiler (cicc and ptxas)"
    DEVICE_COMPILER_AND_LINKER = "the device compiler and nvlink"
    PTXAS = "ptxas"
    NVLINK = "nvlink"
    HOST_COMPILER = "the host compiler"
    HOST_LINKER = "the host linker"


class Effect(Enum):
    """What an option does, as far as debugging and profiling are concerned."""

    NONE = auto()
    DEVICE_DEBUG = auto()
    LINE_INFO = auto()
    SOURCE_IN_PTX = auto()
    KEEPS_OPTIMISATION = auto()
    SUPPRESSES_DEBUG_INFO = auto()
    WARNINGS_AS_ERRORS = auto()
    PASSES_ON = auto()
    """Its value is a list of options for its stage."""
    REMOVED = auto()


class OnHost(Enum):
    """What gcc does when it is given the option."""

    NOT_KNOWN = auto()
    ACCEPTED = auto()
    REFUSED = auto()


class Option(NamedTuple):
    spellings: str
    """Separated by spaces. The first is its name, and the second the long form that fixes write."""
    takes_value: bool = False
    stage: Stage = Stage.NVCC
    effect: Effect = Effect.NONE
    description: str = ""
    """An option with a description gets a hover."""
    on_host: OnHost = OnHost.NOT_KNOWN
    tool: str = "nvcc"
    """Whose option it is: nvcc, clang or ptxas."""
    replacement: str = ""
    """Today's form of a removed option, if there is one."""
    mistaken_for: str = ""
    """A wrong spelling that is common, and more than one letter away."""

    @property
    def name(self) -> str:
        return self.spellings.partition(" ")[0]


def _plain(rows: str, takes_value: bool, on_host: OnHost = OnHost.NOT_KNOWN) -> list[Option]:
    """Options that only have to be parsed: 'long:short', or one word where the two are the same."""
    pairs = [row.partition(":") for row in rows.split()]
    return [Option(f"-{short or long} --{long}", takes_value, on_host=on_host) for long, _, short in pairs]


OPTIONS = (
    Option(
        "-G --device-debug",
        stage=Stage.DEVICE_COMPILER,
        effect=Effect.DEVICE_DEBUG,
        description=(
            "Full device debug info. Turns device optimisation off, whatever -O says, "
            "so kernels run several times slower."
        ),
    ),
    Option(
        "-lineinfo --generate-line-info",
        stage=Stage.DEVICE_COMPILER,
        effect=Effect.LINE_INFO,
        description="Maps device code to source lines, for profilers and breakpoints. Changes no instruction.",
        on_host=OnHost.ACCEPTED,  # as the library "ineinfo"
        mistaken_for="--gen-line-info",
    ),
    Option(
        "-src-in-ptx --source-in-ptx",
        stage=Stage.DEVICE_COMPILER,
        effect=Effect.SOURCE_IN_PTX,
        description="Copies source lines into the PTX. Needs -lineinfo or -G.",
    ),
    Option(
        "-dopt --dopt",
        takes_value=True,
        stage=Stage.DEVICE_COMPILER,
        effect=Effect.KEEPS_OPTIMISATION,
        description="Keeps device optimisation on beside -G, which then equals -lineinfo.",
        on_host=OnHost.REFUSED,
    ),
    Option(
        "-g --debug",
        stage=Stage.HOST_COMPILER,
        description="Debug info for host code. Kernels get none from it.",
        on_host=OnHost.ACCEPTED,
    ),
    Option(
        "-O --optimize",
        takes_value=True,
        stage=Stage.HOST_COMPILER,
        description="The optimisation level of host code. Device code is optimised in any case, unless -G is given.",
    ),
    Option(
        "-Xptxas --ptxas-options",
        takes_value=True,
        stage=Stage.PTXAS,
        effect=Effect.PASSES_ON,
        description="Passes the next options to ptxas, which turns PTX into machine code.",
        on_host=OnHost.REFUSED,
    ),
    Option(
        "-Xcompiler --compiler-options",
        takes_value=True,
        stage=Stage.HOST_COMPILER,
        effect=Effect.PASSES_ON,
        description="Passes the next options to the host compiler.",
        on_host=OnHost.REFUSED,
    ),
    Option(
        "-Xnvlink --nvlink-options",
        takes_value=True,
        stage=Stage.NVLINK,
        effect=Effect.PASSES_ON,
        on_host=OnHost.REFUSED,
    ),
    Option("-Xlinker --linker-options", takes_value=True, stage=Stage.HOST_LINKER, effect=Effect.PASSES_ON),
    Option(
        "-dlto --dlink-time-opt",
        stage=Stage.NVLINK,
        description="Device link-time optimisation. Does not go with -G, unless -dopt=on is given.",
    ),
    Option(
        "-rdc --relocatable-device-code",
        takes_value=True,
        stage=Stage.DEVICE_COMPILER_AND_LINKER,
        description="Relocatable device code. Each kernel keeps the debug info of its own object.",
        on_host=OnHost.REFUSED,
    ),
    Option(
        "-use_fast_math --use_fast_math",
        stage=Stage.DEVICE_COMPILER,
        description="Faster, less exact device arithmetic. Line info is kept.",
        on_host=OnHost.REFUSED,
    ),
    Option(
        "-maxrregcount --maxrregcount",
        takes_value=True,
        stage=Stage.PTXAS,
        description="Caps the registers of each thread.",
        on_host=OnHost.REFUSED,
    ),
    Option(
        "-gencode --generate-code",
        takes_value=True,
        stage=Stage.DEVICE_COMPILER,
        description="Builds for one more architecture. Each gets the same debug info.",
        on_host=OnHost.REFUSED,
    ),
    Option(
        "-arch --gpu-architecture",
        takes_value=True,
        stage=Stage.DEVICE_COMPILER,
        description="The architecture to build for.",
        on_host=OnHost.REFUSED,
    ),
    Option("-G0 -G1 -G2 -G3", effect=Effect.REMOVED, replacement="-G"),
    Option("-deviceemu --device-emulation", effect=Effect.REMOVED),
    Option("-g --device-debug", tool="ptxas", effect=Effect.DEVICE_DEBUG),
    Option("-lineinfo --generate-line-info", tool="ptxas", effect=Effect.LINE_INFO),
    Option("-suppress-debug-info --suppress-debug-info", tool="ptxas", effect=Effect.SUPPRESSES_DEBUG_INFO),
    Option("-Werror --warning-as-error", tool="ptxas", effect=Effect.WARNINGS_AS_ERRORS),
    Option("--cuda-noopt-device-debug", tool="clang", effect=Effect.DEVICE_DEBUG),
    Option("-gline-tables-only -gline-directives-only", tool="clang", effect=Effect.LINE_INFO),
    *_plain("std Werror system-include:isystem pre-include:include x", takes_value=True, on_host=OnHost.ACCEPTED),
    *_plain("disable-warnings:w verbose:v shared", takes_value=False, on_host=OnHost.ACCEPTED),
    *_plain(
        """gpu-code:code compiler-bindir:ccbin cudafe-options:Xcudafe fatbin-options:Xfatbin ftz fmad prec-div prec-sqrt
        default-stream diag-suppress""",
        takes_value=True,
        on_host=OnHost.REFUSED,
    ),
    *_plain(
        """expt-relaxed-constexpr extended-lambda expt-extended-lambda resource-usage:res-usage keep restrict
        extra-device-vectorization""",
        takes_value=False,
        on_host=OnHost.REFUSED,
    ),
    *_plain(
        """output-file:o library:l define-macro:D undefine-macro:U include-path:I library-path:L output-directory:odir
        archiver-binary:arbin cudart cudadevrt libdevice-directory:ldir target-directory:target-dir
        optimization-info:opt-info Ofast-compile:Ofc ftemplate-backtrace-limit ftemplate-depth machine:m
        archive-options:Xarchive cicc-options:Xcicc static-global-template-stub device-entity-has-hidden-visibility
        threads:t split-compile split-compile-extended fdevice-time-trace keep-dir time run-args dependency-output:MF
        dependency-target-name:MT entries:e diag-error diag-warn host-linker-script:hls brief-diagnostics:brief-diag
        jump-table-density:jtd device-stack-protector compress-mode frandom-seed options-file:optf""",
        takes_value=True,
    ),
    *_plain(
        """cuda cubin fatbin ptx optix-ir ltoir preprocess:E generate-dependencies:M generate-nonsystem-dependencies:MM
        generate-dependencies-with-compile:MD generate-nonsystem-dependencies-with-compile:MMD compile:c device-c:dc
        device-w:dw device-link:dlink link lib run lto forward-unknown-to-host-compiler forward-unknown-opts
        allow-unsupported-compiler version:V""",
        takes_value=False,
    ),
)


@cache
def spellings(*effects: Effect, tool: str = "nvcc") -> tuple[str, ...]:
    """Every way to ask a tool for one of these effects, the usual one first."""
    options = [option for option in OPTIONS if option.effect in effects and option.tool == tool]
    return tuple(spelling for option in options for spelling in option.spellings.split())


_OF_NVCC = {spelling: option for option in OPTIONS if option.tool == "nvcc" for spelling in option.spellings.split()}

BY_SPELLING = {spelling: option for spelling, option in _OF_NVCC.items() if option.effect is not Effect.REMOVED}
"""The options that nvcc has today."""
REMOVED = {spelling: option for spelling, option in _OF_NVCC.items() if option.effect is Effect.REMOVED}
WITH_VALUE = {spelling: option.name for spelling, option in BY_SPELLING.items() if option.takes_value}
SWITCHES = {spelling: option.name for spelling, option in BY_SPELLING.items() if not option.takes_value}
NAMES = WITH_VALUE | SWITCHES

DEVICE_DEBUG = frozenset(spellings(Effect.DEVICE_DEBUG))
LINE_INFO = frozenset(spellings(Effect.LINE_INFO))
DEBUG_OR_LINES = DEVICE_DEBUG | LINE_INFO
DEVICE_FLAGS = DEBUG_OR_LINES.union(spellings(Effect.SOURCE_IN_PTX))
"""The debug and profiling flags that only the device compiler understands."""
FAIL_ON_HOST = frozenset(flag for flag in DEVICE_FLAGS if not flag.startswith("-l"))
"""gcc takes the others for a library."""
CLANG_LINE_INFO = frozenset(spellings(Effect.LINE_INFO, tool="clang"))
CLANG_DEVICE_DEBUG = frozenset(spellings(Effect.DEVICE_DEBUG, tool="clang"))
