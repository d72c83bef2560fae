"""Evaluates expressions to values, and adds the steps that they take."""

import re
from collections.abc import Callable

from tree_sitter import Node

from app.analysis.streams.python.call import Call
from app.analysis.streams.python.conditions import ALWAYS, Test
from app.analysis.streams.python.dispatch import Follow, attribute_of, result_of
from app.analysis.streams.python.facts import kind_of
from app.analysis.streams.python.python_calls import add_item, element_of, item_of
from app.analysis.streams.python.state import Closure, State
from app.analysis.streams.python.steps import Action
from app.analysis.streams.python.tensor_calls import compute
from app.analysis.streams.python.values import (
    ANY,
    CONTAINERS,
    NO_DATA,
    NONE,
    TENSORS,
    Index,
    Kind,
    Option,
    Value,
    choices,
    container,
    handle_of,
    one_of,
    parts,
)

MAX_DEPTH = 80

_FROM_START = re.compile(r"0?:[^,]+(?:,:[^,]*)*|(?:(?::|\.\.\.|None),?)+")
_CONSTANTS = ("integer", "float", "true", "false", "ellipsis")
_SEQUENCES = ("tuple", "expression_list", "pattern_list", "tuple_pattern", "list_pattern", "list")


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _offset(handle: Value, operands: list[Value]) -> Value:
    """Return an address within a buffer, which stands for a part of it."""
    if handle.kind is not Kind.HANDLE:
        return handle
    index = Index(tuple(operands))
    return handle_of(one_of([Option(when, whole.member(index)) for when, whole in parts(handle)]))


