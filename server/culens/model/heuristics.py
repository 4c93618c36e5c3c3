"""Every guess at what people mean, from a name or a script. Nothing here is certain, so each guess is tested alone.

A guess may keep a finding back or order what is tried. It takes the one name or file that it is about, never a
message or a label that holds it.
"""

import os
import re
from collections.abc import Iterable, Sequence

from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.spelling import near_miss, squashed

_BETWEEN_WORDS = lazy(r"[^A-Za-z]+|(?<=[a-z])(?=[A-Z])")
_DEBUGGING = lazy(r"debug|dbg|gdb")
_NEGATED_DEBUGGING = lazy(
    r"""\b(?:rel(?:ease)?|opt|perf|prod|fast)?(?:non?|not|without|wo|disabled?|strip(?:ped)?)\ ?
            (?:(?:cuda|dev(?:ice)?|gpu|kernel)\ ?)?(?:debug|dbg|gdb)\w*
      | \b(?:rel(?:ease)?)?n(?:debug|dbg)\b
      | (?:debug|dbg|gdb)(?:less|free)\b
      | (?:debug|dbg|gdb)\ ?(?:off|false|none|no|free|disabled)$""",
    re.X,
)
_DEBUG_AFFIX = lazy(r"(?i)[-_.](?:debug|dbg)$|^(?:debug|dbg)[-_]")
_CUDA = lazy(r"(?i)CUDA|GPU|NVIDIA|NVCC|CUBLAS")
_NOT_A_CONFIG = lazy(r"INIT|OLD|BACKUP|BAK|SAVED?|ORIG\w*|EXTRA|COMMON|BASE|LIST|STR\w*|TE?MP|ALL|DEFAULT|USER|ARCH")
_VENDORED = lazy(
    r"(?i)(?:^|/)(?:third[-_]?party|3rd[-_]?party|extern(?:als?)?|vendor(?:ed)?|_?deps|dependencies|submodules)/"
)
_ASKS_FOR_A_FACT = lazy(r"(?i)version|git|uname|smi\b|compute_cap|arch|dumpmachine|nproc|lscpu|path|prefix|dir")
_BLIND_TO_CUDA = frozenset(
    """threads openmp mpi opengl glew glut glfw glfw3 glm x11 vulkan opencv boost eigen3 zlib png jpeg tiff curl git
    doxygen python python2 python3 pythoninterp pythonlibs pkgconfig gtest benchmark catch2 fmt spdlog tbb blas lapack
    hdf5 protobuf gflags glog openssl qt5 qt6 sdl2 pybind11 nanobind nlohmann_json yaml-cpp perl java jni opencl
    cudnn nccl tensorrt mkl fftw gsl bison flex freetype sqlite3 assimp freeimage""".split()  # noqa: SIM905
)
_MODULE_WITHOUT_FLAGS = lazy(
    r"(?:CPM(?:[-_].*)?|CMakeRC|Catch|ParseAndAddCatchTests|doctest|DownloadProject|GetGitRevisionDescription)"
    r"(?:\.cmake)?"
)
_LIBRARY_FUNCTION = lazy(
    r"(?:f?(?:min|max|abs|mod)|r?sqrt|exp2?|log2?|pow|a?(?:sin|cos|tan)h?|floor|ceil|round|fma|norm|saturate)f?"
    r"|atomic[A-Z]\w+|make_\w+\d|is(?:nan|inf|finite)|mem(?:cpy|set)|clamp|swap|move|forward|get|reduce"
    r"|size|data|begin|end|at|empty|sync|load|store|wait|real|imag"
)
_OTHER_BUILD_FILE = lazy(
    r"(?i)(?:GNU)?makefile(?:\.\w+)?|BUILD(?:\.bazel|\.gn)?|BUCK|meson\.build|setup\.py|SCons(?:truct|cript)|wscript"
    r"|(?:xmake|premake\d)\.lua|build\.(?:rs|zig|gradle)|.+\.(?:vcxproj|pro)"
)
_HANDLES_TEXT = lazy(r"(?i)format|tidy|lint|cppcheck|doxygen|hipify|^(?:cmake|cp|ln|cat|sed|echo|xxd|bin2c)$")
_CALLS_NVCC = lazy(r"(?i)nvcc|\.cu\b|CUDAExtension|cuda_library|CudaCompile")
_SCRIPT = lazy(r".*\.(?:sh|bat|py)|.*Makefile")
_BUILD_INSTRUCTIONS = lazy(
    r"(?i)(?:README|INSTALL|BUILD|COMPIL|CONTRIBUT|DEVELOP|HACKING|QUICK|GETTING|SETUP|USAGE)[\w.-]*\.(?:md|rst|txt)"
)
_UP_TO_A_COMMENT = lazy(r"""(?i)(?!\s*(?:@?rem\s|::))(?:"[^"]*"|'[^']*'|[^#]|(?<=\S)#)*""")
_WARNS_AGAINST = lazy(
    r"""\b(?:typo|misspel\w*)\b
      | =\w+\W+(?:is|was)\ (?:wrong|a\ mistake)\b
      | \b(?:never|don'?t|do\ not|avoid)\ (?:(?:us|pass|set)\w*\ )?\W*(?:D\ )?[\w:]+=""",
    re.I | re.X,
)
_SENTENCE_END = lazy(r"\. (?=[A-Z][a-z])")
_GIVES_A_VALUE = lazy(r"-D|\b(?:export|set|env) |\bc?make\b")
_ON_THE_DEVICE = lazy(r"\b(?:cuda|gpu|device|kernels?|nvcc|nsight|ncu|nvprof)\b")
_LINE_INFO = lazy(r"\bline ?info")
_LINES = lazy(r"line ?(?:info|number|table)|(?:source|src) lines?\b")
_SOMETHING_ELSE = lazy(r"\b(?:log|print|output|message|verbos|assert|check|trac|nvtx|timer|sync|host|cmake)")
_FILLERS = frozenset({"enable", "enabled", "en", "with", "use", "build", "opt", "option"})
_ABOUT_COMPILING = lazy(
    r"""a|an|the|for|in|of|on|to|and|turn|add|generate|compile[ds]?|compil(?:er|ation)|builds?|code|mode|flags?|side
      | symbols?|info(?:rmation)?|support|debug(?:ging|ger)?|dbg|gdb|profil(?:e|er|ing)|compute""",
    re.X,
)


