"""Routes for rulesets, classic branch protection and teams."""

from typing import Any

from app.sandbox import payloads
from app.sandbox.api.routing import REPO, ApiCall, Denied, found, route
from app.sandbox.state import Protection

TEAM = "/orgs/{owner}/teams/{team}"
_QUEUE = {
    "check_response_timeout_minutes": 60,
    "grouping_strategy": "ALLGREEN",
    "merge_method": "SQUASH",
    **dict.fromkeys(("max_entries_to_build", "max_entries_to_merge", "min_entries_to_merge"), 1),
    "min_entries_to_merge_wait_minutes": 0,
}


def _protection(call: ApiCall, classic: bool) -> Protection | None:
    applies = call["branch"] == call.repo.default_branch and call.repo.protection.classic == classic
    return call.repo.protection if applies else None


@route("GET", REPO + "/rules/branches/{branch:path}", "metadata:read")
def rules(call: ApiCall) -> Any:
    protection = _protection(call, classic=False) or Protection()
    listed: list[Any] = [{"type": name} for name in protection.other_rules]
    if protection.approvals or protection.code_owners:
        switches = (
            "dismiss_stale_reviews_on_push require_last_push_approval "
            "required_review_thread_resolution"
        )
        reviews = dict.fromkeys(switches.split(), False) | {
            "required_approving_review_count": protection.approvals,
            "require_code_owner_review": protection.code_owners,
        }
        listed.append({"type": "pull_request", "parameters": reviews})
    if protection.checks:
        source = {"integration_id": protection.checks_app} if protection.checks_app else {}
        checks = {
            "required_status_checks": [{"context": name, **source} for name in protection.checks],
            "strict_required_status_checks_policy": protection.up_to_date,
        }
        listed.append({"type": "required_status_checks", "parameters": checks})
    if protection.queue:
        listed.append({"type": "merge_queue", "parameters": _QUEUE})
    return call.page(listed, lambda item: item)


@route("GET", REPO + "/branches/{branch:path}/protection", "administration:read")
def classic_protection(call: ApiCall) -> Any:
    protection = found(_protection(call, classic=True))
    return {
        "required_status_checks": {
            "strict": protection.up_to_date,
            "contexts": protection.checks,
            "checks": [
                {"context": check, "app_id": protection.checks_app} for check in protection.checks
            ],
        },
        "required_pull_request_reviews": {
            "dismiss_stale_reviews": False,
            "require_code_owner_reviews": protection.code_owners,
            "required_approving_review_count": protection.approvals,
        },
    }


@route("GET", REPO + "/branches/{branch:path}", "contents:read")
def branch(call: ApiCall) -> Any:
    repo, classic = call.repo, _protection(call, classic=True) is not None
    tip = repo.git.log("-1", found(repo.git.resolve(f"refs/heads/{call['branch']}")))[0]
    contexts = list(repo.protection.checks) if classic else []
    return {
        "name": call["branch"],
        "commit": payloads.commit(repo, tip),
        "protected": classic,
        "protection": {
            "enabled": classic,
            "required_status_checks": {"contexts": contexts, "checks": []},
        },
        "protection_url": repo.url,
        "_links": {"html": repo.url, "self": repo.url},
    }


def _team(call: ApiCall) -> list[str]:
    return found(call.hub.teams.get(f"{call['owner']}/{call['team']}"))


@route("GET", TEAM + "/members", "members:read")
def members(call: ApiCall) -> Any:
    return call.page(_team(call), lambda login: payloads.user(call.hub, login))


@route("GET", TEAM + "/memberships/{login}", "members:read")
def membership(call: ApiCall) -> Any:
    if call["login"] not in _team(call):
        raise Denied(404)
    return {"url": call.hub.url, "role": "member", "state": "active"}


@route("GET", "/apps/{slug}", "metadata:read")
def another_app(call: ApiCall) -> Any:
    if call["slug"] not in (call.hub.app_slug, *call.hub.public_apps):
        raise Denied(403, "Resource not accessible by integration")
    return payloads.app(call.hub, call["slug"])


@route("GET", REPO + "/commits/{sha}/statuses", "statuses:read")
def statuses(call: ApiCall) -> Any:
    listed = [status for status in reversed(call.repo.statuses) if status["sha"] == call["sha"]]
    return call.page(listed, lambda item: item)
