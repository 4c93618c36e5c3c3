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
    """What gcc does when it is given the option. `fails_on_host` tells its spellings apart."""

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
    choices: tuple[str, ...] = ()
    """The only values that it takes; empty if they are not limited, or differ between platforms."""
    is_number: bool = False
    is_list: bool = False
    """It takes several of its choices or numbers, with commas between them."""

    @property
    def name(self) -> str:
        return self.spellings.partition(" ")[0]


_TRUTH = ("true", "false")


def _plain(rows: str, like: Option) -> list[Option]:
    """Options that only have to be parsed: 'long:short', or one word where the two are the same."""
    pairs = [row.partition(":") for row in rows.split()]
    return [like._replace(spellings=f"-{short or long} --{long}") for long, _, short in pairs]


_SWITCH, _VALUED = Option(""), Option("", takes_value=True)
_NUMERIC, _BOOLEAN = _VALUED._replace(is_number=True), _VALUED._replace(choices=_TRUTH)


def _refused(like: Option) -> Option:
    return like._replace(on_host=OnHost.REFUSED)


def _accepted(like: Option) -> Option:
    return like._replace(on_host=OnHost.ACCEPTED)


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
        choices=("on",),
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
        on_host=OnHost.ACCEPTED,
        is_number=True,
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
        choices=_TRUTH,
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
        is_number=True,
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
    Option("-std --std", True, on_host=OnHost.ACCEPTED, choices=("c++03", "c++11", "c++14", "c++17", "c++20")),
    Option("-x --x", True, on_host=OnHost.ACCEPTED, choices=("c", "c++", "cu")),
    Option(
        "-Werror --Werror",
        takes_value=True,
        on_host=OnHost.ACCEPTED,
        choices=(
            "all-warnings",
            "cross-execution-space-call",
            "default-stream-launch",
            "deprecated-declarations",
            "ext-lambda-captures-this",
            "missing-launch-bounds",
            "reorder",
        ),
        is_list=True,
    ),
    Option("-default-stream --default-stream", True, on_host=OnHost.REFUSED, choices=("legacy", "null", "per-thread")),
    Option("-Ofc --Ofast-compile", True, on_host=OnHost.REFUSED, choices=("0", "min", "mid", "max")),
    Option("-cudadevrt --cudadevrt", True, on_host=OnHost.REFUSED, choices=("none", "static")),
    Option("-opt-info --optimization-info", True, choices=("inline",), is_list=True),
    Option("-hls --host-linker-script", True, choices=("use-lcs", "gen-lcs")),
    Option("-diag-suppress --diag-suppress", True, on_host=OnHost.REFUSED, is_number=True, is_list=True),
    *_plain("diag-error diag-warn", _NUMERIC._replace(is_list=True)),
    *_plain("ftz fmad prec-div prec-sqrt static-global-template-stub brief-diagnostics:brief-diag", _refused(_BOOLEAN)),
    *_plain("device-entity-has-hidden-visibility device-stack-protector", _BOOLEAN),
    *_plain("threads:t split-compile split-compile-extended jump-table-density:jtd", _refused(_NUMERIC)),
    *_plain("ftemplate-backtrace-limit ftemplate-depth", _NUMERIC),
    *_plain(
        """system-include:isystem pre-include:include output-file:o library:l define-macro:D undefine-macro:U
        include-path:I library-path:L""",
        _accepted(_VALUED),
    ),
    *_plain(
        """gpu-code:code compiler-bindir:ccbin cudafe-options:Xcudafe fatbin-options:Xfatbin cicc-options:Xcicc
        archive-options:Xarchive archiver-binary:arbin cudart compress-mode keep-dir run-args fdevice-time-trace""",
        _refused(_VALUED),
    ),
    *_plain(
        """output-directory:odir libdevice-directory:ldir target-directory:target-dir machine:m time
        dependency-output:MF dependency-target-name:MT entries:e frandom-seed options-file:optf sanitize
        input-drive-prefix:idp dependency-drive-prefix:ddp drive-prefix:dp""",
        _VALUED,
    ),
    *_plain(
        """disable-warnings:w verbose:v shared profile:pg save-temps m64 Wreorder Wno-deprecated-declarations
        Wno-deprecated-gpu-targets""",
        _accepted(_SWITCH),
    ),
    *_plain(
        """expt-relaxed-constexpr extended-lambda expt-extended-lambda resource-usage:res-usage keep restrict
        extra-device-vectorization cuda cubin fatbin ptx run allow-unsupported-compiler force-cl-env-setup gen-opt-lto
        no-host-device-initializer-list:nohdinitlist no-host-device-move-forward:nohdmoveforward
        forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts dont-use-profile:noprof
        fdevice-syntax-only clean-targets:clean no-device-link:nodlink keep-device-functions Wdefault-stream-launch
        Wmissing-launch-bounds Wext-lambda-captures-this no-compress compile-as-tools-patch:astoolspatch
        list-gpu-code:code-ls list-gpu-arch:arch-ls no-display-error-number:no-err-no
        augment-host-linker-script:aug-hls relocatable-ptx:reloc-ptx jobserver""",
        _refused(_SWITCH),
    ),
    *_plain(
        """optix-ir ltoir preprocess:E generate-dependencies:M generate-nonsystem-dependencies:MM
        generate-dependencies-with-compile:MD generate-nonsystem-dependencies-with-compile:MMD
        generate-dependency-targets:MP compile:c device-c:dc device-w:dw device-link:dlink link lib lto
        objdir-as-tempdir:objtemp use-local-env no-exceptions:noeh dryrun extensible-whole-program:ewp
        display-error-number:err-no relocatable-link:r help:h version:V""",
        _SWITCH,
    ),
    # nvcc's help leaves these out, or their values.
    *_plain("nvasm-options:Xnvasm nvdisasm-options:Xnvdisasm cuda-api-version nvvm-version use-cubin", _VALUED),
    *_plain("no-libdevice export-dir:dir okey:ok qpp-config", _VALUED),
    *_plain(
        """aggressive-inline dD fassociative-math global_var host-relocatable-link:host-r no-device-inline:nodinline
        no-lineinfo-inlined-at:no-lineinfo-ia no-shadow-functions nvasm-loopback relaxed-constexpr
        restrict-in-struct""",
        _SWITCH,
    ),
    *(
        _VALUED._replace(spellings=f"--{name}")
        for name in """all-prefix cicc-prefix cpp-prefix cudafe-prefix nvlink-prefix ptxas-prefix cl-version
        device-compilation extern-mode intern-mode tool-name version-ident""".split()  # noqa: SIM905
    ),
    *map(Option, ("--no-align-double", "--legacy-launch-seq", "--tdump")),
    # Only CUDA 12 has the first two, and only Windows the last.
    *_plain("dump-builtins uumn forward-slash-prefix-opts", _SWITCH),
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
VALUE_MAY_BE_LEFT_OUT = frozenset(spelling for spelling, name in WITH_VALUE.items() if name in ("-Ofc", "-hls"))
NAMES = WITH_VALUE | SWITCHES