def asks_for_debugging(name: str) -> bool:
    """Whether a preset, configuration or switch is named for debugging: `cuda-gdb`, and not `release-nodebug`."""
    words = _BETWEEN_WORDS.sub(" ", name).strip().lower()
    return _DEBUGGING.search(_NEGATED_DEBUGGING.sub("", words)) is not None


def plain_twin_of(target: str) -> str | None:
    """`app` for `app_debug`, which may build the same sources once more."""
    plain = _DEBUG_AFFIX.sub("", target)
    return plain if plain != target else None


def words_in(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def is_named_for(name: str, debugging: bool) -> bool:
    """Whether a switch is named for debugging, or else for profiling."""
    if debugging:
        return asks_for_debugging(name)
    return "profil" in name.lower() or _LINES.search(" ".join(words_in(name))) is not None


def help_names_flag(help_text: str, flag: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(flag)}(?![\w-])", help_text) is not None


def is_the_same_switch(declared: str, help_text: str, tested: str, project: str, debugging: bool) -> bool:
    """Whether a declared switch is meant to do what a tested one does: give kernels debug info, or else line info.

    "Debug" and "profile" mean many things, so any word that is about something else rules it out.
    """
    fillers = _FILLERS.union(words_in(project))
    described = " ".join(words_in(f"{declared} {help_text}"))
    if _SOMETHING_ELSE.search(described):
        return False
    is_on_the_device = _ON_THE_DEVICE.search(described) is not None
    if not debugging and (_LINE_INFO.search(described) or (is_on_the_device and _LINES.search(described))):
        return True
    rest = set(_ON_THE_DEVICE.sub("", described).split()) - fillers - set(words_in(tested))
    if not all(map(_ABOUT_COMPILING.fullmatch, rest)):
        return False
    if is_on_the_device and is_named_for(described, debugging):
        return True
    own_words = set(words_in(declared)) - fillers
    return bool(own_words) and own_words == set(words_in(tested)) - fillers


def is_named_after(switch: str, owner: str) -> bool:
    """Whether a switch starts with a word of the text that names a project or a package."""
    prefix = switch.partition("_")[0].lower()
    return prefix not in _FILLERS and not sounds_like_cuda(prefix) and prefix in words_in(owner)


def may_be_for_kernels(name: str) -> bool:
    """Whether a variable is named for CUDA or for debugging. Many other tools have a -G too."""
    return sounds_like_cuda(name) or asks_for_debugging(name) or re.search(r"(?i)kernel|device|ptx", name) is not None


def sounds_like_cuda(name: str) -> bool:
    return _CUDA.search(name) is not None


def is_named_like_a_path(variable: str) -> bool:
    return re.search(r"_(?:PATH|DIR|ROOT|HOME|PREFIX)$", variable) is not None


def may_choose_a_backend(variable: str) -> bool:
    return (
        re.search(r"(?i)(?:GPU|BACK_?ENDS?|DEVICES?|ACCEL\w*|PLATFORM|MODEL|TARGET|API|RUNTIME)$", variable) is not None
    )


def config_named_by(name: str, configs: Sequence[str]) -> str:
    """The configuration that a variable seems to be for. The later ones win, as RelWithDebInfo holds no other."""
    letters = squashed(name)
    return next((config for config in reversed(configs) if config.lower() in letters), "")


def may_be_a_config(suffix: str, standard: Iterable[str]) -> bool:
    """Whether the upper-case end of a flags variable names a configuration, and is neither a typo nor a stash."""
    return not (_NOT_A_CONFIG.fullmatch(suffix) or near_miss(suffix, standard))


def is_vendored(relative_path: str) -> bool:
    """Whether a path leads through a folder that is named like third_party."""
    return _VENDORED.search(relative_path.replace(os.sep, "/")) is not None


def prints_no_flags(command: Iterable[str]) -> bool:
    """Whether a program is only asked for a fact, such as a version or a path."""
    words = " ".join(word.rpartition("/")[2] for word in command)
    return _ASKS_FOR_A_FACT.search(words) is not None and "flag" not in words.lower()


def may_know_cuda(package: str) -> bool:
    """False for packages that are known neither to enable CUDA nor to read its variables."""
    return package.lower() not in _BLIND_TO_CUDA


def sets_no_flags(module_file: str) -> bool:
    """Whether a module is one of the well-known ones that fetch packages, embed files, list tests or ask git."""
    return _MODULE_WITHOUT_FLAGS.fullmatch(module_file) is not None


def is_loaded_at_run_time(code: str) -> bool:
    """Whether a CUDA source, without its comments, holds only extern "C" kernels, as for NVRTC and OptiX."""
    return "extern" in code and "<<<" not in code


def may_be_a_compiler(program: str) -> bool:
    """False for the programs that projects run on their sources to copy, format or document them."""
    return _HANDLES_TEXT.search(os.path.basename(program)) is None


def is_a_librarys_function(name: str) -> bool:
    """Whether CUDA or the standard library has a function or method of this name too."""
    return _LIBRARY_FUNCTION.fullmatch(name) is not None


def is_a_librarys_namespace(name: str) -> bool:
    return name in ("std", "cuda", "thrust", "cub", "cg", "cooperative_groups", "wmma")


def is_another_build_file(file_name: str) -> bool:
    """Whether a file is that of a build system which culens does not read."""
    return _OTHER_BUILD_FILE.fullmatch(file_name) is not None


def is_a_script(file_name: str) -> bool:
    return _SCRIPT.fullmatch(file_name) is not None


def compiles_cxx_with_nvcc(script: Source) -> bool:
    """Whether a script that stands in for the compiler has nvcc treat C++ sources as CUDA."""
    return may_call_nvcc(script) and re.search(r"""-x[\s=,"']*cu\b""", _code_of(script)) is not None


def may_call_nvcc(script: Source) -> bool:
    """By its name, or through one of the variables that hold its path."""
    return re.search(r"(?i)nvcc|CUDACXX|CUDA_COMPILER\b", _code_of(script)) is not None


def _code_of(script: Source) -> str:
    return "\n".join(code[0] for code in map(_UP_TO_A_COMMENT.match, script.text.splitlines()) if code)


def speaks_of_cuda_compiles(source: Source) -> bool:
    return _CALLS_NVCC.search(source.text) is not None


def may_start_a_build(file_name: str) -> bool:
    """Whether a file at the top of a project is a script, or the instructions for building it."""
    return bool(_SCRIPT.fullmatch(file_name) or _BUILD_INSTRUCTIONS.fullmatch(file_name))


def warns_against(line: str) -> bool:
    """Whether a line names something in order to say that it is wrong."""
    return _WARNS_AGAINST.search(line) is not None


def values_passed(source: Source, variable_end: str) -> set[str]:
    """What such a file gives to the variables whose names end so. In instructions, only a -D or a command does."""
    lines = [line for line in source.text.splitlines() if variable_end in line]
    if _SCRIPT.fullmatch(os.path.basename(source.path)):
        texts = [code[0] for code in map(_UP_TO_A_COMMENT.match, lines) if code]
    else:  # a leading # is a heading or root's prompt, and #2 is a number
        lines = [line.lstrip("# ").partition(" # ")[0] for line in lines]
        texts = [text for line in lines for text in _SENTENCE_END.split(line) if _GIVES_A_VALUE.search(text)]
    assignment = rf"{variable_end}(?::STRING)?\s*(?:[:?]?=|:-)\s*[\"']?(\w+)"
    return {value for text in texts if not warns_against(text) for value in re.findall(assignment, text)}
