"""A folder to write a project into, build it for real, and ask culens about it."""

import difflib
import json
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from culens.binary.index import Index
from culens.fixes.applying import fix_all
from culens.fixes.offering import Wanted, check_with_fixes
from culens.fixes.writing import rewrite
from culens.queries.settings import Settings
from culens.report.document import as_markdown, as_plain
from culens.report.hover import hover_at
from culens.rules import registry
from culens.systems.registry import SYSTEMS
from culens.text.edits import edited_texts
from culens.workspace.compiles import asked_compiles
from culens.workspace.opening import open_workspace

REPOSITORY = Path(__file__).parent.parent
CULENS = str(Path(sys.executable).with_name("culens"))
HEADER = "cmake_minimum_required(VERSION 3.24)\nproject(demo LANGUAGES CXX CUDA)\n"
FINDCUDA = "cmake_minimum_required(VERSION 3.10)\nproject(demo)\nfind_package(CUDA REQUIRED)\n"


def kernel(name):
    return f"__global__ void {name}(float* p) {{\n  p[threadIdx.x] *= 2;\n}}\nvoid run_{name}(float* p) {{ {name}<<<1, 32>>>(p); }}\n"


STOCK = {
    "kernel.cu": kernel("scale"),
    "other.cu": kernel("shift"),
    "main.cu": kernel("start") + "void run_scale(float*);\nint main() { run_scale(nullptr); run_start(nullptr); }\n",
    "main.cpp": "void run_scale(float*);\nint main() { run_scale(nullptr); }\n",
    "host.cpp": "int helper() { return 1; }\n",
    "fill.cuh": "template <class T>\n__global__ void fill(T* p) {\n  p[0] = 1;\n}\n",
    "a.cu": '#include "fill.cuh"\nvoid a(float* p) { fill<<<1, 1>>>(p); }\n',
    "b.cu": '#include "fill.cuh"\nvoid b(float* p) { fill<<<1, 1>>>(p); }\n',
}


def cases(name):
    """Those of tests/rules/NAME.cases, as parameters: the text, the states after the fix, and the defines."""
    _, *parts = re.split(r"^=== (.*)\n", (REPOSITORY / f"tests/rules/{name}.cases").read_text(), flags=re.M)
    found = []
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        title, states, defines = (part.strip() for part in (heading + "||").split("|")[:3])
        pairs = [dict(pair.split("=") for pair in words.split()) for words in (states, defines)]
        found.append(pytest.param(text, *pairs, id=title))
    return found


def examples(rule, language):
    """The code blocks in a rule's documentation."""
    return re.findall(rf"```{language}\n(.*?)```", registry.rule(rule, SYSTEMS).documentation, re.S)


