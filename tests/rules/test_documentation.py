"""Each rule's example is found, is fixed as documented, and then really builds."""

import re
import sys

import pytest

from culens.rules import registry
from harness import HEADER, REPOSITORY, examples, run


@pytest.mark.parametrize("name", list(registry.TEXT_RULES))
def test_example_in_cmake(folder, name):
    bad, *good = examples(name, "cmake")
    for source in examples(name, "cuda"):
        folder.write("kernel.cu", source)
    assert name in folder.cmake(bad).rules()
    if good:
        folder.fix(select=[name])
        assert (folder / "CMakeLists.txt").read_text().removeprefix(HEADER) == good[0].removeprefix(HEADER)
        assert name not in folder.rules()
        config = "Debug" if "-G" in good[0] else "RelWithDebInfo"
        assert folder.states()[config] == folder.really_built(config)


@pytest.mark.parametrize("name", [name for name in registry.BINARY_RULES if examples(name, "sh")])
def test_example_on_binaries(folder, name):
    (script,) = examples(name, "sh")
    if "cmake" in script:
        folder.cmake("add_library(kernels kernel.cu)")
    folder.sh(script)
    assert [rule for rule in folder.rules() if rule in registry.BINARY_RULES] == [name]


def test_the_generated_pages_are_up_to_date():
    run(sys.executable, REPOSITORY / "scripts/write_docs.py", "--check")


def test_every_rule_module_is_registered():
    modules = (REPOSITORY / "server/culens").glob("**/rules/*.py")
    names = {match[1] for path in modules if (match := re.search(r'^NAME = "(.*)"', path.read_text(), re.M))}
    assert names == set(registry.NAMES), "list the rule in rules/registry.py"
