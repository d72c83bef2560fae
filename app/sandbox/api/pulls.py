from typing import Any

from app.sandbox import wire
from app.sandbox.api.routing import REPO, Call, route

PULL = REPO + "/pulls/{number:int}"


@route("GET", REPO + "/pulls", "pull_requests:read")
def pulls(call: Call) -> Any:
    state = call.query("state", "open")
    listed = [it for it in call.repo.pulls if state in ("all", "open" if it.open else "closed")]
    listed.sort(key=lambda it: it.updated_at, reverse=True)
    return call.page(listed, lambda it: wire.pull(call.repo, it))


@route("GET", PULL, "pull_requests:read")
def pull(call: Call) -> Any:
    return wire.pull(call.repo, call.pull)


@route("GET", PULL + "/files", "pull_requests:read")
def files(call: Call) -> Any:
    git, head = call.repo.git, call.pull.head
    changes = git.changes(git.merge_base(git.tip(call.pull.base), head), head)
    return call.page(changes[:3000], lambda it: wire.changed_file(call.repo, it))
