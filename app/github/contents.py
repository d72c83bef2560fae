"""Reads a repository's commits, trees and files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO

from app.analysis.diff import parse_patch
from app.github import payloads
from app.github.errors import Refused, ServerError, Unavailable, unless_missing
from app.github.routes import Routes, segment
from app.github.session import Json
from app.model.changes.diff import Diff, FileChange
from app.model.github.facts import Commit, Repository

MAX_COMPARED_FILES = 300
UNRELATED = "no common ancestor"  # in the message of a 404
MAX_PATH = 4096
FILES_PER_QUERY = 100
# Only a comparison's first page has its diff, which can take GitHub too long to make (422).
_WITHOUT_FILES = {"per_page": 1, "page": 2}
_BLOB = "object(expression: ${0}) {{ ... on Blob {{ text isTruncated byteSize }} }}"


@dataclass(frozen=True)
class CommitComparison:
    merge_base: Commit
    ahead_by: int
    diff: Diff | None  # None: too many files for this route


@dataclass(frozen=True)
class Tree:
    blobs: dict[str, str]  # path to blob id
    whole: bool
    folders: dict[str, str]  # path to tree id


class ContentsApi(Routes):
    async def describe(self) -> Repository:
        return payloads.repository(await self.session.get(self.root))

    async def recent_commits(
        self, branch: str, limit: int, until: datetime | None = None
    ) -> list[Commit]:
        query = {"sha": branch} | ({"until": f"{until.astimezone(UTC):%FT%TZ}"} if until else {})
        try:
            listed = await self.session.all(f"{self.root}/commits", None, limit, **query)
        except Refused as refusal:
            if refusal.status in (404, 409):  # 409: the repository is empty
                return []
            raise
        repo_id = self.repository.id
        return [
            payloads.listed_commit(repo_id, branch, commit, -age)
            for age, commit in enumerate(listed)
        ]

    async def first_parents(self, sha: str, limit: int) -> list[str]:
        """List a commit and its first parents, as far as its latest `limit` ancestors reach."""
        listed = await self.session.all(f"{self.root}/commits", None, limit, sha=sha)
        parents = {commit["sha"]: commit["parents"] for commit in listed}
        chain = [sha]
        while parents.get(chain[-1]):
            chain.append(parents.pop(chain[-1])[0]["sha"])
        return chain

    async def parents(self, sha: str) -> list[str]:
        data = await self.session.find(f"{self.root}/git/commits/{segment(sha)}")
        return [parent["sha"] for parent in data["parents"]] if data else []

    async def has_branch(self, name: str) -> bool:
        """Whether the branch exists. GitHub redirects a former name to the renamed branch."""
        data = await self.session.find(f"{self.root}/branches/{segment(name)}")
        return data is not None and data["name"] == name

    async def compare(self, base: str, head: str) -> CommitComparison:
        """Compare `head` with its merge base, which is recorded as being on the branch `base`."""
        try:
            data = await self._comparison(base, head, per_page=1)
            files = data.get("files") or ()
        except Refused as refusal:
            if refusal.status != 422:
                raise
            data, files = await self._comparison(base, head, **_WITHOUT_FILES), None
        is_whole = files is not None and len(files) < MAX_COMPARED_FILES
        return CommitComparison(
            payloads.listed_commit(self.repository.id, base, data["merge_base_commit"]),
            data["ahead_by"],
            Diff(tuple(map(file_change, files or ()))) if is_whole else None,
        )

    async def contains(self, ref: str, other: str) -> bool:
        """Return whether `other` is in the history of `ref`."""
        data = await unless_missing(self._comparison(ref, other, **_WITHOUT_FILES))
        return data is not None and data["ahead_by"] == 0

    async def messages(self, base: str, head: str, limit: int) -> dict[str, str]:
        """Return the messages of the commits that `head` adds, by id and oldest first.

        The result is empty if there is no such branch.
        """
        data = await unless_missing(self._comparison(base, head, per_page=limit))
        return (
            {commit["sha"]: commit["commit"]["message"] for commit in data["commits"]}
            if data
            else {}
        )

    async def _comparison(self, base: str, head: str, **query: object) -> Json:
        """Raise Refused with 404 only if one of the two does not exist, or they are unrelated."""
        path = f"{self.root}/compare/{segment(base)}...{segment(head)}"
        try:
            return await self.session.get(path, **query)
        except Refused as refusal:
            is_unexplained = refusal.missing and UNRELATED not in refusal.reason.lower()
            if is_unexplained and all([await self.recent_commits(ref, 1) for ref in (base, head)]):
                raise Unavailable("GitHub cannot compare a commit just after its push") from None
            raise

    async def create_branch(self, name: str, sha: str) -> None:
        body = {"ref": f"refs/heads/{name}", "sha": sha}
        await self.session.write("POST", f"{self.root}/git/refs", body)

    async def dispatch(self, event_type: str, payload: Mapping[str, object]) -> None:
        """Raise a `repository_dispatch` event."""
        body = {"event_type": event_type, "client_payload": payload}
        await self.session.write("POST", f"{self.root}/dispatches", body)

    async def tree(self, ref: str, recursive: bool = True) -> Tree:
        query = {"recursive": 1} if recursive else {}
        data = await self.session.get(f"{self.root}/git/trees/{segment(ref)}", **query)
        blobs, folders = (
            {
                payloads.text(entry["path"], MAX_PATH): entry["sha"]
                for entry in data["tree"]
                if entry["type"] == kind
            }
            for kind in ("blob", "tree")
        )
        return Tree(blobs, not data["truncated"], folders)

    async def read(self, path: str, ref: str, max_bytes: int) -> bytes | None:
        """Download a file, or return None if it does not exist. Raises TooLarge over the limit."""
        content = BytesIO()
        address = f"{self.root}/contents/{'/'.join(map(segment, path.split('/')))}"
        try:
            raw = "application/vnd.github.raw+json"
            await self.session.download(address, content, max_bytes, raw, ref=ref)
        except Refused as refusal:
            if refusal.missing:
                return None
            raise
        return content.getvalue()

    async def read_many(self, paths: Sequence[str], ref: str, max_bytes: int) -> dict[str, bytes]:
        """Return up to FILES_PER_QUERY files in one request, without the missing or too large."""
        files = {}
        for path, blob in zip(paths, await self._blobs(paths, ref), strict=True):
            if not blob or blob["byteSize"] > max_bytes:
                continue
            if blob["text"] is not None and not blob["isTruncated"]:
                files[path] = blob["text"].encode(errors="replace")
            elif (content := await self.read(path, ref, max_bytes)) is not None:
                files[path] = content
        return files

    async def _blobs(self, paths: Sequence[str], ref: str) -> list[Json]:
        if not paths:
            return []
        wanted = {f"f{number}": f"{ref}:{path}" for number, path in enumerate(paths)}
        parameters = "".join(f", ${alias}: String!" for alias in wanted)
        fields = " ".join(f"{alias}: {_BLOB.format(alias)}" for alias in wanted)
        query = (
            f"query Files($owner: String!, $name: String!{parameters})"
            f" {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
        )
        owner, _, name = self.repository.full_name.partition("/")
        try:
            data = await self.session.graphql(query, owner=owner, name=name, **wanted)
        except ServerError:  # GitHub gives up on a query after ten seconds.
            if (half := len(paths) // 2) < 5:
                raise
            return await self._blobs(paths[:half], ref) + await self._blobs(paths[half:], ref)
        return [data["repository"][alias] for alias in wanted]


def file_change(data: Json) -> FileChange:
    # GitHub gives no patch for a pure rename either, and there no line has moved.
    patch = data.get("patch", "" if data["status"] == "renamed" and not data["changes"] else None)
    path, old_path = (
        payloads.text(data.get(name), MAX_PATH) for name in ("filename", "previous_filename")
    )
    return parse_patch(path, old_path or None, data["status"], patch)