DEVICE_DEBUG = frozenset(spellings(Effect.DEVICE_DEBUG))
LINE_INFO = frozenset(spellings(Effect.LINE_INFO))
DEBUG_OR_LINES = DEVICE_DEBUG | LINE_INFO
DEVICE_FLAGS = DEBUG_OR_LINES.union(spellings(Effect.SOURCE_IN_PTX))
"""The debug and profiling flags that only the device compiler understands."""
FAIL_ON_HOST = frozenset(flag for flag in DEVICE_FLAGS if not flag.startswith("-l"))
"""gcc takes the others for a library."""
_READ_BY_GCC = ("-d", "-e", "-l", "-u", "-Xfatbin")
"""gcc takes whatever starts like this for an option of its own, with a value attached."""
CLANG_LINE_INFO = frozenset(spellings(Effect.LINE_INFO, tool="clang"))
CLANG_DEVICE_DEBUG = frozenset(spellings(Effect.DEVICE_DEBUG, tool="clang"))


def fails_on_host(spelling: str) -> bool:
    """Whether gcc is known to stop at this spelling of one of nvcc's options."""
    option = BY_SPELLING.get(spelling)
    if option is None or spelling.startswith(_READ_BY_GCC):
        return False
    return option.on_host is OnHost.REFUSED or spelling in FAIL_ON_HOST
