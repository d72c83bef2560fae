"""Converts GitHub's JSON to model types. Webhooks and the API share these shapes.

Real payloads omit and null many documented fields, so only identifying fields are required.
"""

import re
from datetime import UTC, datetime
from typing import Any

from app.model.ci.runs import Artifact, Check, Conclusion, Job, Run, Status
from app.model.github.facts import (
    Comment,
    Commit,
    Installation,
    Issue,
    MergeGroup,
    PullRequest,
    Repository,
)
from app.model.text import storable

Json = Any

NO_APP = 0  # the App's id, when a person's token reads in its place
LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)
MAX_NAME = 500
MAX_BODY = 65_536
# Reviews and comments are numbered apart. This puts a review's id beyond any comment's.
REVIEW_IDS = 10**17

_STATUSES = {
    "completed": Status.DONE,
    "in_progress": Status.RUNNING,
    "waiting": Status.WAITING,
    "pending": Status.PENDING,
    "requested": Status.PENDING,
}
_CONCLUSIONS = {
    "success": Conclusion.PASSED,
    "neutral": Conclusion.PASSED,
    "skipped": Conclusion.SKIPPED,
    "cancelled": Conclusion.CANCELLED,
    "stale": Conclusion.CANCELLED,
    "timed_out": Conclusion.TIMED_OUT,
    "action_required": Conclusion.NEEDS_APPROVAL,
}
_DEPLOYS = re.compile(
    r"\bdeploy|\bpublish(?!.*\b(results?|reports?|summary|coverage|artifacts?|logs?)\b)"
    r"|\b(create|cut|make|push|upload)[\w ]* release\b|^release$|\b(twine|docker push|to pypi)\b",
    re.IGNORECASE,
)


def text(value: Json, limit: int = MAX_NAME) -> str:
    return "" if value is None else storable(str(value)[:limit])


def time(value: Json) -> datetime | None:
    """Parse a timestamp, which is either ISO 8601 or, in some payloads, seconds since 1970."""
    if value is None:
        return None
    if isinstance(value, int | float):
        return datetime.fromtimestamp(value, UTC)
    parsed = datetime.fromisoformat(value)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def login(user: Json) -> str:
    return text((user or {}).get("login") or "ghost")


def is_bot(user: Json) -> bool:
    return (user or {}).get("type") == "Bot"


def installation(data: Json, deleted: bool = False) -> Installation:
    account, permissions = data.get("account") or {}, data.get("permissions") or {}
    return Installation(
        id=int(data["id"]),
        account=text(account.get("login") or account.get("slug")),
        suspended=data.get("suspended_at") is not None,
        deleted=deleted,
        updated_at=time(data.get("updated_at")) or LONG_AGO,
        permissions=tuple(text(f"{name}:{level}") for name, level in sorted(permissions.items())),
    )


def repository(data: Json) -> Repository:
    return Repository(
        id=int(data["id"]),
        full_name=text(data["full_name"]),
        private=bool(data.get("private", True)),
        default_branch=text(data.get("default_branch")),
        url=text(data.get("html_url")),
        updated_at=time(data.get("updated_at")) or LONG_AGO,
    )


def pull_request(repo_id: int, data: Json) -> PullRequest:
    head = data["head"]
    return PullRequest(
        repo_id=repo_id,
        number=int(data["number"]),
        title=text(data.get("title")),
        body=text(data.get("body"), MAX_BODY),
        author=login(data.get("user")),
        url=text(data.get("html_url")),
        open=data["state"] == "open",
        draft=bool(data.get("draft")),
        merged_as=text(data.get("merge_commit_sha")) if data.get("merged_at") else None,
        head_sha=text(head["sha"]),
        head_ref=text(head["ref"]),
        head_repo_id=(head.get("repo") or {}).get("id"),
        base_ref=text(data["base"]["ref"]),
        labels=_labels(data),
        created_at=time(data.get("created_at")) or LONG_AGO,
        updated_at=time(data.get("updated_at")) or LONG_AGO,
    )


def issue(repo_id: int, data: Json) -> Issue:
    return Issue(
        repo_id=repo_id,
        number=int(data["number"]),
        title=text(data.get("title")),
        body=text(data.get("body"), MAX_BODY),
        author=login(data.get("user")),
        url=text(data.get("html_url")),
        open=data.get("state") == "open",
        labels=_labels(data),
        updated_at=time(data.get("updated_at")) or LONG_AGO,
    )


def comment(repo_id: int, number: int, data: Json) -> Comment:
    return Comment(
        id=int(data["id"]),
        repo_id=repo_id,
        number=number,
        author=login(data.get("user")),
        body=text(data.get("body"), MAX_BODY),
        created_at=time(data["created_at"]) or LONG_AGO,
        author_id=(data.get("user") or {}).get("id"),
    )


def review_body(repo_id: int, number: int, data: Json) -> Comment:
    return Comment(
        id=REVIEW_IDS + int(data["id"]),
        repo_id=repo_id,
        number=number,
        author=login(data.get("user")),
        body=text(data.get("body"), MAX_BODY),
        created_at=time(data.get("submitted_at")) or LONG_AGO,
        pressed_on=text(data.get("commit_id")) or None,
        review_node=text(data.get("node_id")) or None,
    )


def merge_group(repo_id: int, data: Json, destroyed: bool) -> MergeGroup | None:
    """Read a merge group. Only its branch's name says which pull request it is for."""
    named = re.search(r"/pr-(\d{1,9})-\w+$", text(data.get("head_ref")))
    made_at = time((data.get("head_commit") or {}).get("timestamp")) or LONG_AGO
    if named is None:
        return None
    return MergeGroup(
        repo_id, text(data["head_sha"]), int(named[1]), text(data["base_sha"]), made_at, destroyed
    )


