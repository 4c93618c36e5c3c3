"""The changes that can be made by looking at the flags alone."""

from collections.abc import Iterator, Sequence

from culens.model import change as changes
from culens.model.change import Change, GiveToNvcc, Proposal
from culens.systems.editing import architectures
from culens.systems.editing.words import remove_from_lines
from culens.text.source import Edit, Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.command_line import CommandLine, Flag


class FlagEditor:
    """Right as it is for plain text. A build system overrides the four small steps, and adds to `propose`."""

    def removals(self, words: Sequence[Span]) -> Iterator[list[Edit]]:
        """The ways to take words out, the tidiest first."""
        yield [remove_from_lines(words)]

    def add_before(self, word: Span, flag: str, argument: Flag) -> list[Edit]:
        """`argument` is how the word gets to the command line, which may decide the separator."""
        return [Edit(word.just_before, flag + " ")]

    def share_a_statement(self, one: Span, other: Span) -> bool:
        return True

    def respell_in_list(self, word: Span) -> tuple[Span, str] | None:
        """The right form of a malformed entry in the build system's own list of architectures."""
        return None

    def propose(self, change: Change) -> Iterator[Proposal]:
        match change:
            case changes.Respell():
                yield from self._respell(change)
            case changes.RemoveFlag():
                yield from map(change.by, self.removals([change.word]))
            case changes.KeepOut() if not change.keeping:
                yield from (change.by(way, f"Remove {change.word.text}") for way in self.removals([change.word]))
            case changes.RemovePassedFlag():
                words, _ = self.passed_word(change.compiles[0].line, change.option, change.word.text)
                yield from map(change.by, self.removals(words) if words else ())
            case changes.AddBeside():
                yield change.by(self.add_before(change.word, change.flag, change.argument))
            case changes.GiveToNvcc():
                yield change.by(self._give_to_nvcc(change))
            case changes.RespellArchitectures():
                yield architectures.respell(change, self.respell_in_list)
            case changes.DropArchitectures():
                yield from architectures.drop(change, self.removals)

    def passed_word(self, line: CommandLine, option: GivenOption, word: str) -> tuple[list[Span], bool]:
        """Where a word for a stage was written; with the option that passes it, and True, if that passes no other."""
        value, name = line.flags[option.value_at].span_of(word), line.flag(option).span
        if value is None:
            return [], False
        if option.passed_on() != [word] or name is None or not self.share_a_statement(name, value):
            return [value], False
        if option.at == option.value_at:
            return [Span(value.source, name.start, value.end)], True
        return [name, value], True

    def _respell(self, change: changes.Respell) -> Iterator[Proposal]:
        """Where another line gives -lineinfo already, it may be enough that the word goes."""
        if change.spelling == "-lineinfo" and any(c.line.meaning.named("-lineinfo") for c in change.compiles):
            title = f"Remove {change.word.text}, which leaves -lineinfo"
            yield from (change.by(way, title) for way in self.removals([change.word]))
        yield change.by([Edit(change.word, change.spelling)])

    def _give_to_nvcc(self, change: GiveToNvcc) -> list[Edit]:
        line = change.compiles[0].line
        words, with_option = self.passed_word(line, change.option, change.word.text)
        passing = line.flag(change.option)
        if not words or passing.span is None:
            return []
        source, start, end = words[0].source, words[0].start, words[-1].end
        if with_option:
            if source.text[start:end].count('"') % 2:  # as in -Xptxas "-lineinfo"
                start, end = (start, end + 1) if source.text[end] == '"' else (start - 1, end)
            return [Edit(Span(source, start, end), change.flag)]
        with_comma = Span(source, start - 1, end) if source.text[start - 1] == "," else Span(source, start, end + 1)
        if "," not in with_comma.text:
            return []
        return [*self.add_before(passing.span, change.flag, passing), Edit(with_comma, "")]
