"""Something that bears on the flags could not be followed or read.

Level: info.

culens runs nothing, so it does not know what a program prints, or what a missing file would do. It then calls no flag
missing, lost or ignored, the compiles concerned are `unknown`, and `--require` does not pass. A build tree settles most
of this: configure once. The rule also reports syntax errors, limits that were reached, build systems that are not read,
files that are unreadable or damaged, and a command on which culens itself failed.

```cmake
execute_process(COMMAND echo -lineinfo OUTPUT_VARIABLE extra OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE ${extra})
```
"""

from collections.abc import Iterator

from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.registry import NAMES
from culens.rules.suppression import unknown_rules_in_comments
from culens.text.spelling import suggestion
from culens.workspace.gaps import gaps

NAME = "not-analyzed"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for gap in gaps(snapshot):
        if not gap.is_ordinary:
            yield Finding(NAME, Severity.INFO, gap.span, gap.message)
    for comment, name in unknown_rules_in_comments(snapshot):
        message = f"This comment silences nothing: unknown rule '{name}'{suggestion(name, NAMES) or '.'}"
        yield Finding(NAME, Severity.INFO, comment, message)
