"""Coverage, stored by content: a commit that changes one file adds about one file.

A report is a tree. Paths are spread over its nodes by their hash, so that no node is large.
"""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from datetime import timedelta

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.model.coverage.lines import FileCoverage, Files
from app.model.coverage.records import CoverageRecord
from app.model.github.facts import PullRequest
from app.rules.coverage import Comparison
from app.rules.coverage.pruned import LastComparison
from app.store.database import Connection, among, load_all, load_one
from app.store.pulls import of_pull
from app.store.tables.reports import (
    coverage_bases,
    coverage_blobs,
    coverage_comparisons,
    coverage_reports,
)

# Content that is still in use is marked so this often, which keeps it from being pruned.
TOUCH_EVERY = timedelta(days=7)
_MAX_FILES_IN_A_NODE = 16
_PARTS = 8


async def save(connection: Connection, record: CoverageRecord, files: Files) -> None:
    blobs: dict[bytes, bytes] = {}
    root = await asyncio.to_thread(_tree, files, blobs)
    fresh = sa.select(coverage_blobs.c.digest).where(
        _with_digests(record.repo_id, blobs),
        coverage_blobs.c.used_at > record.created_at - TOUCH_EVERY,
    )
    others = sorted(blobs.keys() - set(await connection.scalars(fresh)))
    used = {"used_at": record.created_at}
    if rows := [{"digest": digest, "content": blobs[digest]} for digest in others]:
        statement = insert(coverage_blobs).values(repo_id=record.repo_id, **used)
        await connection.execute(
            statement.on_conflict_do_update(index_elements=["repo_id", "digest"], set_=used), rows
        )
    record = replace(record, tree=root)
    row = {field.name: getattr(record, field.name) for field in fields(record)}
    await connection.execute(insert(coverage_reports).values(row).on_conflict_do_nothing())


async def records_on(
    connection: Connection, repo_id: int, shas: Collection[str]
) -> list[CoverageRecord]:
    """List the coverage reports of these commits, oldest first."""
    table = coverage_reports
    query = table.select().where(table.c.repo_id == repo_id, among(table.c.head_sha, shas))
    return await load_all(
        connection, CoverageRecord, query.order_by(table.c.created_at, table.c.id)
    )


async def files_of(
    connection: Connection, repo_id: int, trees: Collection[bytes]
) -> dict[bytes, Files]:
    """Load every file's coverage in these trees. What the trees share is read once."""
    nodes: dict[bytes, list[str] | dict[str, str]] = {}
    level = set(trees)
    while level:
        found = await _blobs(connection, repo_id, level)
        nodes |= {digest: orjson.loads(content) for digest, content in found.items()}
        branches = (nodes[digest] for digest in found if isinstance(nodes[digest], list))
        level = {bytes.fromhex(child) for branch in branches for child in branch} - nodes.keys()

    def paths(digest: bytes) -> dict[str, bytes]:
        node = nodes[digest]
        if isinstance(node, dict):
            return {path: bytes.fromhex(leaf) for path, leaf in node.items()}
        return {k: v for child in node for k, v in paths(bytes.fromhex(child)).items()}

    listed = {tree: paths(tree) for tree in trees}
    leaves = await _blobs(
        connection, repo_id, {leaf for by_path in listed.values() for leaf in by_path.values()}
    )
    read = await asyncio.to_thread(
        lambda: {k: FileCoverage.from_bytes(v) for k, v in leaves.items()}
    )
    return {
        tree: {path: read[leaf] for path, leaf in by_path.items()}
        for tree, by_path in listed.items()
    }


