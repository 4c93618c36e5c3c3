"""nvcc's option table, and the parse of a command line by it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


def _table(pairs: str) -> dict[str, str]:
    """Both spellings of each 'long:short' pair, mapped to the short one."""
    table = {}
    for pair in pairs.split():
        long, _, short = pair.partition(":")
        table["--" + long] = table["-" + (short or long)] = "-" + (short or long)
    return table


WITH_VALUE = _table("""
    output-file:o pre-include:include library:l define-macro:D undefine-macro:U include-path:I system-include:isystem
    library-path:L output-directory:odir compiler-bindir:ccbin archiver-binary:arbin cudart cudadevrt
    libdevice-directory:ldir target-directory:target-dir optimization-info:opt-info optimize:O Ofast-compile:Ofc dopt
    ftemplate-backtrace-limit ftemplate-depth x std machine:m compiler-options:Xcompiler linker-options:Xlinker
    archive-options:Xarchive ptxas-options:Xptxas nvlink-options:Xnvlink fatbin-options:Xfatbin cudafe-options:Xcudafe
    cicc-options:Xcicc static-global-template-stub device-entity-has-hidden-visibility threads:t split-compile
    split-compile-extended fdevice-time-trace keep-dir time run-args dependency-output:MF dependency-target-name:MT
    gpu-architecture:arch gpu-code:code generate-code:gencode relocatable-device-code:rdc entries:e maxrregcount ftz
    prec-div prec-sqrt fmad default-stream Werror diag-error diag-suppress diag-warn host-linker-script:hls
    brief-diagnostics:brief-diag jump-table-density:jtd device-stack-protector compress-mode frandom-seed
    options-file:optf
""")
SWITCHES = _table("""
    cuda cubin fatbin ptx optix-ir ltoir preprocess:E generate-dependencies:M generate-nonsystem-dependencies:MM
    generate-dependencies-with-compile:MD generate-nonsystem-dependencies-with-compile:MMD compile:c device-c:dc
    device-w:dw device-link:dlink link lib run debug:g device-debug:G generate-line-info:lineinfo dlink-time-opt:dlto
    lto shared expt-relaxed-constexpr extended-lambda expt-extended-lambda use_fast_math source-in-ptx:src-in-ptx
    forward-unknown-to-host-compiler forward-unknown-opts resource-usage:res-usage keep verbose:v disable-warnings:w
    restrict extra-device-vectorization allow-unsupported-compiler version:V
""")
STAGES = {"-Xptxas": "ptxas", "-Xcompiler": "the host compiler", "-Xnvlink": "nvlink", "-Xlinker": "the host linker"}
REFUSED_BY_HOSTS = frozenset(
    """-arch -code -gencode -rdc -dopt -ccbin -Xptxas -Xcompiler -Xcudafe -Xnvlink -Xfatbin -use_fast_math -ftz -fmad
    -prec-div -prec-sqrt -expt-relaxed-constexpr -extended-lambda -expt-extended-lambda -maxrregcount -default-stream
    -diag-suppress -res-usage -keep -restrict -extra-device-vectorization""".split()  # noqa: SIM905
)
_GLUED = ("-D", "-I", "-U", "-L", "-O", "-l")


class Option(NamedTuple):
    name: str
    """The short spelling; as written if nvcc does not know it; empty for an input file."""
    value: str
    at: int
    """The index of the argument that names it."""
    value_at: int

    def passed_on(self) -> list[str]:
        """What `-Xptxas` and its like hand to their stage."""
        return self.value.replace(",", " ").replace('"', " ").split()


def parse(arguments: Sequence[str]) -> list[Option]:
    options, at = [], 0
    while at < len(arguments):
        argument = arguments[at]
        name, equals, value = argument.partition("=")
        if argument in SWITCHES:
            options.append(Option(SWITCHES[argument], "", at, at))
        elif argument in WITH_VALUE and at + 1 < len(arguments):
            options.append(Option(WITH_VALUE[argument], arguments[at + 1], at, at + 1))
            at += 1
        elif equals and name in WITH_VALUE:
            options.append(Option(WITH_VALUE[name], value, at, at))
        elif argument.startswith(_GLUED) and not (equals and name in SWITCHES):
            options.append(Option(argument[:2], argument[2:], at, at))
        elif argument.startswith("-"):
            options.append(Option(argument, "", at, at))
        elif argument:
            options.append(Option("", argument, at, at))
        at += 1
    return options