def listed_commit(repo_id: int, branch: str, data: Json, position: int = 0) -> Commit:
    details = data["commit"]
    return Commit(
        repo_id=repo_id,
        branch=branch,
        sha=text(data["sha"]),
        title=text(details.get("message")).partition("\n")[0],
        author=text(
            (data.get("author") or {}).get("login") or (details["author"] or {}).get("name")
        ),
        pushed_at=time((details.get("committer") or {}).get("date")) or LONG_AGO,
        position=position,
        seen_pushed=False,
    )


def run(repo_id: int, data: Json) -> Run:
    status, conclusion = _progress(data)
    if conclusion == Conclusion.NEEDS_APPROVAL:
        status, conclusion = Status.WAITING, None
    created_at = time(data.get("created_at")) or LONG_AGO
    return Run(
        id=int(data["id"]),
        attempt=int(data.get("run_attempt") or 1),
        repo_id=repo_id,
        workflow=text(data.get("name") or data.get("path")),
        path=text(data.get("path") or data.get("name")).partition("@")[0],
        title=text(data.get("display_title")),
        event=text(data.get("event")),
        head_sha=text(data["head_sha"]),
        head_branch=text(data.get("head_branch")),
        from_fork=(data.get("head_repository") or {}).get("id") != repo_id,
        status=status,
        conclusion=conclusion,
        url=text(data.get("html_url")),
        created_at=created_at,
        updated_at=time(data.get("updated_at")) or created_at,
    )


def job(repo_id: int, data: Json) -> Job:
    status, conclusion = _progress(data)
    steps = data.get("steps") or ()
    failed = [step for step in steps if step.get("conclusion") in ("failure", "timed_out")]
    first = failed[0] if failed else {}
    ran = [step for step in steps if step.get("conclusion") != "skipped"]
    later = steps[steps.index(first) + 1 :] if failed else ()
    name, runner = text(data["name"]), text(data.get("runner_name")) or None
    return Job(
        id=int(data["id"]),
        run_id=int(data["run_id"]),
        attempt=int(data.get("run_attempt") or 1),
        repo_id=repo_id,
        head_sha=text(data["head_sha"]),
        workflow=text(data.get("workflow_name")),
        name=name,
        status=status,
        conclusion=conclusion,
        labels=tuple(text(label) for label in data.get("labels") or ()),
        runner=runner,
        url=text(data.get("html_url")),
        created_at=time(data.get("created_at") or data.get("started_at")) or LONG_AGO,
        started_at=time(data.get("started_at")),
        completed_at=time(data.get("completed_at")),
        failed_steps=tuple(text(step.get("name")) for step in failed),
        step_number=first.get("number"),
        step_started_at=time(first.get("started_at")),
        step_completed_at=time(first.get("completed_at")),
        deploys=any(_DEPLOYS.search(text(job_or_step.get("name"))) for job_or_step in (data, *ran)),
        skipped_steps=tuple(text(s.get("name")) for s in later if s.get("conclusion") == "skipped"),
    )


def other_check(repo_id: int, data: Json, own_app_id: int | None) -> Check | None:
    """Read another system's check run. Return None for ours, or one that mirrors an Actions job."""
    app = data.get("app") or {}
    mirror = app.get("slug") == "github-actions" and "/job" in text(data.get("details_url"))
    by_name = own_app_id == NO_APP and text(data.get("name")).partition("/")[0] == "warpwatch"
    if mirror or by_name or (own_app_id is not None and app.get("id") == own_app_id):
        return None
    status, conclusion = _progress(data)
    return Check(
        repo_id=repo_id,
        head_sha=text(data["head_sha"]),
        app_id=int(app.get("id") or 0),
        name=text(data["name"]),
        id=int(data["id"]),
        status=status,
        conclusion=conclusion,
        summary=text((data.get("output") or {}).get("title"), 200),
        url=text(data.get("html_url")),
        updated_at=time(data.get("completed_at") or data.get("started_at")) or LONG_AGO,
    )


def commit_status(repo_id: int, sha: str, data: Json) -> Check:
    pending = data["state"] == "pending"
    return Check(
        repo_id=repo_id,
        head_sha=text(sha),
        app_id=0,
        name=text(data.get("context") or "default"),
        id=int(data["id"]),
        status=Status.RUNNING if pending else Status.DONE,
        conclusion=None if pending else _CONCLUSIONS.get(data["state"], Conclusion.FAILED),
        summary=text(data.get("description"), 200),
        url=text(data.get("target_url")),
        updated_at=time(data.get("updated_at")) or LONG_AGO,
    )


def artifact(data: Json) -> Artifact:
    return Artifact(
        id=int(data["id"]),
        name=text(data["name"]),
        size=int(data["size_in_bytes"]),
        expired=bool(data.get("expired")),
        created_at=time(data.get("created_at")) or LONG_AGO,
    )


def _labels(data: Json) -> tuple[str, ...]:
    return tuple(sorted(text(label["name"]) for label in data.get("labels") or ()))


def _progress(data: Json) -> tuple[Status, Conclusion | None]:
    """Read the status and conclusion. A conclusion that we do not know counts as a failure."""
    status = _STATUSES.get(data.get("status"), Status.QUEUED)
    if status != Status.DONE:
        return status, None
    return status, _CONCLUSIONS.get(data.get("conclusion"), Conclusion.FAILED)
