"""Routes for repositories, commits, files and refs."""

from base64 import b64decode
from typing import Any

from starlette.responses import Response

from app.sandbox import activity, payloads
from app.sandbox.api.routing import REPO, ApiCall, Denied, found, route
from app.sandbox.faults import SLOW_DIFF
from app.sandbox.git import GitFailed

MAX_QUICK_DIFF_FILES = 1000


def _sha(call: ApiCall, ref: str) -> str:
    return found(call.repo.git.resolve(ref or call.repo.default_branch))


@route("GET", REPO, "metadata:read")
def repository(call: ApiCall) -> Any:
    role = call.repo.roles.get(call.user.login) if call.user else None
    rights = {
        "admin": role == "admin",
        "push": role in ("write", "maintain", "admin"),
        "pull": True,
    }
    return payloads.repository(call.repo) | ({"permissions": rights} if call.user else {})


@route("GET", REPO + "/commits", "contents:read")
def commits(call: ApiCall) -> Any:
    until = [f"--until={call.query('until')}"] if call.query("until") else []
    listed = call.repo.git.log(*until, _sha(call, call.query("sha")))
    return call.page(listed, lambda commit: payloads.commit(call.repo, commit))


@route("GET", REPO + "/compare/{range:path}", "contents:read")
def compare(call: ApiCall) -> Any:
    repo, git = call.repo, call.repo.git
    base, head = (_sha(call, ref) for ref in call["range"].split("..."))
    if call.hub.faults.is_late("comparison"):
        raise Denied(404)
    try:
        fork_point = git.merge_base(base, head)
    except GitFailed:
        raise Denied(404, "No common ancestor") from None
    ahead, behind = git.log(f"{base}..{head}"), git.log(f"{head}..{base}")
    # Only the first page has the diff.
    changes = git.changes(fork_point, head) if call.query("page", "1") == "1" else []
    if len(changes) > MAX_QUICK_DIFF_FILES:
        raise Denied(422, SLOW_DIFF)
    status = [["identical", "behind"], ["ahead", "diverged"]][bool(ahead)][bool(behind)]
    return payloads.resource(0, repo.url, "permalink diff patch") | {
        "base_commit": payloads.commit(repo, git.log("-1", base)[0]),
        "merge_base_commit": payloads.commit(repo, git.log("-1", fork_point)[0]),
        "status": status,
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": call.page(ahead[::-1], lambda commit: payloads.commit(repo, commit)),
        "files": [payloads.changed_file(repo, change) for change in changes[:300]],
    }


@route("GET", REPO + "/git/trees/{ref:path}", "contents:read")
def tree(call: ApiCall) -> Any:
    sha = _sha(call, call["ref"])
    blobs = call.repo.git.blobs(sha).items()
    entries = [
        {"path": path, "mode": "100755", "type": "blob", "sha": blob} for path, blob in blobs
    ]
    return {"sha": sha, "truncated": False, "tree": entries}


@route("GET", REPO + "/contents/{path:path}", "contents:read")
def file(call: ApiCall) -> Any:
    if "raw" not in call.request.headers["accept"]:
        raise Denied(415, "The sandbox serves files only raw")
    return Response(found(call.repo.git.read(_sha(call, call.query("ref")), call["path"])))


@route("PUT", REPO + "/contents/{path:path}", "contents:write", 201)
def create_file(call: ApiCall) -> Any:
    repo, body, bot = call.repo, call.body, call.hub.bot
    files, parent = {call["path"]: b64decode(body["content"])}, _sha(call, body["branch"])
    sha = repo.git.commit(files, parent, body["message"], bot)
    activity.move_branch(repo, body["branch"], sha, bot)
    return {"content": None, "commit": {"sha": sha}}


@route("POST", REPO + "/git/refs", "contents:write", 201)
def create_branch(call: ApiCall) -> Any:
    repo, ref, sha = call.repo, call.body["ref"], call.body["sha"]
    if repo.git.resolve(ref):
        raise Denied(422, "Reference already exists")
    activity.move_branch(repo, ref.removeprefix("refs/heads/"), _sha(call, sha), call.hub.bot)
    commit = {"type": "commit", "sha": sha, "url": repo.url}
    return {"ref": ref, "node_id": ref, "url": repo.url, "object": commit}


@route("POST", REPO + "/dispatches", "contents:write", 204)
def dispatch(call: ApiCall) -> None:
    call.repo.dispatches.append(call.body)
