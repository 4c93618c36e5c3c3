"""What real CMake generates for a project, and whether the real compilers take it. It shares no code with culens."""

import functools
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import cmake
from harness import HEADER, run

CONFIGS = ("Debug", "Release", "RelWithDebInfo")
OWN_FLAGS = ("-DCMAKE_CUDA_FLAGS=-DOWN_CUDA", "-DCMAKE_CXX_FLAGS=-DOWN_CXX", "-DCUDA_NVCC_FLAGS=-DOWN_NVCC")
ON_ARM = "-DCMAKE_SYSTEM_PROCESSOR=aarch64"
SETUPS = [
    *(("Ninja", config, defines) for defines in ((), ("-DA=ON",), ("-DB=OFF",)) for config in CONFIGS),
    ("Ninja", "Debug", ("-DA=ON", "-DB=OFF")),
    ("Ninja", "", ()),
    ("Ninja", "Debug", (ON_ARM,)),
    ("Ninja", "Release", OWN_FLAGS),
    ("Ninja Multi-Config", "", ()),
]
_NO_INSTRUCTION = re.compile(r"(\S+ )?(--?line-?info|-src-in-ptx|--suppress-debug-info|-deviceemu)")
_NEVER_FAILS = re.compile(
    r"-D[\w=]+|-DCMAKE_INTDIR=\S+|-w|-g|-O[23]|-fPIC|-Xcompiler=-fPIC|-Xptxas=-dlcm=cg|-maxrregcount=64|-restrict"
    r'|--use_fast_math|"--generate-code=arch=compute_75,code=\[compute_75,sm_75\]"'
)
"""Leaving these out of nvcc's commands saves most of the compiles."""
_CMAKE = Path(cmake.CMAKE_BIN_DIR, "cmake")  # without the Python launcher, which takes longer than a configure
_scratch = tempfile.TemporaryDirectory()


@functools.cache
def _detected():
    """A tree that knows the compilers, so that the others need not find out."""
    root = Path(_scratch.name)
    (root / "CMakeLists.txt").write_text(HEADER + "find_package(CUDA REQUIRED)\n")
    run(_CMAKE, "-B", "tree", "-GNinja", cwd=root)
    lines = (root / "tree/CMakeCache.txt").read_text().splitlines(keepends=True)
    wanted = r"CMAKE_(\w*COMPILER\w*|CUDA_ARCH\w+|AR|RANLIB|MAKE_PROGRAM|PLATFORM_INFO\w+|HAVE_LIBC\w+):|CUDA_(?!NVCC_FLAGS)\w+:"
    return root / "tree", "".join(line for line in lines if re.match(wanted, line))


def commands(top, generator, config, defines):
    """The flags of each compile, link and call of nvcc, by what it makes. None if the project does not configure."""
    detected, cache = _detected()
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        for file in detected.glob("CMakeFiles/[0-9]*/*.cmake"):
            (tree / file.parent.relative_to(detected)).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, tree / file.relative_to(detected))
        for system in tree.glob("CMakeFiles/*/CMakeSystem.cmake") if ON_ARM in defines else ():
            system.write_text(system.read_text() + "set(CMAKE_SYSTEM_PROCESSOR aarch64)\n")  # it overrides the cache
        (tree / "CMakeCache.txt").write_text(cache)
        configuring = [_CMAKE, "-S", top, "-B", tree, "-G", generator, *defines, f"-DCMAKE_BUILD_TYPE={config}"]
        if subprocess.run(configuring, capture_output=True).returncode:
            return None
        return dict(_in_ninja_files(tree, top)) | dict(_in_findcuda_scripts(tree, config))


def _in_ninja_files(tree, top):
    text = "".join(path.read_text() for path in (tree / "build.ninja", *tree.glob("CMakeFiles/impl-*.ninja")))
    for output, rule, body in re.findall(r"^build (\S+)[^\n]*?: (\w+)[^\n]*\n((?:  .*\n)+)", text, re.M):
        values = dict(re.findall(r"  (\w+) = (.*)", body))
        flags = " ".join(values.get(name, "") for name in ("DEFINES", "LANGUAGE_COMPILE_FLAGS", "FLAGS", "LINK_FLAGS"))
        if rule.startswith("CUDA_COMPILER"):
            yield output, f"nvcc -forward-unknown-to-host-compiler {flags}"
        elif rule.startswith("CXX_COMPILER"):
            yield output, f"g++ -c {flags}"
        elif re.match(r"CXX_(SHARED|EXEC)|CUDA_(SHARED|EXEC)", rule):
            yield output, "g++ " + re.sub(r"-Wl,--dependency-file\S+|-shared", "", flags)
        elif call := re.search(r"/nvcc (.*)-fatbin", values.get("COMMAND", "")):
            yield output, f"nvcc {call[1]}"


def _in_findcuda_scripts(tree, config):
    for script in tree.rglob("*_generated_*.o.*cmake"):
        name = script.name.removesuffix(".cmake")
        own = (config or name.rpartition(".")[2]).upper()
        lists = re.findall(rf"(?m)^set\(CUDA_NVCC_FLAGS(?:_{own})? ([^)]*)\)", script.read_text())
        yield name, shlex.join(["nvcc", *filter(None, re.split("[ ;]", " ".join(lists)))])


def works(command):
    program, *words = command.split()
    words = [word for word in words if not _NEVER_FAILS.fullmatch(word) or (program == "g++" and word[1] != "D")]
    return _works(" ".join((program, *dict.fromkeys(words))))


@functools.cache
def _works(command):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cu").write_text("__global__ void k(int* p) { *p = 1; }\n")
        Path(folder, "k.cpp").write_text("int main() {}\n")
        source = "-c k.cu" if command.startswith("nvcc") else "k.cpp"
        return subprocess.run(f"{command} {source} -o out", shell=True, cwd=folder, capture_output=True).returncode == 0


def _options(command):
    found = set()
    for word in shlex.split(command)[1:]:
        stage, _, passed = word.partition("=")
        found |= {f"{stage} {item}" for item in passed.split(",")} if stage in ("-Xptxas", "-Xcompiler") else {word}
    return found


def _has_lines(command):
    options = _options(command)
    asks = not options.isdisjoint({"-G", "--device-debug", "-lineinfo"})
    return command.startswith("nvcc") and asks and "-Xptxas --suppress-debug-info" not in options


def damage(before, after, may_change_the_configuration):
    """What no fix may do."""
    if after is None:
        yield "does not configure"
        return
    for name in before.keys() & after.keys():
        if before[name] != after[name]:
            if not works(after[name]) and works(before[name]):
                yield f"{name} fails"
            if _has_lines(before[name]) and not _has_lines(after[name]) and not may_change_the_configuration:
                yield f"{name} loses its lines"


def harm(before, after):
    """What no safe fix may do."""
    yield from (f"{name} is new" for name in after.keys() - before.keys())
    for name, command in before.items():
        old, new = _options(command), _options(after.get(name, ""))
        changed = [word for word in (old - new) | (new - old - {"-g"}) if not _NO_INSTRUCTION.fullmatch(word)]
        if changed and works(command):
            yield f"{name} differs in {' '.join(changed)}"
