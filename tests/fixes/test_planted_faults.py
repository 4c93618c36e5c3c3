"""Every fix that is offered for a generated project is applied, and real CMake's commands are compared."""

import planted
import real_commands

from culens.text.edits import edited_texts
from harness import checked

HINTS = ["missing-lineinfo", "missing-device-debug", "deprecated-findcuda"]


def pytest_generate_tests(metafunc):
    first, _, last = metafunc.config.getoption("--planted").rpartition("-")
    metafunc.parametrize("seed", range(int(first or 0), int(last)))


def all_commands(folder, project):
    return {
        (top, *setup): real_commands.commands(folder / top, *setup)
        for top in project.tops
        for setup in real_commands.SETUPS
    }


def problems(finding, fix, before, after):
    for setup, old in before.items():
        if old is not None:
            found = list(real_commands.damage(old, after[setup], finding.rule == "forced-build-type"))
            found += real_commands.harm(old, after[setup]) if fix.safe and not found else ()
            yield from (f"{setup}: {problem}" for problem in found)


def test_no_fix_does_harm(folder, seed, record_property):
    project = planted.Project(seed)
    for name, text in project.files.items():
        folder.write(name, text)
    findings = [found for found in checked(folder.snapshot(ignore=HINTS)) if found.finding.severity != "info"]
    record_property("fixes", [(found.finding.rule, [fix.safe for fix in found.fixes]) for found in findings])
    before = all_commands(folder, project) if any(found.fixes for found in findings) else {}
    alarms = folder.alarms()
    for finding, fixes, _ in findings:
        for fix in fixes:
            texts = edited_texts(fix.edits)
            for new in texts.values():
                folder.write(new.path, new.text)
            shown = f"{fix.title}\n" + "\n".join(
                f"--- before\n{old.text}--- after\n{new.text}" for old, new in texts.items()
            )
            assert list(problems(finding, fix, before, all_commands(folder, project))) == [], shown
            assert len(folder.alarms()) < len(alarms), shown
            for old in texts:
                folder.write(old.path, old.text)