def run(*command, cwd=None, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def disassembled_state(path):
    """What NVIDIA's own tools say of an object or a fatbin."""
    with tempfile.TemporaryDirectory() as scratch:
        run("cuobjdump", "-xelf", "all", path, cwd=scratch)
        listing = run("nvdisasm", "-g", min(Path(scratch).glob("*.cubin")))
    return "none" if "//## File" not in listing else "debug" if ".debug_info" in listing else "lines"


def checked(snapshot, wanted=Wanted.ALL):
    """The findings with their fixes. A bug that culens would report and survive fails the test."""
    findings, bugs = check_with_fixes(snapshot, wanted, "")
    for _, error in bugs:
        raise error
    return findings


def transcript(snapshot):
    """All that the findings say, with the lines that each fix would change."""
    lines = []
    for finding, fixes, refusal in checked(snapshot):
        span = finding.span
        lines.append(f"{snapshot.place(span)} '{span.text}' {finding.severity}[{finding.rule}] {finding.message}")
        lines += [f"  in an editor: {finding.brief}"] if finding.brief else []
        lines += [f"  {snapshot.place(place)} '{place.text}': {message}" for place, message in finding.related]
        for fix in fixes:
            lines.append(f"  {'fix' if fix.safe else 'unsafe fix'}: {fix.title}")
            lines += [f"    since {fix.risk}"] if fix.risk else []
            for old, new in edited_texts(fix.edits).items():
                changes = difflib.ndiff(old.text.splitlines(), new.text.splitlines())
                lines += ["    " + line for line in changes if line[0] in "+-"]
        lines += [f"  no fix: {refusal.reason}"] if refusal else []
    return "\n".join(lines)


class Folder:
    def __init__(self, path):
        self.path = path.resolve()
        self.path.mkdir(parents=True, exist_ok=True)
        self.settings = {}

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, text):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(textwrap.dedent(text).lstrip("\n").encode() if isinstance(text, str) else text)
        return self

    def stock(self, mentioning):
        """Writes the stock files that a text names."""
        for name, text in STOCK.items():
            if re.search(rf"(?<!\w){re.escape(name)}\b", mentioning) and not (self / name).exists():
                self.write(name, text).stock(text)
        return self

    def cmake(self, text):
        """Sections that start with `--- name` are other files. A header is added unless the text has its own."""
        top, *others = re.split(r"^--- (.+)\n", textwrap.dedent(text).lstrip("\n"), flags=re.M)
        top = top.replace("<findcuda>\n", FINDCUDA)
        self.write("CMakeLists.txt", top if "cmake_minimum_required" in top.lower() else HEADER + top)
        for name, content in zip(others[::2], others[1::2], strict=True):
            self.write(name, content)
        return self.stock(text)

    def sh(self, script):
        self.stock(script)
        return run("sh", "-ec", script, cwd=self.path)

    def build(self, config="Release", *arguments, tree="build", generator="Ninja"):
        run("cmake", "-B", tree, "-G", generator, f"-DCMAKE_BUILD_TYPE={config}", *arguments, cwd=self.path)
        run("cmake", "--build", tree, "--config", config, cwd=self.path)
        return self

    def really_built(self, config, source="kernel.cu"):
        defines = [f"-D{name}={value}" for name, value in self.settings.get("define", {}).items()]
        self.build(config, *defines, tree=f"../{config}")
        tree = self.path.parent / config
        return disassembled_state(
            next(path for pattern in (f"*{source}.o", "*.fatbin") for path in tree.rglob(pattern))
        )

    def snapshot(self, *names, **settings):
        given = Settings().updated({"cache": False, **self.settings, **settings}, str(self.path), "the test")
        paths = tuple(str(self / name) for name in names) or (str(self.path),)
        return open_workspace(paths, str(self.path), given, SYSTEMS, Index(given.cache).read_now)

    def findings(self, *names, **settings):
        return [found.finding for found in checked(self.snapshot(*names, **settings), Wanted.NONE)]

    def transcript(self, **settings):
        return transcript(self.snapshot(**settings)).replace(str(self.path.parent), "<above>")

    def rules(self, **settings):
        return [finding.rule for finding in self.findings(**settings)]

    def alarms(self, **settings):
        """The errors and warnings, as (rule, file, line)."""
        loud = [finding for finding in self.findings(**settings) if finding.severity != "info"]
        return [(f.rule, Path(f.span.path).relative_to(self.path).as_posix(), f.span.line) for f in loud]

    def expected_alarms(self):
        """From `expect: rule` in comments."""
        lines = (
            (path.relative_to(self.path).as_posix(), number, line)
            for path in sorted(self.path.rglob("*"), key=str)
            if path.is_file() and path.suffix in (".txt", ".cmake", ".cu", ".cuh")
            for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1)
        )
        return [(rule, name, number) for name, number, line in lines for rule in re.findall(r"expect: ([\w-]+)", line)]

    def fix(self, unsafe=True, **settings):
        changes = fix_all(self.snapshot(**settings), unsafe, lambda path: True).changes
        rewrite(changes)
        return list(changes.values())

    def states(self, source="kernel.cu", **settings):
        compiles = asked_compiles(self.snapshot(**settings))
        return {c.config: str(c.device) for c in compiles if any(Path(path).name == source for path in c.sources)}

    def hover(self, name, needle, markdown=False, **settings):
        snapshot = self.snapshot(**settings)
        source = snapshot.files.read(str(self / name))
        found = hover_at(snapshot, source, source.text.index(needle))
        return (as_markdown if markdown else as_plain)(found.lines) if found else None

    def verdict(self, name, needle, **settings):
        return re.search(r"Line info: (\w+)", self.hover(name, needle, **settings).partition("\n")[0])[1]

    def culens(self, *arguments, **options):
        done = subprocess.run(
            [CULENS, *arguments], cwd=self.path, capture_output=True, text=True, errors="replace", **options
        )
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.culens(*arguments, "--format", "json").stdout)
