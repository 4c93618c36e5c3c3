import re
from pathlib import Path

import pytest
from cmakelang import lex, parse


def cases(name):
    _, *parts = re.split(r"^=== (.*)\n", Path(__file__).with_name(name).read_text(), flags=re.M)
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        title, states, defines = (part.strip() for part in (heading + "||").split("|")[:3])
        pairs = [dict(pair.split("=") for pair in words.split()) for words in (states, defines)]
        yield pytest.param(text, *pairs, id=title)


@pytest.mark.parametrize(("text", "states", "defines"), list(cases("faults.cases")))
def test_fault_is_found_and_fixed(folder, request, text, states, defines):
    folder.cmake(text)
    own_flags = {name: value for name, value in defines.items() if name.endswith("FLAGS")}
    assert folder.alarms(define=own_flags) == folder.expected_alarms()
    for source in folder.fix(define=own_flags):
        parse.parse(lex.tokenize(source.text))
    assert folder.alarms(define=own_flags) == []
    assert folder.fix(define=own_flags) == []
    folder.settings = {"define": defines}
    assert folder.states().items() >= states.items()
    if request.config.getoption("--build-every-fix"):
        assert {config: folder.really_built(config) for config in states} == states


@pytest.mark.parametrize(("text", "states", "defines"), list(cases("quiet.cases")))
def test_correct_project_gets_no_alarm(folder, text, states, defines):
    folder.cmake(text).settings = {"define": defines}
    assert folder.alarms() == []
    assert folder.states().items() >= states.items()
