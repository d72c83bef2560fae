"""Loads a YAML settings file within limits, and remembers the line of every key."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from app.analysis.text import decode
from app.model.errors import BadInput

MAX_YAML_BYTES = 256 * 2**10
MAX_YAML_VALUES = 20_000
MAX_YAML_DEPTH = 32

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class YamlFile:
    """`value` is plain data, and None for an empty file."""

    value: Any
    lines: Mapping[KeyPath, int]

    def line_of(self, path: KeyPath) -> int:
        """The line of a key or list item, such as `("flags", "gpu")`, or of its nearest parent."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)


def load_yaml(data: bytes) -> YamlFile:
    if len(data) > MAX_YAML_BYTES:
        raise BadInput(f"the file is larger than the limit of {MAX_YAML_BYTES >> 10} KiB")
    try:
        return _load(decode(data))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise BadInput(f"line {mark.line + 1 if mark else 1}: not valid YAML: {cause}") from error
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, OverflowError) as error:
        # PyYAML lets the errors of its own conversions out, as for the date 2024-13-01.
        raise BadInput(f"not valid YAML: {str(error).splitlines()[0]}") from error
    except RecursionError:
        raise BadInput(f"nested deeper than the limit of {MAX_YAML_DEPTH} levels") from None


class _Loader(yaml.SafeLoader):
    """Stops at a limit while it reads. Finishing first could take seconds."""

    _values = 0

    def fetch_more_tokens(self) -> None:
        if self.flow_level > MAX_YAML_DEPTH:
            raise _too_deep(self.line + 1)
        super().fetch_more_tokens()

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self._values += index is not None  # A mapping's key has none.
        if self._values > MAX_YAML_VALUES:
            raise _too_many()
        return super().compose_node(parent, index)


def _too_deep(line: int) -> BadInput:
    return BadInput(f"line {line}: over the limit of {MAX_YAML_DEPTH} nested levels")


def _too_many() -> BadInput:
    return BadInput(f"over the limit of {MAX_YAML_VALUES:,} values, with aliases expanded")


def _load(text: str) -> YamlFile:
    loader = _Loader(text)
    root = loader.get_single_node()
    if root is None:
        return YamlFile(None, {})
    lines = {}
    for count, (path, line) in enumerate(_walk(root, ())):
        if count >= MAX_YAML_VALUES:
            raise _too_many()
        lines[path] = line
    return YamlFile(loader.construct_document(root), lines)


def _walk(node: yaml.Node, path: KeyPath) -> Iterator[tuple[KeyPath, int]]:
    """Visit an aliased value once for each use, so that a bomb counts at its full size."""
    if len(path) > MAX_YAML_DEPTH:
        raise _too_deep(_line(node))
    for key, line, child in _children(node):
        yield (*path, key), line
        yield from _walk(child, (*path, key))


def _children(node: yaml.Node) -> Iterator[tuple[str | int, int, yaml.Node]]:
    if isinstance(node, yaml.SequenceNode):
        yield from ((index, _line(item), item) for index, item in enumerate(node.value))
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise BadInput(f"line {_line(key)}: a key must be a plain name")
            if key.value in seen and key.value != "<<":
                raise BadInput(f"line {_line(key)}: the key `{key.value}` is given twice")
            seen.add(key.value)
            yield key.value, _line(key), value


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1
