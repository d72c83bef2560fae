"""A function or a statement of a module, with the names that it binds, reads and writes."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from .references import References
from .syntax import (
    bare_calls,
    declared_names,
    imported_words,
    local_names,
    root_name,
    stored_names,
    tail_name,
    walk,
)
from .writes import Write, changed_objects, writes_of

FUNCTION, CLASS, IMPORT, ASSIGNMENT, EFFECT = "function", "class", "import", "assignment", "effect"
CONSTRUCTORS = frozenset({"__init__", "__new__", "__post_init__"})

_OPERATIONS = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.comprehension)
_READ_ANY_VARIABLE = ("locals", "vars", "eval", "exec", "currentframe", "_getframe")
_SPECIAL = re.compile(r"__\w+__")
# These decorators neither keep a function's results nor register it anywhere.
_PLAIN_DECORATOR = re.compile(
    r"(static|class|abstract)method|property|[gs]etter|deleter|overload|override|final|wraps"
    r"|(async)?contextmanager|dataclass|total_ordering|no_grad|inference_mode|fixture|parametrize"
    r"|skip\w*|xfail|filterwarnings|usefixtures|patch|given|settings"
)


@dataclass(eq=False)
class Definition:
    """A function, a class's heading, or another statement that runs when its module is imported."""

    path: str
    kind: str
    names: tuple[str, ...]  # that it binds
    owners: tuple[str, ...]  # the classes that it is in
    lines: range
    node: ast.stmt
    heading: list[ast.AST]  # what runs on import, with the conditions that it is under
    branch: str  # of the `if` and `try` statements that it is in
    spans: list[range]  # of its top-level statement, and of those conditions
    body: list[ast.stmt] = field(default_factory=list)  # of a function, without its docstring
    class_variables: frozenset[str] = frozenset()  # the containers in a method's class

    @cached_property
    def key(self) -> tuple[object, ...]:
        """What it must share with another version to be the same, a function's inside apart."""
        return self.kind, self.names, self.owners, self.branch, *map(ast.dump, self._outside)

    @cached_property
    def signature(self) -> tuple[object, ...]:
        """A function's arguments and docstring, without the values of the defaults."""
        parts = (node for part in self.heading for node in ast.walk(part))
        arguments = [ast.dump(node) for node in parts if isinstance(node, ast.arg)]
        given = vars(self.node)["args"]
        kinds = len(given.posonlyargs), len(given.args), bool(given.vararg), bool(given.kwarg)
        return type(self.node), self.docstring, arguments, kinds, list(self.defaults)

    @property
    def defaults(self) -> dict[str, ast.expr]:
        given = vars(self.node)["args"]
        positional = zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1])
        pairs = *positional, *zip(given.kwonlyargs, given.kw_defaults)
        return {argument.arg: default for argument, default in pairs if default}

    @property
    def docstring(self) -> object:
        if isinstance(self.node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            return ast.get_docstring(self.node, clean=False)
        return ast.dump(self.node) if self.names == ("__doc__",) else None

    @property
    def _outside(self) -> list[ast.AST]:
        return [part for part in self.heading if not isinstance(part, (ast.arguments, ast.arg))]

    def is_decorated_with(self, name: str) -> bool:
        """Whether a name is in a function's decorators, or in a condition that it is under."""
        return References.of(self._outside, with_annotations=True).has(name)

    @cached_property
    def annotations(self) -> References:
        nodes = (node for part in self.heading for node in ast.walk(part) if self.body)
        return References.of((n for n in nodes if isinstance(n, ast.arg)), with_annotations=True)

    def arguments_defaulting_to(self, name: str) -> list[str]:
        return [
            argument
            for argument, default in self.defaults.items()
            if References.of([default], with_annotations=True).has(name)
        ]

    def lines_reading(self, arguments: Collection[str]) -> list[int]:
        return self._lines_with({*arguments, *_READ_ANY_VARIABLE})

    def _lines_with(self, names: Collection[str]) -> list[int]:
        """List the lines of a function's body that read or set one of these names."""
        nodes = walk(self.body, with_annotations=True)
        return [vars(node)["lineno"] for node in nodes if tail_name(node) in names]

    def is_run_at(self, line: int) -> bool:
        """Whether an import that is on this line of the module may be running it."""
        return any(line in span for span in self.spans)

    @property
    def public_names(self) -> tuple[str, ...]:
        """The names through which it is used. A special method is used through its class."""
        is_special = self.owners and all(map(_SPECIAL.fullmatch, self.names))
        return self.owners[:1] if is_special else self.names

    @property
    def is_operator(self) -> bool:
        return any(map(_SPECIAL.fullmatch, self.names)) and CONSTRUCTORS.isdisjoint(self.names)

    @cached_property
    def heading_references(self) -> References:
        return References.of(self.heading, with_annotations=bool(self.decorators or not self.body))

    @cached_property
    def body_references(self) -> References:
        found = References.of(self.body, with_annotations=False)
        if self.body:
            own = local_names(self.node)
            found.names -= own
            # `self.validate` is no more the module `validate` than an argument of that name is.
            own |= self.arguments
            if found.compiled:
                found.compiled -= (own | stored_names(self.node)) - found.attributes.keys()
            found.values = {name: roots for name, roots in found.values.items() if roots - own}
        return found

    @cached_property
    def bare_calls(self) -> list[ast.Call]:
        return bare_calls(self.node)

    @property
    def lines_with_effects(self) -> list[int]:
        """The lines of a function that may leave something behind once it has returned."""
        declared = declared_names(walk(self.body, with_annotations=False))
        found = [part.lineno for part in (*changed_objects(self.body), *self.bare_calls)]
        return found + self._lines_with(declared)

    @cached_property
    def changed_arguments(self) -> set[str]:
        """The arguments of a function that it stores into, or has do something."""
        methods = (call for call in self.bare_calls if isinstance(call.func, ast.Attribute))
        changed = set(map(root_name, (*changed_objects(self.body), *methods)))
        return changed & self.arguments

    @cached_property
    def arguments(self) -> set[str]:
        """Those of a function, and of the functions in it."""
        return {node.arg for node in ast.walk(self.node) if isinstance(node, ast.arg)}

    @cached_property
    def returns_no_value(self) -> bool:
        """Whether a function returns only its arguments or inner functions, if anything."""
        nodes = list(ast.walk(self.node))
        given = {vars(node).get("arg") or vars(node).get("name") for node in nodes} - {None}
        results = (node.value for node in nodes if isinstance(node, (ast.Return, ast.Yield)))
        return all(getattr(value, "id", None) in given for value in results if value)

    @property
    def only_checks(self) -> bool:
        """Whether all that it can do is to fail the import, which pytest always reports."""
        return isinstance(self.node, (ast.Assert, ast.Raise))

    @cached_property
    def imported_modules(self) -> list[str]:
        nodes = ast.walk(self.heading[-1]) if self.kind in (IMPORT, EFFECT) else ()
        imports = (node for node in nodes if isinstance(node, (ast.Import, ast.ImportFrom)))
        return [word for node in imports for word in imported_words(node)]

    @cached_property
    def writes(self) -> set[Write]:
        return writes_of(self.node, self.class_variables) if self.kind == FUNCTION else set()

    @cached_property
    def decorators(self) -> list[ast.expr]:
        """Those that may keep or register what they decorate."""
        return [
            decorator
            for decorator in getattr(self.node, "decorator_list", ())
            if not (_PLAIN_DECORATOR.fullmatch(tail_name(decorator)) or _is_mark(decorator))
        ]

    @cached_property
    def runs_code(self) -> bool:
        """Whether importing it can call a function, also through an operator or a base class."""
        if self.decorators or (self.kind == CLASS and self.heading):
            return True
        operations = {IMPORT: (), FUNCTION: (ast.Call,)}.get(self.kind, _OPERATIONS)
        parts = (part.value if isinstance(part, ast.AnnAssign) else part for part in self.heading)
        return any(
            isinstance(node, operations) for part in parts if part for node in ast.walk(part)
        )

    @property
    def imported(self) -> str:
        """The dotted name that an import takes, before any `as`."""
        statement = self.heading[-1] if self.heading else None
        is_import = isinstance(statement, (ast.Import, ast.ImportFrom))
        return vars(statement)["names"][0].name if is_import and self.names else ""


def _is_mark(decorator: ast.expr) -> bool:
    return root_name(decorator) in ("pytest", "mark", "mock")
