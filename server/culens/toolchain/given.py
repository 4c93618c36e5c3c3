"""Questions about the options that a command line gives."""

from culens.text.pattern import lazy
from culens.toolchain.arguments import GivenOption, parse_arguments
from culens.toolchain.options import NAMES, Effect, spellings
from culens.toolchain.toolkit import Version

_LEVEL = lazy(r"(?<![\w-])(?:-O|--opt-level)[= ,]?(\d)")
_ONLY_VIRTUAL = lazy(r"""(?:compute_\w+|[,\[\]"])+""")


class Given:
    """An argument that is not certain is given as an empty string, so that the others keep their index."""

    def __init__(self, arguments: tuple[str, ...], compiler: str, toolkit: Version) -> None:
        self.arguments = arguments
        self.compiler = compiler
        self.toolkit = toolkit
        self.options = parse_arguments(arguments)
        self._by_name: dict[str, list[GivenOption]] = {}
        for option in self.options:
            self._by_name.setdefault(option.name, []).append(option)

    def named(self, *names: str) -> list[GivenOption]:
        """The options that are certainly given. Any spelling finds all the others."""
        return [option for name in names for option in self._by_name.get(NAMES.get(name, name), ())]

    def passed(self, stage: str, *wanted: str) -> list[tuple[GivenOption, str]]:
        return [(option, word) for option in self.named(stage) for word in option.passed_on() if word in wanted]

    def last_level(self, stage: str) -> list[tuple[GivenOption, str, str]]:
        """The -O that is in force for a stage: the option that passes it, its text and its digit."""
        passed = self.named(stage)
        return [(option, match[0], match[1]) for option in passed for match in _LEVEL.finditer(option.value)][-1:]

    @property
    def forwards(self) -> bool:
        """Whether nvcc hands the options that it does not know to the host compiler, as it does under CMake."""
        return bool(self.named("-forward-unknown-to-host-compiler", "-forward-unknown-opts"))

    @property
    def full_debug(self) -> list[GivenOption]:
        """Each `-G` that turns device optimisation off."""
        return [] if self.compiler == "clang" or self.named("-dopt") else self.named("-G")

    @property
    def warnings_are_errors(self) -> bool:
        all_warnings = any("all-warnings" in option.value for option in self.named("-Werror"))
        return all_warnings or bool(self.passed("-Xptxas", *spellings(Effect.WARNINGS_AS_ERRORS, tool="ptxas")))

    @property
    def defines_ndebug(self) -> bool:
        return any(option.value == "NDEBUG" for option in self.named("-D"))

    @property
    def optimised(self) -> bool:
        levels = self.named("-O")
        return self.defines_ndebug or (bool(levels) and levels[-1].value in ("1", "2", "3"))

    @property
    def device_lto(self) -> list[GivenOption]:
        return self.named("-dlto", "-lto") + [o for o in self.named("-gencode", "-code", "-arch") if "lto_" in o.value]

    @property
    def optimising_assembler(self) -> list[tuple[GivenOption, str]]:
        """The `-Xptxas -O1` to `-O3` that is in force."""
        found = [(option, text) for option, text, level in self.last_level("-Xptxas") if level != "0"]
        return found if found and self.runs_ptxas else []

    @property
    def runs_ptxas(self) -> bool:
        """False for a command that stops at PTX."""
        if self.named("-ptx", "-optix-ir"):
            return False
        codes = self._codes() + [option.value for option in self._arch_without_code()]
        return not codes or not all(map(_ONLY_VIRTUAL.fullmatch, codes))

    @property
    def embeds_ptx(self) -> bool:
        """Whether GPUs that are newer than its architectures have something to run."""
        codes, by_arch = self._codes(), [option.value != "native" for option in self._arch_without_code()]
        return any("compute_" in code for code in codes) or any(by_arch) or not (codes or by_arch)

    def _codes(self) -> list[str]:
        generated = [option.value.partition("code=")[2] for option in self.named("-gencode")]
        return generated + [option.value for option in self.named("-code")]

    def _arch_without_code(self) -> list[GivenOption]:
        return [] if self.named("-code") else self.named("-arch")[-1:]

    @property
    def suppression(self) -> list[tuple[GivenOption, str]]:
        return self.passed("-Xptxas", *spellings(Effect.SUPPRESSES_DEBUG_INFO, tool="ptxas"))
