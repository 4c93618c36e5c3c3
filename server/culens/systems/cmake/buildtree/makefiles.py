"""The Makefiles that CMake writes, FindCUDA's scripts, and dependency files."""

import os
import re

from culens.model.tree import Link
from culens.systems.cmake.buildtree.records import OBJECT, SOURCE, RecordReader
from culens.text.pattern import lazy
from culens.toolchain.shell import split_recorded

_COMPILE = lazy(r'^\t(?:cd (?:/d )?("[^"]*"|\S+) && )?(.*\$\((CUDA|CXX)_FLAGS\).*)', re.M)
_FILES = lazy(r'(.*?)(?: -MD -MT .*? -MF (?:"[^"]*"|\S+))?( -x cu.*? -d?c) ("[^"]*"|\S+) -o ("[^"]*"|\S+)')
_CXX_FILES = lazy(r'(.*?)(?: -MD -MT .*? -MF (?:"[^"]*"|\S+))? -o ("[^"]*"|\S+) -c ("[^"]*"|\S+)')
_SCRIPT = lazy(r".*_generated_.*\.(?:o|obj|ptx|cubin|fatbin)(?:\.(\w+))?\.cmake")


def target_folders(reader: RecordReader) -> list[str]:
    return [reader.path(line) for line in reader.text("CMakeFiles", "TargetDirectories.txt").splitlines()]


def read_makefiles(reader: RecordReader, config: str) -> None:
    folders = target_folders(reader)
    if not folders:
        reader.note_problem("it is missing, unreadable or empty", "CMakeFiles", "TargetDirectories.txt")
    # Built-in targets such as `install` have a folder in the list, and no files there.
    with_rules = set(re.findall(r"([^/\\\s]+\.dir)[/\\]build\.make", reader.text("CMakeFiles", "Makefile2")))
    for folder in folders:
        where = os.path.dirname(os.path.dirname(folder))
        if os.path.basename(folder) in with_rules or reader.files.exists(folder):
            _read_compiles(reader, folder, where, config)
        _read_link(reader, folder, where, config)


def _read_compiles(reader: RecordReader, folder: str, where: str, config: str) -> None:
    rules = reader.whole_text(r"\.PHONY ?: .*/depend\s*$", folder, "build.make")
    reads_cxx = reader.may_be_wrapped(rules)
    if "$(CUDA_FLAGS)" not in rules and not reads_cxx:
        return
    variables = dict(re.findall(r"^((?:CUDA|CXX)_\w+) = ?(.*)\n", reader.text(folder, "flags.make"), re.M))
    for _, command, language in _COMPILE.findall(rules):
        if language == "CUDA" and (match := _FILES.match(command)):
            head, source, output = match[1] + match[2], match[3], match[4]
        elif language == "CXX" and reads_cxx and (match := _CXX_FILES.match(command)):
            head, source, output = match[1], match[3], match[2]
        else:
            continue
        if f"{language}_FLAGS" not in variables:
            reader.note_problem("it is missing, unreadable, cut off or damaged", folder, "flags.make")
        head = re.sub(r"\$\((\w+)\)", lambda reference: variables.get(reference[1], ""), head)
        source, output = (reader.path(split_recorded(name)[0], where) for name in (source, output))
        reader.add_compile(f"{head} {SOURCE} -o {OBJECT}", where, source, output, config, language == "CUDA")


def _read_link(reader: RecordReader, folder: str, where: str, config: str) -> None:
    words = split_recorded(reader.text(folder, "link.txt").partition("\n")[0])
    for name in [word[1:] for word in words if word.startswith("@")]:
        words += split_recorded(reader.text(where, name))
    at = next((at + 1 for at, word in enumerate(words[:-1]) if word in ("-o", "qc", "qcT", "cr")), None)
    if at is not None:
        inputs = [word for word in words[at + 1 :] + words[1:at] if not word.startswith(("-", "@"))]
        reader.links[reader.path(words[at], where)] = Link(config, [reader.path(name, where) for name in inputs])


def read_findcuda_scripts(reader: RecordReader, config: str) -> None:
    pending = target_folders(reader)
    for folder in pending:
        files, folders, links = reader.files.listing(folder)
        pending += [os.path.join(folder, name) for name in folders if name not in links]
        for match in filter(None, map(_SCRIPT.fullmatch, files)):
            if (match[1] or "").upper() == config.upper():
                _read_script(reader, reader.text(folder, match[0]), folder, config)


def _read_script(reader: RecordReader, script: str, folder: str, config: str) -> None:
    values = dict(re.findall(r"^set\((\w+) (.*?)\)(?: # \w+.*)?$", script, re.M))
    source, output = (values.get(name, "").strip('"') for name in ("source_file", "generated_file_internal"))
    suffix = "_" + (config.upper() or "DEBUG")

    def both(name: str) -> str:
        return f"{values.get(name, '')} {values.get(name + suffix, '')}".replace(";", " ")

    host = " ".join(f"-Xcompiler {flag}" for flag in both("CMAKE_HOST_FLAGS").split())
    if source and output:
        command = f"nvcc {values.get('format_flag', '')} {both('CUDA_NVCC_FLAGS')} {host} {SOURCE}"
        reader.add_compile(command, folder, reader.path(source), reader.path(output), config)


def dependency_file(reader: RecordReader, output: str) -> list[str]:
    """The inputs named by the file that the compiler, or FindCUDA, left beside an object."""
    if text := reader.text(output + ".depend"):
        return re.findall(r'^ *"(.*)"$', text, re.M)
    rule = reader.text(output + ".d").replace("\\\n", " ").partition("\n")[0]
    names = re.findall(r"(?:\\ |\S)+", re.split(r":(?:\s|$)", rule, maxsplit=1)[-1])
    return [name.replace("\\ ", " ") for name in names]
