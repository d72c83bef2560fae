from typing import Any

from app.sandbox import happenings, wire
from app.sandbox.api.pulls import PULL
from app.sandbox.api.routing import REPO, Call, Denied, found, route
from app.sandbox.state import Pull, Repo


@route("GET", REPO + "/rules/branches/{branch:path}", "metadata:read")
def rules(call: Call) -> Any:
    protection = call.repo.protection
    listed: list[Any] = [{"type": name} for name in protection.other_rules]
    if protection.approvals:
        switches = (
            "dismiss_stale_reviews_on_push require_code_owner_review "
            "require_last_push_approval required_review_thread_resolution"
        )
        count = {"required_approving_review_count": protection.approvals}
        listed.append(
            {"type": "pull_request", "parameters": dict.fromkeys(switches.split(), False) | count}
        )
    if protection.checks:
        checks = [{"context": name} for name in protection.checks]
        parameters = {
            "required_status_checks": checks,
            "strict_required_status_checks_policy": False,
        }
        listed.append({"type": "required_status_checks", "parameters": parameters})
    return call.page(listed if call["branch"] == call.repo.default_branch else [], lambda it: it)


@route("GET", REPO + "/branches/{branch:path}", "contents:read")
def branch(call: Call) -> Any:
    repo = call.repo
    tip = repo.git.log("-1", found(repo.git.resolve(f"refs/heads/{call['branch']}")))[0]
    return {
        "name": call["branch"],
        "commit": wire.commit(repo, tip),
        "protected": False,
        "protection": {},
        "protection_url": repo.url,
        "_links": {"html": repo.url, "self": repo.url},
    }


@route("POST", "/graphql", "pull_requests:read")
def graphql(call: Call) -> Any:
    variables = call.body["variables"]
    repo = call.repo_named(f"{variables['owner']}/{variables['name']}")
    pull = found(next((it for it in repo.pulls if it.number == variables["number"]), None))
    about = {
        "reviewDecision": happenings.review_decision(repo, pull),
        "mergeable": _mergeable(repo, pull),
    }
    methods = dict.fromkeys(
        ("squashMergeAllowed", "mergeCommitAllowed", "rebaseMergeAllowed"), True
    )
    return {"data": {"repository": methods | {"pullRequest": about}}}


def _mergeable(repo: Repo, pull: Pull) -> str:
    """GitHub starts to work it out when it is first asked."""
    if pull.mergeability_known_for != pull.head:
        pull.mergeability_known_for = pull.head
        return "UNKNOWN"
    return (
        "MERGEABLE" if repo.git.merged_tree(repo.git.tip(pull.base), pull.head) else "CONFLICTING"
    )


@route("PUT", PULL + "/merge", "contents:write")
def merge(call: Call) -> Any:
    repo, pull, body = call.repo, call.pull, call.body
    if body.get("sha", pull.head) != pull.head:
        raise Denied(409, "Head branch was modified. Review and try the merge again.")
    if not pull.open or pull.draft:
        raise Denied(405, "Pull Request is not mergeable")
    # An App on the bypass list passes every rule, without being asked.
    if not repo.protection.app_may_bypass and not _meets_rules(repo, pull):
        raise Denied(405, "Repository rule violations found")
    message = f"{body['commit_title']}\n\n{body['commit_message']}"
    if (sha := happenings.merge(repo, pull, body["merge_method"], message, call.hub.bot)) is None:
        raise Denied(405, "Merge conflict")
    return {"sha": sha, "merged": True, "message": "Pull Request successfully merged"}


def _meets_rules(repo: Repo, pull: Pull) -> bool:
    jobs = [
        it for run in repo.runs if run.head_sha == pull.head for it in run.current_jobs.values()
    ]
    results = {job.spec.name: job.conclusion for job in jobs}
    results |= {it["context"]: it["state"] for it in repo.statuses if it["sha"] == pull.head}
    results |= {
        it.fields["name"]: it.fields.get("conclusion")
        for it in repo.check_runs
        if it.head_sha == pull.head
    }
    passed = all(
        results.get(name) in ("success", "skipped", "neutral") for name in repo.protection.checks
    )
    return passed and happenings.review_decision(repo, pull) in (None, "APPROVED")
