"""Runs commands and blocks. Nothing here touches the world except to read regular files."""

import os
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from culens import limits
from culens.errors import Cancelled
from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.conditions import evaluate_condition
from culens.systems.cmake.errors import BadArguments, Exhausted
from culens.systems.cmake.evaluation import Evaluation, Host, Reach, SkippedBranch
from culens.systems.cmake.expansion import Expander
from culens.systems.cmake.loops import foreach_turns
from culens.systems.cmake.state import Policies
from culens.systems.cmake.syntax import Block, Command, parse
from culens.systems.cmake.uncertain import Truth, is_certain, negate
from culens.text.source import Source
from culens.text.traced import join
from culens.toolchain.command_line import Guard


class Exit(IntEnum):
    """How a body was left early."""

    CONTINUE = 1
    BREAK = 2
    RETURN = 3


Handler = Callable[["Interpreter", list[str]], Exit | None]
Body = Sequence[Command | Block]


class Function(NamedTuple):
    block: Block
    parameters: list[str]
    policies: Policies
    macro_arguments: dict[str, str]
    """Those of the macro that defined it: CMake has pasted them into its text."""

    def invoke(self, run: "Interpreter", arguments: list[str]) -> Exit | None:
        return run.call(self, arguments)


class Interpreter(Expander):
    def __init__(self, host: Host, result: Evaluation, handlers: Mapping[str, Handler | None], unknown: Handler):
        super().__init__(host, result)
        self.handlers = dict(handlers)
        """None for a command that cannot bear on flags: not even its arguments are split."""
        self.unknown_command = unknown
        self.maybe_left: Exit | None = None
        """An exit that an undecided branch took. The guard excludes that branch until the exit's construct ends."""
        self.propagated: list[str] = []
        self.policy_stack: list[Policies] = []
        self.depth = 0
        self.stopped_at: Command | None = None
        self._next_check = 0

    def run_body(self, body: Body) -> Exit | None:
        result, handlers, unknown = self.result, self.handlers, self.unknown_command
        for node in body:
            result.steps += 1
            if result.steps >= self._next_check:
                self.check_budget()
            try:
                if isinstance(node, Block):
                    self.command = node.head
                    left = _BLOCKS[node.name](self, node)
                else:
                    handler = unknown if node.broken else handlers.get(node.name, unknown)
                    if handler is None:
                        if not self.guard and node.source.text.startswith("FATAL_ERROR", node.open):
                            result.fatal.add(node)
                        result.passed_over.append(node)
                        continue
                    self.command = node
                    left = self.invoke(handler, self.expand(node))
            except Exception as error:
                self._record_bug(error)
                continue
            if left:
                return left
        return None

    def invoke(self, handler: Handler, arguments: list[str]) -> Exit | None:
        try:
            return handler(self, arguments)
        except BadArguments:
            self.result.errors.append(f"{self.command.name}() has wrong arguments")
            self.escape(*arguments)
        except Exception as error:
            self._record_bug(error)
        return None

    def _record_bug(self, error: Exception) -> None:
        """The rest still runs, to find the sources that are concerned. None of them gets a verdict."""
        if isinstance(error, Cancelled | Exhausted | RecursionError | MemoryError):
            raise error
        self.result.bugs.setdefault(self.command.name_span, error)
        self.result.incomplete = True

    def check_budget(self) -> None:
        self._next_check = self.result.steps + limits.COMMANDS_BETWEEN_CHECKS
        self.host.stop_if_outdated()
        limit = limits.COMMANDS + limits.COMMANDS_PER_FILE * len(self.result.sources)
        if self.result.steps > limit:
            raise Exhausted(f"the project runs more than {limit:,} commands", final=True)

    def run_source(self, source: Source, own_policies: bool = True, path: str = "") -> None:
        """Runs a file in the current scope. `path` is where a generated one lies."""
        tree = parse(source)
        self.result.sources[source.path] = source
        for span, problem in tree.errors:
            self.note_gap(f"CMake cannot read this file: {problem}.", Reach.DIRECTORY, at=span)
        names = ("CMAKE_CURRENT_LIST_FILE", "CMAKE_CURRENT_LIST_DIR", "CMAKE_PARENT_LIST_FILE")
        variables = self.variables
        outer = [variables.get(name, "") for name in names]
        path = (path or source.path).replace(os.sep, "/")
        variables.update(zip(names, (path, path.rpartition("/")[0], outer[0] or path), strict=True))
        saved = self.guard, self.maybe_left, self.macro_arguments, self.command
        policies, self.macro_arguments = self.policies, {}
        try:
            self.descend()
            self._run_statements(tree.body)
        finally:
            self.depth -= 1
            self.guard, self.maybe_left, self.macro_arguments, self.command = saved
            self.policies = policies if own_policies else self.policies
            variables.update(zip(names, outer, strict=True))

    def _run_statements(self, body: Body) -> None:
        if self.callers:
            self.run_body(body)
            return
        for node in body:
            guard = self.guard
            try:
                if self.run_body((node,)):
                    return
            except (Exhausted, RecursionError) as limit:
                self.guard, self.command = guard, node.head if isinstance(node, Block) else node
                if isinstance(limit, Exhausted) and not limit.final and self.directory.is_inside_itself():
                    raise
                if not isinstance(limit, Exhausted) or limit.final:
                    self.stopped_at = self.stopped_at or self.command
                    raise
                self.note_gap(f"This statement was abandoned: {limit}.")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.CALL_DEPTH:
            raise Exhausted(f"calls and includes are nested more than {limits.CALL_DEPTH} deep")

    def call(self, function: Function, arguments: list[str]) -> Exit | None:
        if self.guard and self.callers.count(self.command) > 1 and not all(map(is_certain, arguments)):
            self.escape(*arguments)  # a recursion over unknown values would never end, and tells nothing new
            return None
        if len(arguments) < len(function.parameters):
            self.result.errors.append(f"{self.command.name}() has too few arguments")
        bound = {f"ARGV{index}": argument for index, argument in enumerate(arguments)}
        bound.update(zip(function.parameters, arguments, strict=False))
        bound["ARGC"] = str(len(arguments))
        bound["ARGV"] = join(";", arguments)
        bound["ARGN"] = join(";", arguments[len(function.parameters) :])
        saved = self.callers, self.policies, self.macro_arguments, self.command
        self.callers += (self.command,)
        self.policies = function.policies
        try:
            self.descend()
            if function.block.name == "macro":
                self.macro_arguments = bound | function.macro_arguments
                return self.run_body(function.block.branches[0].body)
            self.macro_arguments = function.macro_arguments
            self._call_function(function.block, bound)
            return None
        finally:
            self.depth -= 1
            changed = self.policies
            self.callers, self.policies, self.macro_arguments, self.command = saved
            if changed is not function.policies:
                self.policies = changed

    def _call_function(self, block: Block, bound: dict[str, str]) -> None:
        saved = self.guard, self.maybe_left
        path = block.head.source.path.replace(os.sep, "/")
        bound["CMAKE_CURRENT_FUNCTION"] = block.head.arguments[0].text
        bound["CMAKE_CURRENT_FUNCTION_LIST_FILE"] = path
        bound["CMAKE_CURRENT_FUNCTION_LIST_DIR"] = path.rpartition("/")[0]
        self.enter_scope()
        try:
            self.variables.update(bound)
            self.run_body(block.branches[0].body)
        finally:
            self.propagated = []
            self.guard, self.maybe_left = saved
            self.leave_scope()

    def under(self, guard: Guard, action: Callable[[], Exit | None]) -> Exit | None:
        """Runs an action that happens only under `guard`. If it may leave early, what follows is guarded too."""
        outer = self.guard
        inner = self.guard = outer | guard
        if len(inner) > limits.UNDECIDED_DEPTH:
            has_room = len(outer) < 2 * limits.UNDECIDED_DEPTH
            inner = self.guard = outer | {self.uncertainty.condition(inner)} if has_room else outer
        try:
            left = action()
        finally:
            after, self.guard = self.guard, outer
        if left:
            self.maybe_left = max(left, self.maybe_left or left)
            self._assume(negate(self.uncertainty.holds(guard)))
        elif after != inner:
            self._assume(self.uncertainty.condition((after, "stays")))
        return left

    def _assume(self, truth: Truth) -> None:
        if not isinstance(truth, bool) and len(self.guard) < limits.UNDECIDED_DEPTH and -truth not in self.guard:
            self.guard |= {truth}

    def test(self, command: Command) -> Truth:
        self.command = command
        values: list[str] = []
        quoted: list[bool] = []
        for argument in command.arguments:
            items = argument.items
            if items is None:
                value = self.expand_argument(argument)
                items = [value] if argument.quoted else split_list(value)
            values += items
            quoted += [argument.quoted] * len(items)
        truth = evaluate_condition(self, values, quoted, self.handlers)
        if isinstance(truth, bool):
            return truth
        # An enclosing branch may already have taken this condition one way.
        if truth in self.guard:
            return True
        if -truth in self.guard:
            return False
        return truth

    def _run_if(self, block: Block, first: int = 0) -> Exit | None:
        branches, skipped = block.branches, self.result.skipped
        for index in range(first, len(branches)):
            head, body = branches[index]
            truth = head.name == "else" or self.test(head)
            if truth is True:
                for later in range(index + 1, len(branches)):
                    skipped[branches[later].head] = SkippedBranch(block, later, self.directory, self.result.steps)
                return self.run_body(body)
            if truth is not False:
                return self.branch(truth, partial(self.run_body, body), partial(self._run_if, block, index + 1))
            skipped[head] = SkippedBranch(block, index, self.directory, self.result.steps)
        return None

    def branch(
        self, truth: Truth, then: Callable[[], Exit | None], otherwise: Callable[[], Exit | None]
    ) -> Exit | None:
        """An `if` with an `else`. While it is undecided, both run."""
        if truth is True or truth in self.guard:
            return then()
        if truth is False or -truth in self.guard:
            return otherwise()
        outer = self.guard
        one = self.under(frozenset((truth,)), then)
        after_one, self.guard = self.guard, outer
        other = self.under(frozenset((-truth,)), otherwise)
        if one and other:
            self.guard = outer
            return min(one, other)
        if after_one is not outer:
            self.guard |= after_one
        return None

    def _run_foreach(self, block: Block) -> Exit | None:
        names, turns = foreach_turns(self, self.expand(block.head))
        saved = {name: self.variables.get(name) for name in names}
        restore_unset = self.policy(124)
        outer, body, left = (self.guard, self.maybe_left), block.branches[0].body, None
        for count, (guard, values) in enumerate(turns):
            for name, value in zip(names, values, strict=True):
                self._bind(name, value)
            left = self._turn(body, guard, count)
            if left and left > Exit.CONTINUE:
                break
        for name, value in saved.items():
            self._bind(name, value if value is not None or restore_unset else "")
        return self._end_loop(left, *outer)

    def _bind(self, name: str, value: str | None) -> None:
        if value is None:
            self.variables.pop(name, None)
        else:
            self.variables[name] = value

    def _run_while(self, block: Block) -> Exit | None:
        outer, left, count = (self.guard, self.maybe_left), None, 0
        while truth := self.test(block.head):
            left = self._turn(block.branches[0].body, frozenset(() if truth is True else (truth,)), count)
            if truth is not True or (left and left > Exit.CONTINUE) or (count > 2 and self.guard is not outer[0]):
                break
            count += 1
        return self._end_loop(left, *outer)

    def _turn(self, body: Body, guard: Guard, count: int) -> Exit | None:
        self.result.steps += 1
        if count > limits.LOOP_TURNS:
            raise Exhausted(f"a loop turned more than {limits.LOOP_TURNS:,} times")
        if self.result.steps >= self._next_check:
            self.check_budget()
        before, pending, left = self.guard, self.maybe_left, None
        self.maybe_left = None
        if guard:
            self.under(guard, lambda: self.run_body(body))
        else:
            left = self.run_body(body)
        if (self.maybe_left or Exit.CONTINUE) is Exit.CONTINUE:
            self.guard, self.maybe_left = before, pending
        elif pending:
            self.maybe_left = max(pending, self.maybe_left or pending)
        return left

    def _end_loop(self, left: Exit | None, guard: Guard, pending: Exit | None) -> Exit | None:
        if self.maybe_left is not Exit.RETURN:
            self.guard, self.maybe_left = guard, pending
        return left if left is Exit.RETURN else None

    def _run_block(self, block: Block) -> Exit | None:
        arguments = self.expand(block.head)
        at = arguments.index("PROPAGATE") if "PROPAGATE" in arguments else len(arguments)
        scopes = arguments[:at] if "SCOPE_FOR" in arguments else ["VARIABLES", "POLICIES"]
        policies = self.policies
        if "VARIABLES" in scopes:
            self.enter_scope()
        try:
            left = self.run_body(block.branches[0].body)
            if "VARIABLES" in scopes:
                for name in arguments[at + 1 :]:
                    self.set_in_parent(name, self.variables.get(name))
        finally:
            if "VARIABLES" in scopes:
                self.leave_scope()
            self.policies = policies if "POLICIES" in scopes else self.policies
        if left is Exit.RETURN and "VARIABLES" in scopes:
            for name in self.propagated:
                self.set_in_parent(name, self.variables.get(name))
        return left

    def _define(self, block: Block) -> None:
        arguments = self.expand(block.head)
        if not arguments:
            return
        name = arguments[0].lower()
        function: Handler = Function(block, arguments[1:], self.policies, self.macro_arguments).invoke
        previous = self.handlers.get(name)
        if name in self.handlers:
            self.handlers["_" + name] = previous
        self.handlers[name] = _either(self.guard, function, previous) if self.guard and previous else function


def _either(guard: Guard, function: Handler, otherwise: Handler) -> Handler:
    """A command that an undecided branch redefined."""

    def call(run: Interpreter, arguments: list[str]) -> Exit | None:
        truth = run.uncertainty.holds(guard - run.guard)
        if any(-literal in run.guard for literal in guard):
            return otherwise(run, arguments)
        if truth is True:
            return function(run, arguments)
        run.under(frozenset((truth,)), lambda: function(run, arguments))
        run.under(frozenset((-truth,)), lambda: otherwise(run, arguments))
        return None

    return call


_BLOCKS: dict[str, Callable[[Interpreter, Block], Exit | None]] = {
    "if": Interpreter._run_if,
    "foreach": Interpreter._run_foreach,
    "while": Interpreter._run_while,
    "block": Interpreter._run_block,
    "function": Interpreter._define,
    "macro": Interpreter._define,
}
