import pytest

PICKS_DEBUG = """
option({name} "" {default})
if({name})
  set(CMAKE_BUILD_TYPE Debug CACHE STRING "" FORCE)
  {more}
endif()
add_library(t kernel.cu)
"""


@pytest.mark.parametrize(("name", "more"), [("CHECKED", ""), ("DEMO_DEBUG", "add_definitions(-DCHECKS)")])
def test_a_switch_that_is_on_by_default_is_named_and_left_alone(folder, name, more):
    folder.cmake(PICKS_DEBUG.format(name=name, default="ON", more=more))
    (finding,) = folder.findings(select=["forced-build-type"])
    assert finding.severity == "warning" and name in finding.message
    assert folder.fix() == []
    assert folder.alarms(define={name: "ON"}) == []


def test_giving_a_switch_with_another_purpose_asks_for_no_debug_build(folder):
    folder.cmake(PICKS_DEBUG.format(name="WITH_TESTS", default="OFF", more="enable_testing()"))
    assert folder.alarms(define={"WITH_TESTS": "ON"}) == [("forced-build-type", "CMakeLists.txt", 5)]
