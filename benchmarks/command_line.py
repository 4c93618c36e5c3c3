"""--check against a CMake configure, and --kernels against NVIDIA's tools."""

import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from benchmarks import generated
from benchmarks.measure import Run, Table, culens, median, run

PUBLISHED = {
    "libxgboost.so": "xgboost==2.0.3",
    "libcublasLt.so.13": "nvidia-cublas>=13,<14",
    "libtorch_cuda.so": "torch>=2.9,<3",
}


def configure(source: Path, *defines: str) -> Run:
    def once() -> Run:
        with tempfile.TemporaryDirectory() as tree:
            return run("cmake", "-S", source, "-B", tree, "-GNinja", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5", *defines)

    return median(once, times=3)


def generated_projects(table: Table, work: Path) -> None:
    small, large = generated.small(work / "small"), generated.large(work / "200", 200)
    table.faster("--check, 3 files", culens("--check", small).seconds, configure(small).seconds, 20)
    seconds = culens("--check", large).seconds
    table.faster("--check, 200 folders", seconds, configure(large).seconds, 6)
    faulty = generated.with_faults(work / "faulty", 200, 20)
    theirs = configure(faulty).seconds
    table.faster("  with 20 faults, and their fixes proved", culens("--check", faulty).seconds, theirs)
    bare = generated.without_flags(work / "bare", 200)
    table.faster(
        "--add lineinfo, 200 folders", culens("--add", "lineinfo", bare / "part150/k0.cu", "--diff").seconds, theirs
    )
    huge = generated.large(work / "2000", 2000)
    table.at_most("--check, 2,000 folders against 200", culens("--check", huge).seconds, seconds, 12)


def many_objects(table: Table, work: Path) -> None:
    """Real build files, with one real object and archive standing for each."""
    root = generated.large(work / "objects", 200, sources=50)
    run("cmake", "-S", root, "-B", root / "build", "-GNinja")
    run("ninja", "-C", root / "build", "part0/CMakeFiles/part0.dir/k0.cu.o")
    first = root / "build/part0/CMakeFiles/part0.dir/k0.cu.o"
    for source in root.glob("part*/*.cu"):
        path = root / "build" / source.parent.name / "CMakeFiles" / f"{source.parent.name}.dir" / f"{source.name}.o"
        path.parent.mkdir(parents=True, exist_ok=True)
        if path != first:
            path.hardlink_to(first)
    for folder in (root / "build").glob("part*"):
        run("ar", "rc", folder / f"lib{folder.name}.a", *folder.rglob("*.o"))
    table.time("--check, a build tree of 10,000 objects", culens("--check", "--no-cache", root).seconds)
    table.time("  from the cache", culens("--check", root).seconds)


def given_projects(table: Table, projects: list[str]) -> None:
    pairs = []
    for project in projects:
        name, *defines = shlex.split(project)
        theirs, ours = configure(Path(name), *defines), culens("--check", name, *defines)
        if theirs.status:
            table.time(f"--check, {Path(name).name} (does not configure here)", ours.seconds)
        else:
            table.faster(f"--check, {Path(name).name}", ours.seconds, theirs.seconds)
            pairs.append((ours.seconds, theirs.seconds))
        if ours.status:
            table.time(
                "  all its fixes, with --diff", culens("--check", "--diff", "--unsafe-fixes", name, *defines).seconds
            )
    if pairs:
        table.faster("--check, geometric mean", *map(statistics.geometric_mean, zip(*pairs, strict=True)), 15)


def published_libraries(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for name, requirement in PUBLISHED.items():
        if not (folder / name).exists():
            with tempfile.TemporaryDirectory() as wheels:
                subprocess.run(
                    [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", wheels, requirement], check=True
                )
                with zipfile.ZipFile(next(Path(wheels).iterdir())) as wheel:
                    for member in (member for member in wheel.namelist() if member.endswith("/" + name)):
                        shutil.move(wheel.extract(member, wheels), folder / name)
    return [folder / name for name in PUBLISHED if (folder / name).exists()]


def _nvidia_tools(library: Path) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        script = 'cuobjdump -xelf all "$0" && find . -name "*.cubin" -exec readelf -rsW {} +'
        return run("sh", "-c", script, library, cwd=Path(folder))


def libraries(table: Table, paths: list[Path]) -> None:
    for library in paths:
        theirs = median(lambda library=library: _nvidia_tools(library), times=3)
        ours = culens("--kernels", "--summary", "--no-cache", library)
        table.faster(f"--kernels, {library.name}", ours.seconds, theirs.seconds, 3)
        table.memory("  its peak memory", ours.megabytes, 300)
        table.faster("  from the cache", culens("--kernels", "--summary", library).seconds, theirs.seconds, 15)
        table.time("  every copy as JSON, from the cache", culens("--kernels", "--format", "json", library).seconds)
