"""A parsed source file, as the rules see it."""

from functools import cache

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from app.analysis.text import decode

_CUDA = Language(tree_sitter_cuda.language())


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.text = decode(data)
        self._tree = Parser(_CUDA).parse(self.text.encode())

    def find(self, pattern: str) -> list[Node]:
        """The nodes that a tree-sitter query captures as `@found`."""
        return QueryCursor(_query(pattern)).captures(self._tree.root_node).get("found", [])


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


@cache
def _query(pattern: str) -> Query:
    return Query(_CUDA, pattern)
