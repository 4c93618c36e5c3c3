"""A server that is missing, cannot be installed, or crashes."""

import os
import signal
import sys
import time

from playwright.sync_api import expect

from editors.workbench import WITHOUT_CULENS, workbench
from harness import CULENS, Folder

RUNNING = "No CUDA build"
OFFER = "culens needs its server"


def program(folder, name, script):
    folder.write(name, "#!/bin/sh\n" + script)
    (folder / name).chmod(0o755)
    return folder / name


def environments(home):
    return sorted(home.glob("data/User/globalStorage/culens.culens/servers/*"))


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_status_item_installs_and_says_what_went_wrong(folder, tmp_path, monkeypatch):
    """The Python is absent at first, then has no venv module, and then is a real one whose pip has no index."""
    for name, value in {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": ""}.items():
        monkeypatch.setenv(name, value)
    tools = Folder(tmp_path / "tools")
    settings = {"culens.server.python": str(tools / "python")}
    with workbench(tmp_path, folder.stock("kernel.cu").path, settings, path=WITHOUT_CULENS) as code:
        code.page.get_by_role("button", name="Not now").click()
        code.status_is("culens: install the server")
        code.command("culens: Pick the Leading Build")
        code.shows(".notification-toast", OFFER)
        code.screenshot("no-server")
        code.page.get_by_role("button", name="Not now").click()

        code.click_status("culens: install the server")
        code.status_explains("Python 3.11 or newer was not found")
        code.shows(".output-view .view-line", "was not found")

        program(tools, "python", '[ "$2" = -c ]\n')
        code.click_status("culens: install failed")
        code.status_explains("python3-venv")

        program(tools, "python", f'exec "{sys.executable}" "$@"\n')
        code.click_status("culens: install failed")
        code.status_explains("pip could not install the server")
        code.status_is("culens: install failed")
        assert environments(tmp_path) == []


def test_a_crashed_server_is_started_again_until_it_keeps_crashing(folder, tmp_path):
    tools = Folder(tmp_path / "tools").write("pids", "")
    working = f'echo $$ >> "{tools / "pids"}"\nexec "{CULENS}" "$@"\n'
    server = program(tools, "server", working)
    folder.cmake("add_compile_options(-G0)\nadd_library(t kernel.cu)")

    def pids():
        return (tools / "pids").read_text().split()

    with workbench(tmp_path, folder.path, {"culens.server.path": str(server)}) as code:
        code.open("CMakeLists.txt")
        squiggles = code.page.locator(".squiggly-error")
        for started in (1, 2, 3):
            wait_for(lambda started=started: len(pids()) == started)
            code.status_is(RUNNING)
            expect(squiggles).to_have_count(1)
            os.kill(int(pids()[-1]), signal.SIGKILL)
        code.status_explains("the server crashed 3 times")
        code.status_is("culens: server stopped")
        expect(squiggles).to_have_count(0)

        program(tools, "server", "exit 1\n")
        code.click_status("culens: server stopped")
        code.status_explains("did not start")

        program(tools, "server", working)
        code.click_status("culens: server stopped")
        code.status_is(RUNNING)
        expect(squiggles).to_have_count(1)


def python_with_a_slow_pip(tools):
    """The Nth pip says `started-N`, and waits for its exit status in `status-N`. It links to the tests' server."""
    script = f"""
        case "$3" in
          venv) for last; do :; done; rm -rf "$last/bin"; mkdir -p "$last/bin"; cp "$0" "$last/bin/python" ;;
          pip)
            n=1; until mkdir "{tools.path}/started-$n" 2>/dev/null; do n=$((n + 1)); done
            until [ -s "{tools.path}/status-$n" ]; do sleep 0.1; done
            [ "$(cat "{tools.path}/status-$n")" = 0 ] && ln -s "{CULENS}" "$(dirname "$0")/culens" ;;
        esac
    """
    return program(tools, "python", script)


def test_two_windows_do_not_harm_each_others_server(folder, tmp_path):
    tools, other = Folder(tmp_path / "tools"), Folder(tmp_path / "other").stock("kernel.cu")
    settings = {"culens.server.python": str(python_with_a_slow_pip(tools))}
    with workbench(tmp_path, folder.stock("kernel.cu").path, settings, path=WITHOUT_CULENS) as first:
        first.shows(".notification-toast", OFFER)
        second = first.new_window(other.path)
        second.shows(".notification-toast", OFFER)

        # Both install at once. The first finishes while the second runs, which then fails.
        for number, window in enumerate((first, second), 1):
            window.click_status("culens: install the server")
            wait_for((tools / f"started-{number}").exists)
            window.status_is("culens: installing")
        tools.write("status-1", "0")
        first.status_is(RUNNING)
        tools.write("status-2", "1")
        second.status_is("culens: install failed")
        (shared,) = environments(tmp_path)

        second.click_status("culens: install failed")
        second.status_is(RUNNING)
        assert not (tools / "started-3").exists()

        # A repair leaves what a window uses, and clears away what none does.
        abandoned = shared.with_name("0-abandoned")
        abandoned.mkdir()
        tools.write("status-3", "0")
        second.command("culens: Install the Server")
        wait_for(lambda: not abandoned.exists())
        second.status_is(RUNNING)
        assert len(environments(tmp_path)) == 2 and (shared / "bin/culens").exists()
