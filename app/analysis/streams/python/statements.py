"""Runs a function's statements once, without data, to produce its summary.

Both sides of a branch are taken, each under its condition. A loop that uses streams runs twice, so
that one turn meets the next. Calls of the file's own functions are followed.
"""

import re
from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from app.analysis.streams.python.call import Call
from app.analysis.streams.python.conditions import ALWAYS
from app.analysis.streams.python.definitions import Function
from app.analysis.streams.python.expressions import MAX_DEPTH, Evaluator, children
from app.analysis.streams.python.facts import Facts, kind_of
from app.analysis.streams.python.parameters import annotated_kind, bind_parameters
from app.analysis.streams.python.python_calls import add_item, element_of
from app.analysis.streams.python.state import Closure, Frame, State
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.stream_calls import is_stream, stream_of
from app.analysis.streams.python.values import (
    ANY,
    CONTAINERS,
    CURRENT,
    NONE,
    Index,
    Kind,
    Option,
    Value,
    container,
    one_of,
    values_in,
)
from app.model.errors import BadInput

MAX_CALL_DEPTH = 4
MAX_FOLLOWED_STEPS = 3000
MAX_REPEATED_LOOPS = 2
MAX_WORK = 1_000_000

_DEFERRED = re.compile(r"jit|cache|abstract")
_MAY_SWITCH = re.compile(r"(?i)stream|graph|capture")


