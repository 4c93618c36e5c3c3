"""The variables and properties through which CMake takes flags. A flag's `via` is one of these names."""

from enum import StrEnum

from culens.model import heuristics
from culens.model.compile import STANDARD_CONFIGS
from culens.toolchain.command_line import Route

OPTIONS = "COMPILE_OPTIONS"
SOURCE_OPTIONS = "source COMPILE_OPTIONS"
SOURCE_FLAGS = "source COMPILE_FLAGS"
FINDCUDA_OPTIONS = "OPTIONS"
ARCHITECTURES = "CUDA_ARCHITECTURES"
CUSTOM_COMMAND = "custom command"

_ROUTES = {
    OPTIONS: Route.LIST,
    CUSTOM_COMMAND: Route.LIST,
    SOURCE_OPTIONS: Route.SOURCE_LIST,
    SOURCE_FLAGS: Route.SOURCE_STRING,
    ARCHITECTURES: Route.ARCHITECTURES,
}


class Kind(StrEnum):
    """How CMake comes to run a compile. Each kind reads other variables."""

    NATIVE = "the CUDA language"
    FINDCUDA = "FindCUDA"
    WRAPPED = "a C++ compiler or launcher that calls nvcc"
    CUSTOM = "a custom command"
    UNEXPLAINED = "only a build tree knows of it"


def route_of(via: str) -> Route:
    return Route.CONFIGURATION if "_FLAGS_" in via else _ROUTES.get(via, Route.STRING)


def flags_variable(kind: Kind, config: str = "") -> str:
    base = {Kind.FINDCUDA: "CUDA_NVCC_FLAGS", Kind.WRAPPED: "CMAKE_CXX_FLAGS"}.get(kind, "CMAKE_CUDA_FLAGS")
    return f"{base}_{config.upper()}" if config else base


def config_named_by(variable: str) -> str:
    return heuristics.config_named_by(variable, STANDARD_CONFIGS)
