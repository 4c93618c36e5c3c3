"""The CMake files in a project's folders."""

from culens.discovery.layout import layout
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.syntax import has_cmake_name
from culens.text.paths import is_under


def cmake_files(snapshot: Snapshot, folder: str) -> list[str]:
    """All that lie under a folder, whether they run or not."""
    found = layout(snapshot)
    paths = (*found.build_files, *found.build_files_behind)
    return [path for path in paths if is_under(path, folder) and has_cmake_name(path)]
