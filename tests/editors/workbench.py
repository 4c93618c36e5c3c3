"""Real VS Code: code-server with the built VSIX, in headless Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import quote, urlparse

from playwright.sync_api import expect, sync_playwright

from harness import REPOSITORY, run

EDITORS = REPOSITORY / ".tools/editors"
SCREENSHOTS = REPOSITORY / ".tools/screenshots"
WITHOUT_CULENS = os.pathsep.join(entry for entry in os.get_exec_path() if not shutil.which("culens", path=entry))
_QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "editor.minimap.enabled": False,
    "telemetry.telemetryLevel": "off",
    "security.workspace.trust.startupPrompt": "never",
}
_NO_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
]
expect.set_options(timeout=90_000)


class Workbench:
    def __init__(self, browser, url, opened):
        self._browser, self._url = browser, url
        self.page = browser.new_page(viewport={"width": 1200, "height": 600})
        self.page.set_default_timeout(90_000)
        self.page.route(
            lambda address: address.startswith("http") and urlparse(address).hostname != "127.0.0.1",
            lambda route: route.abort(),
        )
        self.page.goto(f"{url}?{'folder' if opened.is_dir() else 'workspace'}={quote(str(opened))}")
        self.page.locator(".explorer-item").first.wait_for()

    def new_window(self, opened):
        """It has an extension host of its own, and shares the extensions' storage."""
        return Workbench(self._browser, self._url, opened)

    def _choose(self, typed, shown):
        self.page.locator(".quick-input-box input").fill(typed)
        self.pick(shown)

    def pick(self, text):
        """The rows of the last list are only hidden, and are used again for other items."""
        self.page.locator(".quick-input-list .monaco-list-row:visible", has_text=text).first.click()

    def command(self, title):
        self.page.keyboard.press("F1")
        self._choose(">" + title, title)

    def open(self, name):
        self.page.locator(".explorer-item").get_by_text(name, exact=True).click()
        expect(self.page.locator(".tab.active")).to_contain_text(name)

    def word(self, line, text):
        """The middle of a word in the editor."""
        found = self.page.locator(".editor-instance .view-line", has_text=line).first
        found.wait_for()
        return found.evaluate(
            """(line, text) => {
                const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
                while (walker.nextNode() && !walker.currentNode.data.includes(text));
                const range = document.createRange(), at = walker.currentNode.data.indexOf(text);
                range.setStart(walker.currentNode, at);
                range.setEnd(walker.currentNode, at + text.length);
                const box = range.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }""",
            text,
        )

    def popup(self, ask, selector, text):
        """A click can miss, and a popup closes, when the editor is laid out again; a user would ask once more."""
        for attempts_left in reversed(range(10)):
            self.page.keyboard.press("Escape")
            ask()
            try:
                expect(self.page.locator(selector + ":visible").first).to_contain_text(text, timeout=8000)
                return
            except AssertionError:
                if not attempts_left:
                    raise

    def hover(self, line, text, says):
        def ask():
            self.page.mouse.click(*self.word(line, text))
            self.command("Show or Focus Hover")

        self.popup(ask, ".monaco-hover", says)

    def shows(self, selector, text):
        expect(self.page.locator(selector, has_text=text).first).to_be_visible()

    def status_is(self, text):
        self.shows(".statusbar-item", text)

    def status_explains(self, text):
        """In its tooltip. VS Code drops a toast that closely follows others, so tests cannot wait for one."""
        expect(self.page.locator(f'.statusbar-item [aria-label*="{text}"]').first).to_be_visible()

    def click_status(self, text):
        self.page.locator(".statusbar-item", has_text=text).click()

    def show_kernels(self):
        """Opens the Kernels view, and returns the rows of its kernels."""
        self.page.locator(".pane-header", has_text="Kernels").click()
        return self.page.locator(".customview-tree .monaco-list-row", has_text="line info:")

    def screenshot(self, name):
        self.page.screenshot(path=SCREENSHOTS / f"{name}.png", animations="disabled")


@contextmanager
def workbench(home, opened, settings, path=None, trusted=True, extensions=()):
    """`opened` is a folder or a workspace file; `settings` are the machine's."""
    for scope, values in (("Machine", settings), ("User", _QUIET)):
        (home / "data" / scope).mkdir(parents=True, exist_ok=True)
        (home / "data" / scope / "settings.json").write_text(json.dumps(values))
    environment = os.environ | {"EXTENSIONS_GALLERY": "{}", "XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home)}
    environment |= {"PATH": path or os.environ["PATH"], "VSCODE_CLI": "1"}  # or a login shell would reset PATH
    entry = [
        EDITORS / "bin/node",
        EDITORS / "share/code-server/out/node/entry.js",
        "--user-data-dir",
        home / "data",
        "--extensions-dir",
        home / "extensions",
    ]
    for extension in (REPOSITORY / "dist/culens.vsix", *extensions):
        run(*entry, "--install-extension", extension, env=environment)
    options = [
        "--bind-addr",
        "127.0.0.1:0",
        "--auth",
        "none",
        "--disable-telemetry",
        "--disable-update-check",
        "--disable-proxy",
    ]
    options += ["--disable-workspace-trust"] * trusted
    server = subprocess.Popen(
        [*entry, *options], env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        url = next(match[1] for line in server.stdout if (match := re.search(r"listening on (http:\S+)", line)))
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_NO_NETWORK)
            code = Workbench(browser, url, opened)
            try:
                yield code
            except Exception:
                code.screenshot("failure-" + home.name)
                raise
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
