"""Finds kernels, functions and lambdas by their braces. It needs no parser, and half-typed code does not stop it."""

import re
from enum import StrEnum
from typing import NamedTuple

from culens import limits
from culens.binary.names import split_outside_brackets
from culens.cuda.lexical import ELSE, ENDIF, IF, closing, code_of
from culens.cuda.macros import Macro, expand
from culens.text.pattern import lazy
from culens.text.source import Source, Span

_STRUCTURE = lazy(f"[{{}};{IF}{ELSE}{ENDIF}]")
_LAMBDA = lazy(
    r"\[[^\[\];{}]{0,300}+\]((?:\s*+\w++){0,4}+)\s*+(?:<[^<>;{}]{0,200}+>\s*+)?"
    r"(?:\(((?:[^();{}]++|\([^();{}]*+\)){0,40}+)\))?((?:\s*+\w++){0,4}+)\s*+(?:->[^{};]{0,200}+)?\{"
)
_NAMESPACE = lazy(r"\bnamespace\b\s*((?:[\w:]|\s+inline\s+)*)\s*$")
_TYPE = lazy(
    r"\b(?:struct|class|union)\s+(?:\w+\([^()]*\)\s*|[A-Z_]+\s+(?=\w))*+(\w+)\s*(?:<.*>\s*)?(?:final\s*)?(?::(?!:).*)?$",
    re.S,
)
_NAME = lazy(r"((?:\w+\s*(?:<[^<>]*>)?\s*::\s*){0,9})(operator\s*(?:\(\)|[^\s\w(]+)|~?\w+)\s*(<[^(){}]*>)?\s*$")
_BACKWARDS = lazy(r"\s*+\w++~?(?:\s*+::\s*+(?:>[^<>]*+<)?\w++)*")
_NOT_A_NAME = lazy(r"__\w+__|__declspec|__attribute|alignas|decltype|noexcept|requires|throw|sizeof")
_DECLARATOR_END = lazy(r"\s*(?:(?:const|noexcept|override|final|&)\s*)*(?:->|:(?!:)|requires\b)")


class Kind(StrEnum):
    KERNEL = "kernel"
    FUNCTION = "function"
    LAMBDA = "lambda"


class Function(NamedTuple):
    kind: Kind
    name: str
    """For a lambda, that of the function around it."""
    name_span: Span
    """For a kernel that a macro makes, the macro's name."""
    extent: Span
    """From its name to the end of its body."""
    defined: bool
    on_device: bool
    scope: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    is_template: bool = False
    specialisation: str = ""
    owner: str = ""
    """The class of a method."""
    specialised_for: tuple[str, ...] = ()
    """The arguments of `specialisation`, with constants and aliases spelled out."""


class _Scope(NamedTuple):
    kind: str
    names: tuple[str, ...] = ()
    function: Function | None = None


def scan(source: Source, macros: dict[str, Macro]) -> list[Function]:
    """In the order of the text."""
    return sorted(_Scanner(source, macros).run(), key=lambda function: function.extent.start)


