"""The Makefiles that CMake writes, FindCUDA's scripts, and dependency files."""

from __future__ import annotations

import os
import re

from culens.buildtree.records import OBJECT, SOURCE, Link, Records
from culens.text.pattern import lazy
from culens.toolchain.shell import split_recorded

_COMPILE = lazy(r'^\t(?:cd (?:/d )?("[^"]*"|\S+) && )?(.*\$\(CUDA_FLAGS\).*)', re.M)
_FILES = lazy(r'(.*?)(?: -MD -MT .*? -MF (?:"[^"]*"|\S+))?( -x cu.*? -d?c) ("[^"]*"|\S+) -o ("[^"]*"|\S+)')
_SCRIPT = lazy(r".*_generated_.*\.(?:o|obj|ptx|cubin|fatbin)(?:\.(\w+))?\.cmake")


def target_folders(records: Records) -> list[str]:
    return [records.path(line) for line in records.text("CMakeFiles", "TargetDirectories.txt").splitlines()]


def read_makefiles(records: Records, config: str) -> None:
    for folder in target_folders(records):
        variables = dict(re.findall(r"^(CUDA_\w+) = ?(.*)", records.text(folder, "flags.make"), re.M))
        where = os.path.dirname(os.path.dirname(folder))
        for _, command in _COMPILE.findall(records.text(folder, "build.make")) if variables else ():
            if match := _FILES.match(command):
                head = re.sub(r"\$\((\w+)\)", lambda m, known=variables: known.get(m[1], ""), match[1] + match[2])
                source, output = (records.path(split_recorded(name)[0], where) for name in match.group(3, 4))
                records.add_compile(f"{head} {SOURCE} -o {OBJECT}", where, source, output, config)
        _read_link(records, folder, where, config)


def _read_link(records: Records, folder: str, where: str, config: str) -> None:
    words = split_recorded(records.text(folder, "link.txt").partition("\n")[0])
    for name in [word[1:] for word in words if word.startswith("@")]:
        words += split_recorded(records.text(where, name))
    at = next((at + 1 for at, word in enumerate(words[:-1]) if word in ("-o", "qc", "qcT", "cr")), None)
    if at is not None:
        inputs = [word for word in words[at + 1 :] + words[1:at] if not word.startswith(("-", "@"))]
        records.links[records.path(words[at], where)] = Link(config, [records.path(name, where) for name in inputs])


def read_findcuda_scripts(records: Records, config: str) -> None:
    for top in target_folders(records):
        for folder, _, names in os.walk(top):
            for match in filter(None, map(_SCRIPT.fullmatch, names)):
                if (match[1] or "").upper() == config.upper():
                    _read_script(records, records.text(folder, match[0]), folder, config)


def _read_script(records: Records, script: str, folder: str, config: str) -> None:
    values = dict(re.findall(r"^set\((\w+) (.*?)\)(?: # \w+.*)?$", script, re.M))
    source, output = (values.get(name, "").strip('"') for name in ("source_file", "generated_file_internal"))
    suffix = "_" + (config.upper() or "DEBUG")

    def both(name: str) -> str:
        return f"{values.get(name, '')} {values.get(name + suffix, '')}".replace(";", " ")

    host = " ".join(f"-Xcompiler {flag}" for flag in both("CMAKE_HOST_FLAGS").split())
    if source and output:
        command = f"nvcc {values.get('format_flag', '')} {both('CUDA_NVCC_FLAGS')} {host} {SOURCE}"
        records.add_compile(command, folder, records.path(source), records.path(output), config)


def dependency_file(records: Records, output: str) -> list[str]:
    """The inputs named by the file that the compiler, or FindCUDA, left beside an object."""
    if text := records.text(output + ".depend"):
        return re.findall(r'^ *"(.*)"$', text, re.M)
    rule = records.text(output + ".d").replace("\\\n", " ").partition("\n")[0]
    names = re.findall(r"(?:\\ |\S)+", re.split(r":(?:\s|$)", rule, maxsplit=1)[-1])
    return [name.replace("\\ ", " ") for name in names]
