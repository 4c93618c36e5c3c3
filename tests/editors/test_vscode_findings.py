"""What is shown at a finding, and at a flag."""

from playwright.sync_api import expect

from editors.workbench import workbench


def test_a_finding_is_short_at_a_kernel_and_links_to_its_rule(example, tmp_path):
    with workbench(tmp_path, example.path, {}) as code:
        code.open("filters.cu")
        code.page.locator(".squiggly-warning").wait_for()
        code.hover("__global__", "blur", "No line info in build/app. Add -lineinfo to target filters")
        hover = code.page.locator(".monaco-hover:visible").first
        expect(hover.get_by_text("registers")).to_be_in_viewport()
        assert hover.inner_text().count("compute-sanitizer") == 1
        hover.get_by_text("kernel-without-lineinfo").click()
        code.shows(".tab.active", "Preview kernel-without-lineinfo.md")

        code.page.locator("[id='status.problems']").click()  # the preview has taken the keyboard
        code.page.locator(".markers-panel").get_by_text("partial-lineinfo").click()
        code.shows(".tab.active", "Preview partial-lineinfo.md")


def test_a_flags_hover_leads_to_the_rest_and_says_what_was_not_judged(folder, tmp_path):
    sources = [f"k{number:02}.cu" for number in range(12)]
    for name in sources:
        folder.write(name, "")
    folder.cmake(f"""
        add_compile_options($<$<CONFIG:Release>:-lineinfo>)
        add_compile_options($<$<CONFIG:Debug>:--device-debug>)
        add_library(t {" ".join(sources)})
    """)
    with workbench(tmp_path, folder.path, {"culens.config": "Release"}) as code:
        code.open("CMakeLists.txt")
        code.hover("CONFIG:Release", "lineinfo", "k07.cu and 4 more (t). For all, run culens --flags --format json")
        code.hover("CONFIG:Debug", "device", "In builds that are not judged:Debug: reaches k00.cu")
        code.screenshot("flag")