class _Scanner:
    def __init__(self, source: Source, macros: dict[str, Macro]) -> None:
        self.source = source
        self.macros = macros
        self.code = code_of(source)
        self.found: list[Function] = []
        self.stack: list[_Scope] = []
        self.uses_macro = re.compile(rf"\b(?:{'|'.join(macros) or '(?!)'})\b")
        self.made: dict[int, list[Function]] = {}

    def run(self) -> list[Function]:
        self._take_out_kernel_makers()
        code, stack, start = self.code, self.stack, 0
        lambdas = {match.end() - 1: match for match in _LAMBDA.finditer(code) if self._starts_lambda(match.start())}
        branches: list[tuple[list[_Scope], int]] = []
        for match in _STRUCTURE.finditer(code):
            token, at = match[0], match.start()
            in_code = bool(stack) and stack[-1].kind == "code"
            if token == ";":
                if not in_code:
                    self._end_statement(start, at)
                start = at + 1
            elif token == "{":
                if not in_code and at not in lambdas and code.count("(", start, at) > code.count(")", start, at):
                    stack.append(_Scope("code", (str(start),)))  # a default argument: the header goes on after it
                else:
                    stack.append(self._lambda(lambdas[at]) if at in lambdas else self._open(start, at, in_code))
                start = at + 1
            elif token == "}":
                scope = stack.pop() if stack else _Scope("")
                self._close(scope, at + 1)
                start = int(scope.names[0]) if scope.kind == "code" and scope.names else at + 1
            elif token == IF:
                branches.append((stack[-limits.SCOPE_DEPTH :], len(stack)))
            elif branches and token == ELSE:
                kept, depth = branches[-1]
                stack[max(depth - limits.SCOPE_DEPTH, 0) :] = kept
            elif branches:
                branches.pop()
        for scope in stack:
            self._close(scope, len(code))
        return self.found

    def _take_out_kernel_makers(self) -> None:
        """A macro call that makes whole kernels becomes an empty statement, which stands for them."""
        pieces: list[str] = []
        done = 0
        for match in self.uses_macro.finditer(self.code):
            call = (
                re.compile(r"\s*\(").match(self.code, match.end())
                if self.macros[match[0]].parameters is not None
                else None
            )
            end = closing(self.code, call.end() - 1) if call else match.end()
            if match.start() < done or end < 0 or len(self.macros[match[0]].body) < len("__global__{}"):
                continue
            text = expand(self.code[match.start() : end], self.macros)
            if "{" in text and "__global__" in text:
                spans = Span(self.source, *match.span()), Span(self.source, match.start(), end)
                inner = [f for f in _Scanner(Source("", text), {}).run() if f.kind is Kind.KERNEL]
                self.made[end - 1] = [f._replace(name_span=spans[0], extent=spans[1]) for f in inner]
                pieces += self.code[done : match.start()], ";".rjust(end - match.start())
                done = end
        self.code = "".join(pieces) + self.code[done:]

    def _starts_lambda(self, at: int) -> bool:
        before = self.code[max(at - limits.LOOK_AROUND, 0) : at].rstrip()
        return before.endswith("return") or not (before[-1:].isalnum() or before.endswith(("_", "]", ")")))

    def _namespaces(self) -> tuple[str, ...]:
        return tuple(
            name for scope in self.stack[: limits.SCOPE_DEPTH] if scope.kind == "namespace" for name in scope.names
        )

    def _end_statement(self, start: int, end: int) -> None:
        if made := self.made.get(end):
            self.found += [function._replace(scope=self._namespaces() + function.scope) for function in made]
        elif self.code.find("__global__", start, end) >= 0 or self.uses_macro.search(self.code, start, end):
            function = self._function(start, end)
            if function and function.kind is Kind.KERNEL:
                self.found.append(function._replace(defined=False, extent=function.name_span))

    def _close(self, scope: _Scope, end: int) -> None:
        if function := scope.function:
            self.found.append(function._replace(extent=function.extent._replace(end=end)))

    def _lambda(self, match: re.Match[str]) -> _Scope:
        outer = next((scope.function for scope in reversed(self.stack[-limits.SCOPE_DEPTH :]) if scope.function), None)
        marked = "__device__" in expand(f"{match[1]} {match[3]}", self.macros)
        span = Span(self.source, match.start(), match.start() + 1)
        on_device = marked or bool(outer and outer.on_device)
        name, parameters = outer.name if outer else "", _parameters(match[2] or "")
        return _Scope("code", (), Function(Kind.LAMBDA, name, span, span, True, on_device, parameters=parameters))

    def _open(self, start: int, end: int, in_code: bool) -> _Scope:
        header = self.code[max(start, end - limits.DECLARATION_BYTES) : end]
        if ("struct" in header or "class" in header) and (match := _TYPE.search(_without_template_heads(header))):
            return _Scope("type", (match[1],))
        if in_code:
            return _Scope("code")
        if "namespace" in header and (match := _NAMESPACE.search(header)):
            return _Scope("namespace", tuple(name for name in re.findall(r"\w+", match[1]) if name != "inline"))
        if re.search(r'\bextern\s*"\s*$', header):
            return _Scope("namespace")
        return _Scope("code", (), self._function(end - len(header), end))

    def _function(self, start: int, end: int) -> Function | None:
        written = self.code[start:end]
        if len(written) > limits.DECLARATION_BYTES:
            return None
        header = expand(written, self.macros) if self.uses_macro.search(written) else written
        declarator = _declarator(header)
        if declarator is None:
            return None
        match, parameters = declarator
        name, is_kernel = match[2], "__global__" in header
        if header is written:
            at, length = match.start(2), len(name)
        else:
            word = re.search(rf"(?<!\w){re.escape(name)}(?=\s*[(<,)])", written) or self.uses_macro.search(written)
            at, length = (word.start(), len(word[0])) if word else (0, 0)
        span = Span(self.source, start + at, start + at + length)
        qualifiers = tuple(re.findall(r"(\w+)\s*(?:<[^<>]*>)?\s*::", match[1]))
        if self.stack and self.stack[-1].kind == "type":
            owner = self.stack[-1].names
        else:
            owner = () if is_kernel else qualifiers
        is_specialisation = re.search(r"\btemplate\s*<\s*>", header)
        return Function(
            Kind.KERNEL if is_kernel else Kind.FUNCTION,
            name,
            span,
            span,
            defined=True,
            on_device=is_kernel or "__device__" in header,
            scope=self._namespaces() + qualifiers,
            parameters=_parameters(parameters),
            is_template=re.search(r"\btemplate\b", header) is not None,
            specialisation=match[3] or ("<>" if is_specialisation else ""),
            owner=owner[-1] if owner else "",
        )


