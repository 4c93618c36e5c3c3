"""Writes the generated parts of the manual. With --check, only says whether they are up to date."""

import ast
import itertools
import re
import sys
from pathlib import Path

from culens import limits
from culens.report import manual
from culens.systems.registry import SYSTEMS

DOCS = Path(__file__).parent.parent / "docs"
MARK = "<!-- The rest is generated from server/culens/limits.py by `make docs`. -->\n"


def amount(name: str) -> str:
    value = getattr(limits, name)
    if name.endswith("_BYTES"):
        for unit, size in (("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10)):
            if value % size == 0:
                return f"{value // size} {unit}"
    return f"{value:,}"


def limit_tables() -> str:
    source = Path(limits.__file__).read_text()
    text = ""
    for heading, code in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", source, re.M):
        text += f"\n### {heading}\n\n| Name | Limit | Of what |\n|---|---|---|\n"
        statements = ast.parse(code).body
        for assignment, docstring in itertools.zip_longest(statements[::2], statements[1::2]):
            name, description = ast.unparse(assignment.targets[0]), " ".join(docstring.value.value.split())
            text += f"| `{name}` | {amount(name)} | {description.removesuffix('.')} |\n"
    return text


def pages() -> dict[Path, str]:
    written_by_hand = (DOCS / "limits.md").read_text().partition(MARK)[0]
    return {DOCS / "rules.md": manual.page(SYSTEMS), DOCS / "limits.md": written_by_hand + MARK + limit_tables()}


if __name__ == "__main__":
    for path, text in pages().items():
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path.name} is out of date: run `make docs`")
