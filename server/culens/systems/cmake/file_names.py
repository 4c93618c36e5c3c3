"""The names of CMake's files."""

LISTS_NAME = "CMakeLists.txt"
CACHE_NAME = "CMakeCache.txt"
PRESET_NAMES = ("CMakePresets.json", "CMakeUserPresets.json")