def _parameters(text: str) -> tuple[str, ...]:
    return tuple(parameter for parameter in split_outside_brackets(text) if parameter != "void")


def _without_template_heads(header: str) -> str:
    """`template <class T>` would pass for a class."""
    start = header.rfind("template")
    depth = 0
    for match in re.finditer("[<>]", header[start:]) if start >= 0 else ():
        depth += 1 if match[0] == "<" else -1
        if depth <= 0:
            rest = header[start + match.end() :]
            return rest if "(" not in rest or re.match(r"\s*(?:struct|class)\b", rest) else ""
    return header


def _declarator(header: str) -> tuple[re.Match[str], str] | None:
    """The name before the last pair of parentheses that is not an attribute's, and what they hold."""
    found, at = None, header.find("(")
    while at >= 0 and (end := closing(header, at)) >= 0:
        match = _name_before(header, at)
        if match and not _NOT_A_NAME.fullmatch(match[2]) and match[2] != "operator":
            found = match, header[at + 1 : end - 1]
            if _DECLARATOR_END.match(header, end):
                break
        at = header.find("(", end)
    return found


def _name_before(header: str, end: int) -> re.Match[str] | None:
    """Walks back to where the name starts, since a search for it from the left is quadratic."""
    before = header[:end].rstrip()
    start = len(before)
    if (operator := before.rfind("operator", max(start - len("operator <<= ") - 1, 0))) >= 0:
        start = operator + len("operator")
    elif before.endswith(">"):
        depth = 0
        for start in range(len(before) - 1, max(len(before) - limits.LOOK_AROUND, -1), -1):
            depth += (before[start] == ">") - (before[start] == "<")
            if depth == 0:
                break
    backwards = _BACKWARDS.match(before[max(start - limits.LOOK_AROUND, 0) : start][::-1])
    return _NAME.match(header, start - len(backwards[0]), end) if backwards else None
