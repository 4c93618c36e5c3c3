"""Settings on the command line: what is refused, what paths mean, and what globs match."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from culens.discovery.exclusion import is_excluded
from culens.errors import InputError
from culens.text import tomltext
from culens.text.keys import json_places, toml_places
from culens.text.source import Source
from harness import HEADER, Folder

PLAIN = "add_library(t kernel.cu)\n"


@pytest.fixture(scope="module")
def cubin(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("cubin"))
    folder.sh("nvcc -cubin kernel.cu")
    return (folder / "kernel.cubin").read_bytes()


def test_all_that_is_wrong_is_named_at_once(folder):
    folder.cmake(PLAIN).write(".culens.toml", 'preset = "ci"\ncache = yes\nignore = [\n"lost-flag",\n"lost-flg"]\n')
    done = folder.culens("--flags", "--config", "Relase")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines() == [
        "culens: .culens.toml:1: there is no configure preset 'ci'",
        "culens: .culens.toml:2: not valid TOML: invalid value",
        "culens: .culens.toml:5: unknown rule 'lost-flg' in 'ignore'; did you mean 'lost-flag'?",
        "culens: the command line: no project, preset or build tree has a configuration 'Relase'; did you mean 'Release'?",
    ]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("mkdir .culens.toml", ".culens.toml:1: the settings cannot be read: it is no regular file"),
        ("ln -s gone .culens.toml", "broken link"),
        ("printf '[tool]\\nculens = 1' > pyproject.toml", "pyproject.toml:2: 'tool.culens' must be a table"),
        ("printf '\\n[tool.culens\\ncache = true' > pyproject.toml", "pyproject.toml:2: not valid TOML"),
        ("printf 'a = \"culens\"\\nb = ' > pyproject.toml", ""),
    ],
)
def test_files_that_cannot_be_read(folder, script, words):
    folder.cmake(PLAIN).sh(script)
    done = folder.culens("--check")
    assert (done.returncode, len(done.stderr.splitlines())) == ((2, 1) if words else (0, 0))
    assert words in done.stderr


@pytest.mark.parametrize(
    ("text", "arguments", "status"),
    [
        ("", ["--config", "minsizerel"], 0),
        ("", ["--config", "Profile"], 2),
        ("", ["--config", "kernel"], 2),
        ("# if(CMAKE_BUILD_TYPE STREQUAL Profile)\nmessage(Profile)", ["--config", "Profile"], 2),
        ("set(CMAKE_CONFIGURATION_TYPES ${CMAKE_BUILD_TYPE})", ["--config", "Profile"], 2),
        ("", ["--config", "Profile", "-DCMAKE_CUDA_FLAGS_PROFILE=-O2"], 0),
        ("", ["--config", "Profile", "-DCMAKE_BUILD_TYPE=Profile"], 0),
        ("", ["--config", "Profile", "-DCMAKE_CONFIGURATION_TYPES=Debug;Profile"], 0),
        ("set(CMAKE_CXX_FLAGS_PROFILE_INIT -O2)", ["--config", "Profile"], 0),
        ("set(name FILE)\nset(CMAKE_CUDA_FLAGS_PRO${name} -O2)", ["--config", "Profile"], 0),
        ("add_compile_options($<$<CONFIG:Debug,Profile>:-w>)", ["--config", "PROFILE"], 0),
        ('string(TOLOWER "${CMAKE_BUILD_TYPE}" t)\nif(t STREQUAL "profile")\nendif()', ["--config", "Profile"], 0),
    ],
)
def test_only_a_configuration_that_nothing_knows_is_refused(folder, text, arguments, status):
    assert folder.cmake(f"{text}\n{PLAIN}").culens("--flags", *arguments).returncode == status


def test_configurations_of_named_binaries(folder, cubin):
    folder.cmake(PLAIN).build("Fast").write("dist/k.cubin", cubin)
    for path, config, status in (
        ("build/libt.a", "fast", 0),
        ("build/libt.a", "Fsat", 2),
        ("dist/k.cubin", "Relase", 2),
    ):
        assert folder.culens("--kernels", path, "--config", config).returncode == status
    assert folder.write(".culens.toml", 'config = "Fast"').culens("--kernels", "dist/k.cubin").returncode == 0


def test_a_name_that_is_overridden_is_not_checked(folder):
    folder.cmake(PLAIN).write(".culens.toml", 'config = "Mine"')
    assert folder.culens("--check", "--config", "Debug").returncode == 0


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('build-dirs = ["otu"]', "'otu' in 'build-dirs' does not exist"),
        ('leading-build = "biuld-all"', "did you mean 'build-all'?"),
        ('binaries = ["out/*.cubin", "out/*.so"]', "'out/*.so' in 'binaries' matches no file"),
        ('binaries = ["out"]', "end it with /**"),
        ('binaries = ["*/*.txt"]', "matches no binary"),
    ],
)
def test_what_is_not_built_yet_stops_only_the_gate(folder, cubin, setting, words):
    folder.write("out/k.cubin", cubin).write("build-all/notes.txt", "").write(".culens.toml", "\n" + setting)
    assert folder.culens("--check").returncode == 0
    done = folder.culens("--check", "--require", "optimized")
    assert done.returncode == 2 and ".culens.toml:1: " in done.stderr and words in done.stderr


@pytest.mark.parametrize(
    "glob",
    [
        "../out/*.cubin",
        "../**/out/**",
        "../out/{k,other}.cubin",
        "${workspaceFolder}/../out/k.cubin",
        "${workspaceFolder:p}/../out/k.cubin",
        "${userHome}/out/k.*",
        "~/out/k.*",
        "${env:PRODUCTS}/*",
    ],
)
def test_binaries_below_a_folder_with_brackets(tmp_path, monkeypatch, cubin, glob):
    top = Folder(tmp_path / "[x] {a,b}").write("out/k.cubin", cubin)
    monkeypatch.setenv("HOME", str(top.path))
    monkeypatch.setenv("PRODUCTS", str(top / "out"))
    folder = Folder(top / "p").write(".culens.toml", f'binaries = ["{glob}"]')
    assert [row["binary"] for row in folder.json("--kernels")["kernels"]] == [str(top / "out/k.cubin")]


@pytest.mark.parametrize(
    ("glob", "words"),
    [
        ("${env:CULENS_UNSET}/**", "CULENS_UNSET is not set"),
        ("${workspacefolder}/a", "did you mean 'workspaceFolder'"),
        ("!keep", "cannot be negated"),
        ("a\0", "null character"),
        ("{a,b}" * 30, "alternatives"),
    ],
)
def test_globs_that_are_refused(folder, glob, words):
    with pytest.raises(InputError, match=words):
        folder.snapshot(exclude=[glob])


FOLDERS = ["lib", "lib/inner", "src/lib", "library", "v[1]"]


@pytest.mark.parametrize(
    ("glob", "left_out"),
    [
        ("**/lib/**", "lib lib/inner src/lib"),
        ("**/lib", "lib lib/inner src/lib"),
        ("**/**/lib/", "lib lib/inner src/lib"),
        ("lib", "lib lib/inner"),
        ("/lib/", "lib lib/inner"),
        ("./lib/*", "lib lib/inner"),
        ("lib/**/own.cmake", "lib lib/inner"),
        ("*/lib/*", "src/lib"),
        ("lib*", "lib lib/inner library"),
        ("lib????", "library"),
        ("{src,library}/**", "src/lib library"),
        ("*.cmake", " ".join(FOLDERS)),
        ("v[1]", "v[1]"),
        ("[sv]*", "src/lib v[1]"),
        ("${workspaceFolder}/src", "src/lib"),
        ("", ""),
    ],
)
def test_exclude(tmp_path, glob, left_out):
    folder = Folder(tmp_path / "lib" / "[x]")
    folder.cmake("".join(f'include("{name}/own.cmake")\n' for name in FOLDERS) + PLAIN)
    for number, name in enumerate(FOLDERS):
        folder.write(
            f"{name}/own.cmake", f"add_library(t{number} kernel.cu)\ntarget_compile_options(t{number} PRIVATE -G0)"
        )
    reported = {path.removesuffix("/own.cmake") for _, path, _ in folder.alarms(exclude=[glob])}
    assert reported == set(FOLDERS) - set(left_out.split())


def test_a_glob_for_folders_leaves_out_the_folder_but_no_program_of_its_name(folder, cubin):
    folder.write("out/tests", cubin).write("tests/k.cubin", cubin)
    folder.write(".culens.toml", 'exclude = ["**/tests/**"]')
    assert [row["binary"] for row in folder.json("--kernels")["kernels"]] == ["out/tests"]
    assert is_excluded(str(folder / "tests"), folder.snapshot(exclude=["**/tests/**"]).settings.exclude)


@pytest.mark.parametrize(("name", "alarms"), [("common", 1), ("third_party", 0)])
def test_a_directory_added_from_outside_is_the_projects_own(folder, name, alarms):
    Folder(folder.path.parent / name).write("CMakeLists.txt", "add_compile_options(-G0)\n" + PLAIN).stock(PLAIN)
    folder.write("CMakeLists.txt", f"{HEADER}add_subdirectory(../{name} b)")
    assert folder.rules().count("removed-flag") == alarms


@pytest.mark.parametrize(
    ("broken", "line"),
    [('b = ["x"', 3), ('b = [\n  "x"\n  "y",\n]', 4), ('b = "x', 2), ("b", 2), ("a = 2", 2), ('b = """x', 2)],
)
def test_a_syntax_error_costs_one_statement(broken, line):
    document = tomltext.load(Source("/t", f"a = 1\n{broken}\nc = 3\n"))
    assert (document.table, document.error[0].line) == ({"a": 1, "c": 3}, line)


def test_keys_are_found_however_they_are_spelled():
    text = 'x = """\nb = [\n"""\r\ntool.culens.a = 1979-05-27T07:32:00Z\n[[y]]\n[ \'z\' . "w" ] # [q]\nb = [1.5, # ]\n [2], {c.d = \'#\'}]'
    assert tomllib.loads(text)["z"]["w"]["b"][2]["c"]["d"] == "#"
    places = toml_places(Source("/t", text))
    assert (places["tool", "culens", "a"].key.line, places["z", "w", "b", 2, "c", "d"].value.text) == (4, "'#'")
    nested = json_places(Source("/t", json.dumps({"culens": {"pathMap": {"a.b": "c"}}})))
    assert nested["culens", "pathMap", "a.b"].value.text == '"c"'


@given(st.lists(st.sampled_from([*"[]{},.=:\"'#\n\r \\", "a", '"b"', '"""', "/*", "1", "a = "])).map("".join))
def test_any_text_can_be_read(text):
    source = Source("/t", text)
    document = tomltext.load(source)
    assert document.table == tomllib.loads(document.readable.text)
    assert (document.error is None) == (document.readable is source)
    for place in (*toml_places(source).values(), *json_places(source).values()):
        assert place.key.text
