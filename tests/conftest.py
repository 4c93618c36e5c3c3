import pytest
from hypothesis import settings

from harness import Folder

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=150)
settings.register_profile("long", database=None, deadline=None, max_examples=3000)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--build-every-fix", action="store_true", help="build all fixed projects, not one a rule")
    parser.addoption("--planted", default="24", help="how many projects with a fault to generate, or FIRST-LAST")
    parser.addoption("--programs", type=int, default=3, help="how many programs to generate and ask for verdicts")
    parser.addoption("--damaged", type=int, default=20, help="how many times to damage each tree for the gate")


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    for name in ("CUDAFLAGS", "CUDAARCHS", "CUDACXX", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "CULENS_DEBUG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def folder(tmp_path):
    """The space is on purpose."""
    return Folder(tmp_path / "my project")


def pytest_terminal_summary(terminalreporter):
    """How many of the planted faults got a fix."""
    reports = [report for outcome in ("passed", "failed") for report in terminalreporter.stats.get(outcome, ())]
    projects = [value for report in reports for name, value in report.user_properties if name == "fixes"]
    if findings := [fixes for project in projects for _, fixes in project]:
        with_fix, safe = sum(map(bool, findings)), sum(fixes[0] for fixes in findings if fixes)
        terminalreporter.write_line(
            f"{len(projects)} generated projects: {len(findings)} findings, {with_fix} with a fix, {safe} with a safe one"
        )
