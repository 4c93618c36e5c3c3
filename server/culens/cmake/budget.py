"""The limits of an evaluation. Each is far above what real projects need."""

MAX_STEPS = 400_000
"""Commands and loop turns in one evaluation. Handling a long value counts as several."""
STEPS_PER_FILE = 5_000
"""Each file that is read raises that limit, since a large project runs more."""
MAX_PROJECT_STEPS = 2_000_000
"""Past this, over all variants of a project, no further variant is started."""
MAX_STEPS_FOR_PLAIN_PRESETS = 60_000
"""The same for presets that touch no debug flag."""
MAX_LOOP_TURNS = 50_000
MAX_CALL_DEPTH = 100
MAX_VALUE_LENGTH = 8 << 20
MAX_REGEX_SECONDS = 1
MAX_UNDECIDED_DEPTH = 40
MAX_GLOB_ENTRIES = 500_000
MAX_SWITCHES = 16


class Exhausted(Exception):
    """A limit was reached. Evaluation resumes after the top-level statement, unless the limit is `final`."""

    def __init__(self, reason: str, final: bool = False) -> None:
        super().__init__(reason)
        self.final = final
