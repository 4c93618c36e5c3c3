"""The Ninja files that CMake writes, and Ninja's log of dependencies."""

import re
import struct

from culens.model.tree import Link
from culens.systems.cmake.buildtree.records import OBJECT, SOURCE, RecordReader
from culens.text.pattern import lazy

_RULE = lazy(r"^rule ((?:CUDA|CXX)_COMPILER__\S+)\n(?:  .*\n)*?  command = (.*)", re.M)
_BUILD = lazy(r"^build ((?:[^$:\n]|\$.)++): (\w+?_(?:COMPILER|LINKER))(__\S+)(.*)((?:\n  .*)*)", re.M)
_PATH = lazy(r"(?:[^$ \n]|\$.)++")
_REFERENCE = lazy(r"\$\{(\w+)\}|\$(\w+)|\$(.)")
_LAST_STATEMENT = r"\n(?:default |include |build help: |build clean\S*: ).*(?:\n  .*)*\s*$"
_DEPS_HEADER = b"# ninjadeps\n\x04\0\0\0"


def _expand(text: str, variables: dict[str, str]) -> str:
    return _REFERENCE.sub(lambda m: m[3] or variables.get(m[1] or m[2], ""), text) if "$" in text else text


def _statements(reader: RecordReader, config: str, is_multi_config: bool) -> str:
    if not is_multi_config:
        return reader.whole_text(_LAST_STATEMENT, "build.ninja")
    own = reader.whole_text(_LAST_STATEMENT, "CMakeFiles", f"impl-{config}.ninja")
    # The device links of all configurations stand in one file.
    shared = _BUILD.finditer(reader.text("CMakeFiles", "common.ninja"))
    return "\n".join([own, *(statement[0] for statement in shared if statement[3].endswith(f"_{config}"))])


def read_ninja(reader: RecordReader, config: str, is_multi_config: bool) -> None:
    rules = dict(_RULE.findall(reader.text("CMakeFiles", "rules.ninja")))
    text = _statements(reader, config, is_multi_config)
    reads_cxx = reader.may_be_wrapped(text, *(command for rule, command in rules.items() if rule.startswith("CXX")))
    for outputs, kind, rule, inputs, settings in _BUILD.findall(text):
        is_cuda = kind == "CUDA_COMPILER"
        if kind.endswith("_COMPILER") and not is_cuda and not (kind == "CXX_COMPILER" and reads_cxx):
            continue
        if is_cuda and kind + rule not in rules:
            reader.note_problem("it lacks the rules for CUDA sources", "CMakeFiles", "rules.ninja")
        made, used = (
            [reader.path(_expand(path, {})) for path in _PATH.findall(text.partition("||")[0]) if path != "|"]
            for text in (outputs, inputs)
        )
        if kind.endswith("_LINKER") and made:
            reader.links[made[0]] = Link(config, used)
        elif made and used and kind + rule in rules:
            variables = {key: _expand(value, {}) for key, value in re.findall(r"\n  (\w+) = (.*)", settings)}
            variables |= {"in": SOURCE, "out": OBJECT, "DEP_FILE": OBJECT}
            reader.add_compile(_expand(rules[kind + rule], variables), reader.folder, used[0], made[0], config, is_cuda)


class DependencyLog:
    """`.ninja_deps`, version 4: records of a path, or of an output with the numbers of its inputs."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.paths: list[str] = []
        self.records: dict[int, tuple[int, int]] = {}
        at = len(_DEPS_HEADER) if data.startswith(_DEPS_HEADER) else len(data)
        while at + 8 <= len(data):
            word, first = struct.unpack_from("<II", data, at)
            size = word & 0x7FFFFFFF
            if at + 4 + size > len(data):
                break
            if word >> 31:
                self.records[first] = at + 16, max(size - 12, 0) // 4
            else:
                self.paths.append(data[at + 4 : at + size].rstrip(b"\0").decode("utf-8", "surrogateescape"))
            at += 4 + size

    def inputs(self, output: int) -> tuple[int, ...]:
        at, count = self.records.get(output, (0, 0))
        return struct.unpack_from(f"<{count}I", self.data, at) if count else ()