class Interpreter:
    def __init__(self, state: State) -> None:
        self._state = state
        self._evaluator = Evaluator(state, self._follow)

    def run(self, node: Node) -> None:
        """Run the module, or a function whose arguments are unknown."""
        function = self._state.frame.function
        if function is None:
            self._block(node)
            return
        bind_parameters(self._state, self._evaluator, function, None, None)
        self._body(function)

    def _follow(self, closure: Closure, call: Call | None, receiver: Value | None) -> Value | None:
        state, function = self._state, closure.function
        if not self._will_follow(function, call):
            if function.waits and call:
                state.may_wait(call.node)
            return None
        objects = (frame.receiver for frame in state.frames)
        if not any(value and value.instance_of for value in (receiver, *objects)):
            state.file.called.add(function.node)  # One object's calls do not speak for its class.
        outer = state.branch, state.not_left
        state.frames.append(frame := Frame(function, closure.frame, receiver))
        bind_parameters(self._state, self._evaluator, function, call, receiver)
        bindings = state.bindings
        self._body(function)
        state.frames.pop()
        state.bindings = {**bindings, **state.bindings}
        state.branch, state.not_left = outer
        result = one_of(frame.results)
        result.learn(annotated_kind(state.text(function.node.child_by_field_name("return_type"))))
        if "cache" in function.decorators and call:
            state.store(kept := state.file.module.member(f"{function.name}()"), result, call.node)
            return kept
        return result

    def _will_follow(self, function: Function, call: Call | None) -> bool:
        state = self._state
        matters = function.queues or function.waits or function.is_small or function.prepares
        if call and state.in_flight and not matters:
            matters = any(part.whole in state.in_flight for part in values_in(*call.given))
        is_running = any(
            frame.function and frame.function.node == function.node for frame in state.frames
        )
        return bool(
            (matters or state.stream is not CURRENT or state.capture)
            and not is_running
            and (function.prepares or not _DEFERRED.search(function.decorators))
            and "yield" not in function.code
            and len(state.frames) <= MAX_CALL_DEPTH
            and len(state.summary.steps) < MAX_FOLLOWED_STEPS
        )

    def _body(self, function: Function) -> None:
        body = function.node.child_by_field_name("body")
        if body and function.node.type == "lambda":
            self._state.frame.results.append(Option(ALWAYS, self._evaluator.value(body)))
        else:
            self._block(body)

    def _block(self, block: Node | None) -> bool:
        """Run statements, and return whether the code after them is reached."""
        state = self._state
        if state.file.work > MAX_WORK:
            raise BadInput(
                f"it looks generated: following its streams takes over {MAX_WORK:,} steps"
            )
        if block and state.depth > MAX_DEPTH:
            state.may_wait(block)
            return True
        state.depth += 2
        goes_on = all(map(self._statement, block.named_children if block else ()))
        state.depth -= 2
        return goes_on

    def _statement(self, node: Node) -> bool:
        run = _STATEMENTS.get(node.type)
        return run is None or run(self, node) is not False

    def _expression(self, node: Node) -> None:
        for child in children(node):
            if child.type == "assignment":
                self._assignment(child)
            elif child.type == "augmented_assignment":
                self._update(child)
            elif child.type != "string":
                self._evaluator.value(child)

    def _update(self, node: Node) -> None:
        """Run `+=`, which writes a tensor in place, extends a list and replaces a number."""
        target, operand = (self._evaluator.field(node, side) for side in ("left", "right"))
        if target.kind in CONTAINERS or operand.kind in CONTAINERS:
            add_item(self._state, target.member(Index(object())), operand, node)
            return
        self._state.emit(Action.READ, operand, node)
        self._state.emit(Action.WRITE, target, node)
        left = node.child_by_field_name("left")
        if left and left.type != "subscript" and kind_of(target) in (Kind.PLAIN, Kind.UNKNOWN):
            self._evaluator.assign(left, Value(like=(target,)), node)

    def _assignment(self, node: Node) -> None:
        targets, right = [node], node.child_by_field_name("right")
        while right and right.type == "assignment":
            targets.append(right)
            right = right.child_by_field_name("right")
        if right:
            value = self._evaluator.value(right)
            value.learn(annotated_kind(self._state.text(node.child_by_field_name("type"))))
            for target in targets:
                self._evaluator.assign(target.child_by_field_name("left"), value, node)

    def _if(self, node: Node, alternatives: list[Node] | None = None) -> bool:
        rest = node.children_by_field_name("alternative") if alternatives is None else alternatives
        if node.type == "else_clause":
            return self._block(node.child_by_field_name("body"))
        if self._state.depth > MAX_DEPTH:
            return self._block(node)
        self._state.depth += 1
        self._state.tests.append(condition := node.child_by_field_name("condition"))
        goes_on = self._state.choose(
            self._evaluator.test(condition),
            lambda: self._block(node.child_by_field_name("consequence")),
            lambda: not rest or self._if(rest[0], rest[1:]),
        )
        self._state.tests.pop()
        self._state.depth -= 1
        return goes_on

    def _loop(self, node: Node) -> None:
        state, evaluator = self._state, self._evaluator
        items = evaluator.field(node, "right")
        is_repeated = state.loops < MAX_REPEATED_LOOPS and state.file.definitions.queues(
            state.text(node)
        )
        state.loops += is_repeated
        for turn in range(1 + is_repeated):
            outer = state.branch, state.not_left
            evaluator.test(node.child_by_field_name("condition"))
            if node.type == "for_statement":
                evaluator.assign(
                    node.child_by_field_name("left"), element_of(state, items, turn), node
                )
            self._block(node.child_by_field_name("body"))
            state.branch, state.not_left = outer[0], outer[1] & state.frame.not_returned
        state.loops -= is_repeated

    def _try(self, node: Node) -> bool:
        state, outer = self._state, (self._state.branch, self._state.not_left)
        goes_on = self._block(node.child_by_field_name("body"))
        for clause in children(node)[1:]:
            if clause.type == "else_clause" and goes_on:
                goes_on = self._block(children(clause)[-1])
            elif clause.type == "finally_clause":
                after = state.branch, state.not_left
                state.branch, state.not_left = outer  # It also runs after a `return`.
                self._block(children(clause)[-1])
                state.branch, state.not_left = after
        return goes_on

    def _match(self, node: Node) -> None:
        state, outer = self._state, self._state.branch
        for body in node.children_by_field_name("body"):
            for case in children(body):
                test, block = state.test_of(object()), case.child_by_field_name("consequence")
                state.choose(test, partial(self._block, block), lambda: True)
                state.branch &= test.no
        state.branch = outer

    def _with(self, node: Node) -> bool:
        state = self._state
        stream, block, branch, capture = state.stream, state.block, state.branch, state.capture
        for clause in children(node)[:-1]:
            for item in children(clause) if clause.type == "with_clause" else ():
                self._enter(node, item.child_by_field_name("value") or item)
        is_unknown, is_switched = state.stream is ANY, state.stream is not stream
        goes_on = self._block(node.child_by_field_name("body"))
        if is_switched:
            state.stream, state.block, state.branch, state.capture = stream, block, branch, capture
        if is_unknown:
            state.may_wait(node)
        return goes_on

    def _enter(self, statement: Node, item: Node) -> None:
        state = self._state
        expression, *alias = children(item) if item.type == "as_pattern" else [item]
        context, text = self._evaluator.value(expression), state.text(expression)
        entered = [value for value in Facts().sources(context) if value.kind is Kind.CONTEXT]
        callee = text.partition("(")[0].rpartition(".")[2]
        if entered or (is_stream(context) and not context.elements):
            condition, stream = stream_of(state, container(entered) if entered else context)
            stream.learn(Kind.STREAM)
            stream.name = stream.name or text[text.find("(") + 1 : -1]
            if stream is not state.stream:
                state.branch &= condition & state.test_of(stream).yes
                state.stream, state.block = stream, statement
        elif state.block == statement and "graph" not in text:
            pass  # Beside a stream, a context passes that stream on to another library.
        elif (
            _MAY_SWITCH.search(text.partition('"')[0]) or callee in state.file.definitions.switching
        ):
            state.may_wait(statement)
            state.stream = ANY
            state.capture = statement if "cuda.graph(" in text else state.capture
        for target in alias:
            self._evaluator.assign(target, context, item)

    def _return(self, node: Node) -> bool:
        state = self._state
        value = self._evaluator.value(next(iter(children(node)), None))
        state.frame.results.append(Option(state.branch, value))
        if len(state.frames) == 1:
            state.emit(Action.RETURN, value, node)
        state.frame.not_returned &= state.branch.skipped
        return self._leave(node)

    def _leave(self, _node: Node) -> bool:
        self._state.not_left &= self._state.branch.skipped
        return False

    def _delete(self, node: Node) -> None:
        deleted = self._evaluator.value(children(node)[0]) if children(node) else NONE
        self._state.emit(Action.DROP, deleted, node)

    def _global(self, node: Node) -> None:
        self._state.frame.globals.update(map(self._state.text, children(node)))

    def _definition(self, node: Node) -> None:
        node = node.child_by_field_name("definition") or node
        if self._state.frame.function and node.type == "function_definition":
            name = self._state.text(node.child_by_field_name("name"))
            self._state.bind(name, self._evaluator.define(node), node)


_STATEMENTS: dict[str, Callable[[Interpreter, Node], bool | None]] = {
    "expression_statement": Interpreter._expression,
    "assert_statement": Interpreter._expression,
    "if_statement": Interpreter._if,
    "for_statement": Interpreter._loop,
    "while_statement": Interpreter._loop,
    "try_statement": Interpreter._try,
    "match_statement": Interpreter._match,
    "with_statement": Interpreter._with,
    "return_statement": Interpreter._return,
    "raise_statement": Interpreter._leave,
    "continue_statement": Interpreter._leave,
    "break_statement": Interpreter._leave,
    "delete_statement": Interpreter._delete,
    "global_statement": Interpreter._global,
    "function_definition": Interpreter._definition,
    "decorated_definition": Interpreter._definition,
}
