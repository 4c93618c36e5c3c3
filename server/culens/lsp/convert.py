"""Between the protocol's positions, URIs and edits, and ours."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlparse

from lsprotocol import types
from pygls.uris import to_fs_path

from culens.model.finding import Finding, Severity
from culens.rules import registry
from culens.text.source import Edit, Source, Span

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri: str) -> str | None:
    """None for a document that is no file. One file has one path, however its URI is spelled."""
    if urlparse(uri).scheme != "file":
        return None
    path = (to_fs_path(uri) if os.name == "nt" else unquote(urlparse(uri).path, errors="surrogateescape")) or ""
    drive, rest = os.path.splitdrive(os.path.normpath(path))
    return (drive.upper() if len(drive) == 2 else drive) + rest if os.path.isabs(path) and "\0" not in path else None


class Converter:
    def __init__(self, encoding: str, takes_versions: bool, rule_link: str) -> None:
        self.takes_versions = takes_versions
        self.rule_link = rule_link
        """The client's address for a rule's page, with `{rule}` for the name. Empty if it has none."""
        self.documents: dict[str, tuple[str, int | None]] = {}
        """The text and the version of each open one."""
        self.codec, self.unit = _CODECS[encoding]
        self.uris: dict[str, str] = {}
        """As the client spells those that it has opened."""

    def uri(self, path: str) -> str:
        return self.uris.get(path) or Path(path).as_uri()

    def position(self, source: Source, offset: int) -> types.Position:
        line, column = source.position(offset)
        before = source.text[offset - column : offset]
        return types.Position(
            line, column if before.isascii() else len(before.encode(self.codec, "replace")) // self.unit
        )

    def offset(self, source: Source, position: types.Position) -> int:
        line = source.line_span(position.line)
        before = line.text.encode(self.codec, "replace")[: position.character * self.unit]
        return line.start + len(before.decode(self.codec, "ignore"))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.source, span.start), self.position(span.source, span.end))

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(types.Location(self.uri(span.path), self.range(span)), message)
            for span, message in finding.related
        ]
        page = None
        if self.rule_link and finding.rule in registry.NAMES:
            page = types.CodeDescription(self.rule_link.replace("{rule}", finding.rule))
        return types.Diagnostic(
            self.range(finding.span),
            (finding.brief or finding.message).encode("utf-8", "replace").decode(),
            severity=_SEVERITIES[finding.severity],
            code=finding.rule,
            code_description=page,
            source="culens",
            related_information=related or None,
        )

    def version(self, path: str) -> int | None:
        return self.documents.get(path, ("", None))[1]

    def edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit | None:
        """None if a document has changed since; or for bytes that are not UTF-8, which the protocol cannot carry."""
        by_source: dict[Source, list[types.TextEdit]] = {}
        for span, text in edits:
            if text.encode("utf-8", "replace").decode() != text:
                return None
            by_source.setdefault(span.source, []).append(types.TextEdit(self.range(span), text))
        versioned = []
        for source, own in by_source.items():
            text, version = self.documents.get(source.path, (source.text, None))
            if text != source.text:
                return None
            document = types.OptionalVersionedTextDocumentIdentifier(self.uri(source.path), version)
            versioned.append(types.TextDocumentEdit(document, own))
        if self.takes_versions:
            return types.WorkspaceEdit(document_changes=versioned)
        return types.WorkspaceEdit(changes={self.uri(source.path): own for source, own in by_source.items()})
