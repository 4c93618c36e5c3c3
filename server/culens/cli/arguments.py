"""The options."""

import argparse
from functools import partial

from culens import __version__

_EXAMPLES = """\
examples:
  culens --check                          findings for the project in this folder
  culens --check --diff --unsafe-fixes    what the fixes would change
  culens --check dist/*.whl --require optimized
  culens --flags --config Release -DUSE_CUDA=ON
  culens --kernels build/app --name 'blur*'
  culens --add lineinfo --name blur       the smallest edit that gives a kernel lines
  culens --explain lost-flag

With no arguments, or with --stdio, culens is a language server.
exit status: 0 clean, 1 an error or warning was found, 2 culens could not do what was asked
"""
_ONLY_WITH_CHECK = ("fix", "unsafe_fixes", "select", "ignore", "fail_on", "require")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _define(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"expected VAR=VALUE, not {text!r}")
    return name.partition(":")[0], value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="culens",
        usage="culens [--check | --flags | --kernels | --add | --explain] [options] [PATH ...]",
        description="Will the profiler and debugger see this kernel's source, and if not, which line must change?",
        epilog=_EXAMPLES,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=34),
        allow_abbrev=False,
    )
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="projects, files, build trees, binaries or wheels (default: .)"
    )
    parser.add_argument("--version", action="version", version=f"culens {__version__}")
    add = parser.add_argument_group("what to do").add_argument
    add("--check", action="store_true", help="report faults in the debug and profiling flags")
    add("--flags", action="store_true", help="show what each CUDA source gets, and from where")
    add("--kernels", action="store_true", help="show every built kernel and its line info")
    add(
        "--add",
        choices=("lineinfo", "debug"),
        metavar="WHAT",
        help="give lineinfo or debug info to the sources or kernels named",
    )
    add("--explain", nargs="?", const="", metavar="RULE", help="document a rule, or list them all")
    add = parser.add_argument_group("with --check").add_argument
    add("--fix", action="store_true", help="apply safe fixes, and report what is left")
    add("--unsafe-fixes", action="store_true", help="also those that change more than debug info")
    add("--diff", action="store_true", help="print a patch, and write nothing; also with --add")
    add("--select", type=_names, action="extend", metavar="RULES", help="only these rules, separated by commas")
    add("--ignore", type=_names, action="extend", metavar="RULES", help="not these rules")
    add(
        "--fail-on",
        choices=("error", "warning", "info", "never"),
        metavar="LEVEL",
        help="error, warning (default), info or never",
    )
    add(
        "--require",
        choices=("lineinfo", "debug", "optimized"),
        metavar="STATE",
        help="fail unless every kernel is lineinfo, debug or optimized",
    )
    add = parser.add_argument_group("with --kernels, --add or --require").add_argument
    add("--name", action="append", default=[], metavar="GLOB", help="only kernels of this name")
    add("--exclude-name", action="append", default=[], metavar="GLOB", help="not kernels of this name")
    add("--summary", action="store_true", help="count kernels instead of listing them")
    add("--resources", action="store_true", help="also each kernel's registers, stack and shared memory")
    add = parser.add_argument_group("common").add_argument
    add("--config", metavar="NAME", help="one configuration, such as Release")
    add(
        "-D",
        dest="define",
        type=_define,
        action="append",
        default=[],
        metavar="VAR=VALUE",
        help="a cache entry, as for cmake",
    )
    add("--preset", metavar="NAME", help="a configure preset")
    add("--build-dir", dest="build_dirs", action="append", metavar="DIR", help="a build tree; the first one leads")
    add("--toolkit", metavar="VERSION", help="the CUDA version to judge architectures by")
    add("--no-cache", action="store_true", help="neither read nor write the index cache")
    add(
        "--format",
        default="text",
        choices=("text", "concise", "json", "sarif", "github"),
        metavar="FORMAT",
        help="text (default), concise, json, sarif or github",
    )
    return parser


def parse(argv: list[str]) -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_intermixed_args(argv)
    if misplaced := next((name for name in _ONLY_WITH_CHECK if getattr(options, name) and not options.check), None):
        parser.error(f"--{misplaced.replace('_', '-')} goes with --check")
    if [options.check, options.flags, options.kernels, bool(options.add), options.explain is not None].count(True) != 1:
        parser.error("give one of --check, --flags, --kernels, --add and --explain")
    if options.diff and not (options.check or options.add):
        parser.error("--diff goes with --check or --add")
    if options.resources and (options.summary or not options.kernels):
        parser.error("--resources goes with --kernels, and not with --summary")
    if options.diff and options.require:
        parser.error("--diff does not go with --require, since both answer with the exit status")
    if options.add and options.format == "json":
        parser.error("--format json does not go with --add")
    if options.format in ("sarif", "github") and not options.check:
        parser.error(f"--format {options.format} goes with --check")
    return options
