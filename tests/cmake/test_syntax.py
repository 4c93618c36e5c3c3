import pytest

from culens.systems.cmake.syntax import parse
from culens.text.source import Source


def names(text):
    return [command.name for command in parse(Source("CMakeLists.txt", text)).commands if not command.broken]


@pytest.mark.parametrize(
    "typed",
    ["target_comp", "set(a", "set(a $<$<CONFIG:", "set(a [[b", "if(a)", "endif()", "set(a ${b)", ")", 'set(a "b'],
)
def test_a_half_typed_line_costs_only_itself(typed):
    found = names(f"first()\n{typed}\nsecond(x)\nthird(y)\n")
    assert (found[0], *found[-2:]) == ("first", "second", "third")


def test_comments_and_brackets_hide_commands():
    assert names("#[=[ a()\n]] b() ]=] c([[ d() )]] # e()\n) # f()") == ["c"]


def test_errors_point_at_their_place():
    ((span, message),) = parse(Source("", "a()\n  foreach(x)\n")).errors
    assert (span.line, span.column, message) == (2, 3, "foreach() has no endforeach()")


def test_lines_that_end_in_cr_alone_are_refused_as_by_cmake():
    assert "LF or CRLF" in parse(Source("", "a()\rb()\r")).errors[0][1]