async def file_in(
    connection: Connection, repo_id: int, trees: Collection[bytes], path: str
) -> dict[bytes, Files]:
    """Load one file's coverage from each tree, without reading the other files."""
    leaves: dict[bytes, bytes] = {}
    frontier, depth = {(tree, tree) for tree in trees}, 0
    while frontier:
        nodes = await _blobs(connection, repo_id, {digest for _, digest in frontier})
        below = set()
        for tree, digest in frontier:
            node = orjson.loads(nodes[digest])
            if isinstance(node, list):
                # Empty parts are left out of a node, so only a full one can be indexed.
                children = [node[_part(path, depth)]] if len(node) == _PARTS else node
                below |= {(tree, bytes.fromhex(child)) for child in children}
            elif path in node:
                leaves[tree] = bytes.fromhex(node[path])
        frontier, depth = below, depth + 1
    found = await _blobs(connection, repo_id, set(leaves.values()))
    return {tree: {path: FileCoverage.from_bytes(found[leaf])} for tree, leaf in leaves.items()}


async def last_comparison(connection: Connection, pull: PullRequest) -> LastComparison | None:
    table, reports = coverage_comparisons, coverage_reports
    remaining = sa.select(sa.func.count()).where(
        reports.c.repo_id == table.c.repo_id, reports.c.source == sa.any_(table.c.sources)
    )
    is_pruned = remaining.scalar_subquery() < sa.func.cardinality(table.c.sources)
    query = sa.select(table, is_pruned.label("is_pruned"))
    return await load_one(
        connection, LastComparison, query.where(of_pull(table, pull.repo_id, pull.number))
    )


async def pick_base(connection: Connection, repo_id: int, number: int, sha: str) -> None:
    statement = insert(coverage_bases).values(repo_id=repo_id, number=number, sha=sha)
    await connection.execute(
        statement.on_conflict_do_update(index_elements=["repo_id", "number"], set_={"sha": sha})
    )


async def picked_base(connection: Connection, pull: PullRequest) -> str | None:
    this = of_pull(coverage_bases, pull.repo_id, pull.number)
    sha: str | None = await connection.scalar(sa.select(coverage_bases.c.sha).where(this))
    return sha


async def save_comparison(
    connection: Connection,
    pull: PullRequest,
    inputs: str,
    compared: Collection[CoverageRecord],
    comparison: Comparison,
) -> None:
    values = {
        "inputs": inputs,
        "comparison": comparison,
        "head_sha": pull.head_sha,
        "sources": sorted({record.source for record in compared}),
    }
    statement = insert(coverage_comparisons).values(
        repo_id=pull.repo_id, number=pull.number, **values
    )
    await connection.execute(
        statement.on_conflict_do_update(index_elements=["repo_id", "number"], set_=values)
    )


def _tree(files: Files, blobs: dict[bytes, bytes]) -> bytes:
    def put(content: bytes) -> bytes:
        blobs[_digest(content)] = content
        return _digest(content)

    def node(leaves: Mapping[str, str], depth: int) -> bytes:
        if len(leaves) <= _MAX_FILES_IN_A_NODE:
            return put(orjson.dumps(leaves, option=orjson.OPT_SORT_KEYS))
        parts: dict[int, dict[str, str]] = defaultdict(dict)
        for path, leaf in leaves.items():
            parts[_part(path, depth)][path] = leaf
        return put(orjson.dumps([node(parts[part], depth + 1).hex() for part in sorted(parts)]))

    return node({path: put(coverage.to_bytes()).hex() for path, coverage in files.items()}, 0)


def _part(path: str, depth: int) -> int:
    return _digest(path.encode())[depth] % _PARTS


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=20).digest()


def _with_digests(repo_id: int, digests: Collection[bytes]) -> sa.ColumnElement[bool]:
    return (coverage_blobs.c.repo_id == repo_id) & among(coverage_blobs.c.digest, digests)


async def _blobs(
    connection: Connection, repo_id: int, digests: Collection[bytes]
) -> dict[bytes, bytes]:
    query = sa.select(coverage_blobs.c.digest, coverage_blobs.c.content).where(
        _with_digests(repo_id, digests)
    )
    return {row.digest: row.content for row in await connection.execute(query)}
