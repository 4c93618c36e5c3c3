"""Every build system. Only the command line and the server import this, and hand the list to their snapshots."""

from culens.model.system import BuildSystem
from culens.systems.cmake.system import CMake
from culens.systems.recorded.system import RecordedCommands

SYSTEMS: tuple[BuildSystem, ...] = (CMake(), RecordedCommands())
