import pytest
from cmakelang import lex, parse

from harness import cases


@pytest.mark.parametrize(("text", "states", "defines"), cases("faults"))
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


@pytest.mark.parametrize(("text", "states", "defines"), cases("quiet"))
def test_correct_project_gets_no_alarm(folder, text, states, defines):
    folder.cmake(text).settings = {"define": defines}
    assert folder.alarms() == []
    assert folder.states().items() >= states.items()
