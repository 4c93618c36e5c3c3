import re
import shutil

import pytest

from harness import REPOSITORY


@pytest.fixture
def example(folder):
    """The example project, built: `blur` has no line info until the library is fixed."""
    shutil.copytree(REPOSITORY / "examples/filters", folder.path, dirs_exist_ok=True)
    (folder / ".git").mkdir()
    return folder.build()


@pytest.fixture
def documented():
    """The set-up that the manual gives in a language, verbatim."""
    manual = (REPOSITORY / "docs/editors.md").read_text()
    return lambda language: "".join(re.findall(rf"```{language}\n(.*?)```", manual, re.S))
