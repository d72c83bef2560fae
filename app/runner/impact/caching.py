"""Tells which functions keep their results, so that a later call does not run all that it needs."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from ..tracing.dependencies import COPIED
from .maps import TestMap
from .outline import CONSTRUCTORS, Definition
from .references import KEEPS_RESULTS, References, changed_objects, root_name, tail_name
from .regions import closures
from .runs import Runs
from .sources import Sources

_SIGNS = (b"jit", b"cache", b"CACHE", b"memo", b"kernel", b"compile", b"global ")


class Caching:
    def __init__(self, test_map: TestMap, sources: Sources, runs: Runs) -> None:
        self._map, self._sources, self._runs = test_map, sources, runs
        self._known: dict[Definition, bool] = {}
        self._wrapped: dict[Definition, bool] = {}
        self._sharing: dict[Definition, int] = {}
        self._roots: dict[Definition, set[str]] = {}
        self._suspects: dict[str, bool] = {}

    def may_be_in(self, path: str) -> bool:
        """Judge by a module's text, which is far quicker than parsing it."""
        if path not in self._suspects:
            text = self._sources.text(path)
            self._suspects[path] = any(word in text for word in _SIGNS)
        return self._suspects[path]

    def keeps_result(self, function: Definition) -> bool:
        """Whether it keeps results for the whole process."""
        if function not in self._known:
            self._known[function] = self.is_wrapped(function) or self._memoizes(function)
        return self._known[function]

    def reusers(self, function: Definition, scopes: int) -> int:
        """Return the scopes that may get what a function computed in these, without that code."""
        if not scopes:
            return 0
        if self.keeps_result(function) or self._keeps_in_argument(function):
            return self._runs.of(function)
        return self.shared_instances(function)

    def _keeps_in_argument(self, function: Definition) -> bool:
        """Whether it keeps a result in an argument or a closure, which may outlive a test."""
        if not (roots := self._memoized(function) - {"self"}):
            return False
        is_shared = self._runs.of(function) & ~self._map.tests and any(closures(function.node))
        return bool(is_shared or roots & function.arguments)

    def _memoized(self, function: Definition) -> set[str]:
        if function not in self._roots:
            self._roots[function] = memoized(function.body)
        return self._roots[function]

    def shared_instances(self, method: Definition) -> int:
        """If a method keeps results on its instance, return the scopes that use another's."""
        if method not in self._sharing:
            is_cached = "cached_property" in map(tail_name, method.decorators)
            keeps = "self" in self._memoized(method) and CONSTRUCTORS.isdisjoint(method.names)
            users = self._runs.of(method) if keeps else 0
            if is_cached:  # Its later users do not run it, but run what names it.
                users = self._users_of(method.names[0])
            self._sharing[method] = users and users & ~self._with_own_instance(method)
        return self._sharing[method]

    def _users_of(self, attribute: str) -> int:
        scopes = 0
        for path in self._sources.mentioning(attribute):
            for reader in self._sources.definitions(path):
                if attribute in reader.body_references.attributes:
                    scopes |= self._runs.at(reader, reader.body_references.lines[attribute])
        return scopes

    def is_wrapped(self, function: Definition) -> bool:
        """Whether a decorator compiles or caches it, so that calling it may not run it."""
        if function not in self._wrapped:
            self._wrapped[function] = self._is_wrapped(function)
        return self._wrapped[function]

    def _is_wrapped(self, function: Definition) -> bool:
        if self._map.users(COPIED + function.path) and not self._runs.of(function):
            return True
        names = set(map(tail_name, function.decorators)) - {"cached_property"}
        # A kernel never runs as Python, whatever its compiler's decorator is called.
        is_unseen = not (self._runs.of(function) or function.owners)
        return any(
            KEEPS_RESULTS.search(name)
            or any(map(self._memoized, self._sources.functions_named(name)))
            or (is_unseen and self._may_compile(name))
            for name in names
        )

    def _may_compile(self, decorator: str) -> bool:
        texts = [self._sources.text(found.path) for found in self._sources.named(decorator)]
        return not texts or any(b"getsource" in text or b"__code__" in text for text in texts)

    def _memoizes(self, function: Definition) -> bool:
        roots = self._memoized(function)
        kept = [
            root for root, _ in function.writes if not self._sources.is_foreign(function.path, root)
        ]
        return bool(roots - {"self"} and (kept or _has_cache_argument(function)))

    def _with_own_instance(self, method: Definition) -> int:
        """Return the tests that make an instance, unless there is one that all may use."""
        made_in = 0
        for found in self._sources.definitions(method.path):
            if found.owners == method.owners and not CONSTRUCTORS.isdisjoint(found.names):
                made_in |= self._runs.of(found)
        return 0 if made_in & ~self._map.tests else made_in


def memoized(body: Sequence[ast.stmt]) -> set[str]:
    """List the roots of what a function sets only if it is unset, as in `if x is None: x = f()`."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    outer = (node for node in nodes if isinstance(node, (ast.Global, ast.Nonlocal)))
    declared = {name for node in outer for name in node.names}
    copies = {
        tail_name(node.targets[0]): _names(node.value)
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    found = {root_name(node) for node in nodes if tail_name(node) == "setdefault"}
    for test, guarded in _guards(nodes, body):
        tested = _names(test)
        tested = tested.union(*(copies.get(name, ()) for name in tested))
        found |= declared & tested
        found |= {root_name(set_) for set_ in changed_objects(guarded) if tail_name(set_) in tested}
    return found


def _guards(
    nodes: Sequence[ast.AST], body: Sequence[ast.stmt]
) -> Iterator[tuple[ast.AST, Sequence[ast.AST]]]:
    """List each test, with the code that it may skip."""
    for node in nodes:
        if isinstance(node, ast.If):
            returns = any(isinstance(part, ast.Return) for part in node.body)
            yield node.test, body if returns else [node]
        elif isinstance(node, ast.Try) and _is_lookup(node):
            yield node.body[0], body
        elif isinstance(node, ast.Assign) and isinstance(node.value, (ast.BoolOp, ast.IfExp)):
            yield node.value, [node]


def _is_lookup(node: ast.Try) -> bool:
    caught = set().union(*(_names(handler.type) for handler in node.handlers if handler.type))
    return not caught.isdisjoint(("KeyError", "LookupError", "AttributeError", "NameError"))


def _names(node: ast.AST) -> set[str]:
    references = References.of([node], with_annotations=False)
    return references.names.union(references.attributes)


def _has_cache_argument(function: Definition) -> bool:
    """Whether it can keep results in a default argument, as with `def f(x, cache={})`."""
    defaults = getattr(getattr(function.node, "args", None), "defaults", ())
    return any(isinstance(default, (ast.Dict, ast.List)) for default in defaults)