class Evaluator:
    def __init__(self, state: State, follow: Follow) -> None:
        """`follow` runs one of the file's own functions, or returns None if it will not."""
        self._state = state
        self._follow = follow

    def value(self, node: Node | None) -> Value:
        state = self._state
        if node is None:
            return NONE
        state.file.work += 1
        if node.type == "identifier":
            return state.variable(state.text(node))
        if node.type in _CONSTANTS:
            return state.constant(state.text(node))
        if state.depth > MAX_DEPTH:
            state.may_wait(node)
            return Value()
        state.depth += 1
        value = _EVALUATORS.get(node.type, Evaluator._unwrap)(self, node)
        state.depth -= 1
        return value

    def field(self, node: Node, name: str) -> Value:
        return self.value(node.child_by_field_name(name))

    def test(self, node: Node | None) -> Test:
        """Evaluate a condition. The same test of the same values has the same answer."""
        state, operands = self._state, children(node) if node else []
        if node is None or node.has_error or state.depth > MAX_DEPTH:
            return state.test_of(object())
        operator = state.text(node.child(1)) if len(operands) == 2 else ""
        state.depth += 1
        if node.type in ("not_operator", "parenthesized_expression") and operands:
            test = self.test(operands[0])
            test = test.negated if node.type == "not_operator" else test
        elif node.type == "boolean_operator":
            left, right = self.test(operands[0]), self.test(operands[-1])
            whole, is_and = state.test_of(state.text(node)), operator == "and"
            yes = whole.yes & left.yes & right.yes if is_and else whole.yes
            test = Test(yes, whole.no if is_and else whole.no & left.no & right.no)
        elif operator in ("is", "is not") and operands[1].type == "none":
            test = state.presence_of(self.value(operands[0]))
            test = test.negated if operator == "is" else test
        else:
            value, is_variable = self.value(node), node.type in ("identifier", "attribute")
            if value.kind in TENSORS or value.whole.kind in TENSORS:
                state.emit(Action.FETCH, value, node)
            test = state.truth_of(value) if is_variable else state.test_of(state.text(node))
        state.depth -= 1
        return test

    def assign(self, target: Node | None, value: Value, node: Node) -> None:
        state = self._state
        if target is None or state.depth > MAX_DEPTH:
            return
        state.depth += 1
        if target.type == "identifier":
            state.bind(state.text(target), value, node)
        elif target.type == "attribute":
            name = state.text(target.child_by_field_name("attribute"))
            holder = self.field(target, "object")
            state.store(holder.member(name, state.text(target)), value, node)
        elif target.type == "subscript":
            self._assign_item(target, value, node)
        elif target.type in _SEQUENCES:
            for position, inner in enumerate(children(target)):
                item = item_of(state, value, Index(str(position)))
                item.name = "" if item.parent is value else item.name
                self.assign(inner, item, node)
        else:
            self.assign(next(iter(children(target)), None), value, node)
        state.depth -= 1

    def _assign_item(self, target: Node, value: Value, node: Node) -> None:
        state, holder, index = self._state, self.field(target, "value"), self._index(target)
        for condition, option in choices(holder):
            place = option.member(index) if index else option
            kind = kind_of(option)
            if kind in TENSORS or (index is None and kind not in CONTAINERS):
                state.emit(Action.READ, value, node)
                state.add(Action.WRITE, place, state.stream, node, None, condition)
            elif option.kind not in NO_DATA:
                add_item(state, place, value, node)

    def _index(self, node: Node) -> Index | None:
        """Identify a subscript. A slice from the start stands for the whole, and gives None."""
        state, subscripts = self._state, node.children_by_field_name("subscript")
        values = [
            self.value(bound)
            for subscript in subscripts
            for bound in (children(subscript) if subscript.type == "slice" else [subscript])
        ]
        for value in values:
            if value.kind in TENSORS or value.whole.kind in TENSORS:
                state.emit(Action.READ, value, node)
        if _FROM_START.fullmatch(",".join(map(state.text, subscripts))):
            return None
        if all(value.constant and value.kind is Kind.PLAIN for value in values):
            return Index(
                ",".join(
                    state.text(subscript)
                    if subscript.type == "slice"
                    else str(self.value(subscript).constant)
                    for subscript in subscripts
                )
            )
        return Index(tuple(values))

    def _subscript(self, node: Node) -> Value:
        holder, index = self.field(node, "value"), self._index(node)
        return item_of(self._state, holder, index) if index else holder

    def _attribute(self, node: Node) -> Value:
        name = self._state.text(node.child_by_field_name("attribute"))
        return attribute_of(self._state, self._follow, self.field(node, "object"), name)

    def _call(self, node: Node) -> Value:
        state, callee = self._state, node.child_by_field_name("function")
        receiver, name = None, state.text(callee)
        if callee and callee.type == "attribute":
            receiver = self.field(callee, "object")
            name = state.text(callee.child_by_field_name("attribute"))
        function = state.load(receiver.member(name)) if receiver else self.value(callee)
        call = Call(node, "".join(state.text(callee).split()), name, receiver)
        self._read_arguments(call)
        return result_of(state, self._follow, call, function)

    def _read_arguments(self, call: Call) -> None:
        state, listed = self._state, call.node.child_by_field_name("arguments")
        is_list = listed and listed.type == "argument_list"
        for argument in children(listed) if listed and is_list else filter(None, [listed]):
            if argument.type == "keyword_argument":
                name, value = state.text(argument.child(0)), argument.child_by_field_name("value")
                call.keywords[name], call.nodes[name] = self.value(value), value
            elif argument.type == "dictionary_splat":
                call.keywords["**"] = self.value(argument)
            else:
                call.nodes[len(call.arguments)] = argument
                call.arguments.append(self.value(argument))
            call.is_spread |= argument.type.endswith("splat")

    def _arithmetic(self, node: Node) -> Value:
        operands = [self.value(child) for child in children(node)]
        operator = self._state.text(node.child_by_field_name("operator"))
        if handle := next((value for value in operands if value.is_handle), None):
            return _offset(handle, operands)
        if operator == "%" and self._state.loops and operands[0].kind not in TENSORS:
            # A ring comes round to the same slot again.
            return self._state.slots.setdefault(node, Value(Kind.PLAIN))
        if any(operand.kind in CONTAINERS for operand in operands):
            return container([element for operand in operands for element in operand.elements[:16]])
        if all(operand.kind is Kind.PLAIN for operand in operands):
            return Value(Kind.PLAIN)
        for operand in operands if operator == "@" else ():
            operand.learn(Kind.TENSOR)
        return compute(self._state, node, operands, Kind.UNKNOWN)

    def _comparison(self, node: Node) -> Value:
        operands = [self.value(child) for child in children(node)]
        is_about_address = any(operand.kind is Kind.HANDLE for operand in operands)
        if is_about_address or self._state.text(node.child(1)).startswith(("is", "in", "not")):
            return Value(Kind.PLAIN)
        return compute(self._state, node, operands, Kind.UNKNOWN)

    def _conditional(self, node: Node) -> Value:
        state, operands, options = self._state, children(node), list[Option]()
        if len(operands) != 3:
            return Value()

        def run(branch: Node) -> bool:
            options.append(Option(state.branch, self.value(branch)))
            return True

        state.choose(self.test(operands[1]), lambda: run(operands[0]), lambda: run(operands[2]))
        return one_of(options)

    def _either(self, node: Node) -> Value:
        if node.type == "boolean_operator" and self._state.text(node.child(1)) == "or":
            return one_of([Option(ALWAYS, self.value(child)) for child in children(node)])
        flag = Value(Kind.PLAIN)
        self._state.flags[flag] = self.test(node)
        return flag

    def _sequence(self, node: Node) -> Value:
        if node.child_count > 1000:
            return Value()  # A table of data.
        items = children(node)
        is_fixed = node.type in ("tuple", "expression_list") and not any(
            "splat" in item.type for item in items
        )
        return container(
            [self.value(item) for item in items], Kind.TUPLE if is_fixed else Kind.CONTAINER
        )

    def _dictionary(self, node: Node) -> Value:
        result = container([])
        for pair in children(node) if node.child_count <= 1000 else ():
            key, value = self.field(pair, "key"), self.field(pair, "value")
            result.elements += (value if pair.type == "pair" else self.value(pair),)
            if key.kind is Kind.PLAIN and key.constant:
                result.member(Index(key.constant)).stored += (value,)
        return result

    def _comprehension(self, node: Node) -> Value:
        for clause in children(node)[1:]:
            if clause.type == "for_in_clause":
                element = element_of(self._state, self.field(clause, "right"))
                self.assign(clause.child_by_field_name("left"), element, clause)
        return container([self.field(node, "body")])

    def _string(self, node: Node) -> Value:
        fields = [child for child in node.named_children if child.type == "interpolation"]
        for child in fields:
            self._state.emit(Action.FETCH, self.field(child, "expression"), child)
        return Value(Kind.PLAIN) if fields else self._state.constant(self._state.text(node))

    def _named(self, node: Node) -> Value:
        value = self.field(node, "value")
        self.assign(node.child_by_field_name("name"), value, node)
        return value

    def _yield(self, node: Node) -> Value:
        self._state.emit(Action.RETURN, self._unwrap(node), node)
        self._state.may_wait(node)
        return Value()

    def _await(self, node: Node) -> Value:
        value = self._unwrap(node)
        self._state.may_wait(node)
        return value

    def define(self, node: Node) -> Value:
        """Make an inner function. It keeps the variables that it names."""
        state, outer = self._state, self._state.frame.function
        function = state.file.definitions.function(node, outer.owner if outer else None)
        for name in function.names:
            for _, part in parts(state.bindings.get((state.frame, name), NONE)):
                state.emit(Action.KEEP, part, node, ANY)
        state.closures.append(closure := Closure(function, state.frame))
        return Value(Kind.PLAIN, closure=closure)

    def _unwrap(self, node: Node) -> Value:
        values = [self.value(child) for child in children(node)]
        return values[-1] if values else NONE


_EVALUATORS: dict[str, Callable[[Evaluator, Node], Value]] = {
    "attribute": Evaluator._attribute,
    "subscript": Evaluator._subscript,
    "call": Evaluator._call,
    "binary_operator": Evaluator._arithmetic,
    "unary_operator": Evaluator._arithmetic,
    "comparison_operator": Evaluator._comparison,
    "not_operator": Evaluator._either,
    "conditional_expression": Evaluator._conditional,
    "boolean_operator": Evaluator._either,
    "dictionary": Evaluator._dictionary,
    "string": Evaluator._string,
    "named_expression": Evaluator._named,
    "yield": Evaluator._yield,
    "await": Evaluator._await,
    "lambda": Evaluator.define,
    **dict.fromkeys(("tuple", "expression_list", "list", "set"), Evaluator._sequence),
    **dict.fromkeys(
        (
            "list_comprehension",
            "set_comprehension",
            "dictionary_comprehension",
            "generator_expression",
        ),
        Evaluator._comprehension,
    ),
}
