"""The entry point. Everything beyond the arguments is imported when it is needed."""

import gc
import os
import sys
from typing import NoReturn

from culens.cli.status import FAILED
from culens.errors import InputError


def run(argv: list[str]) -> int:
    if not argv or argv[0] == "--stdio":
        from culens.lsp.server import serve

        return serve()
    from culens.cli.arguments import parse
    from culens.cli.console import Console

    options, console = parse(argv), Console()
    try:
        if options.explain is not None:
            from culens.cli.explain import explain as command
        elif options.check:
            from culens.cli.check import check as command
        elif options.add:
            from culens.cli.add import add as command
        elif options.flags:
            from culens.cli.flags import flags as command
        else:
            from culens.cli.kernels import kernels as command
        return command(options, console)
    except InputError as error:
        for message in error.args:
            console.complain(message)
    except MemoryError:
        console.complain("there is not enough memory")
    return FAILED


def main() -> NoReturn:
    # A run is short and makes few cycles, so collecting them, or tearing everything down, only costs time.
    gc.disable()
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    except Exception as error:
        if os.environ.get("CULENS_DEBUG"):
            raise
        print(f"culens: internal error: {error!a}. Set CULENS_DEBUG=1 for a traceback.", file=sys.stderr)
        status = FAILED
    sys.stderr.flush()
    os._exit(status)
