"""The hover at any place in any file."""

from culens.queries.snapshot import Snapshot
from culens.report.build_file_hover import hover_in_build_file
from culens.report.document import Hover
from culens.report.source_hover import hover_in_source
from culens.text.paths import is_code
from culens.text.source import Source


def hover_at(snapshot: Snapshot, source: Source, offset: int) -> Hover | None:
    """A file named like a header, such as flags.inc, may still be a build file."""
    found = hover_in_source(snapshot, source, offset) if is_code(source.path) else None
    return found or hover_in_build_file(snapshot, source, offset)
