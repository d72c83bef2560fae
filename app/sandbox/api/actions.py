"""Routes for workflow runs, jobs, logs, artifacts and runners."""

from typing import Any

from app.sandbox import payloads
from app.sandbox.api.routing import REPO, ApiCall, Denied, find, found, route
from app.sandbox.state import Job, Run
from app.sandbox.workflows import Runner

BIG_RUN_JOBS = 250
RUN = REPO + "/actions/runs/{run:int}"
JOB = REPO + "/actions/jobs/{job:int}"
_RUNNERS_OF_ORG = "/orgs/{owner}/actions/runners"


def _run(call: ApiCall) -> Run:
    return find(call.repo.runs, id=call["run"])


def _job(call: ApiCall) -> tuple[Run, Job]:
    return found(
        next(
            ((run, job) for run in call.repo.runs for job in run.jobs if job.id == call["job"]),
            None,
        )
    )


@route("GET", REPO + "/actions/runs", "actions:read")
@route("GET", REPO + "/actions/workflows/{file}/runs", "actions:read")
def runs(call: ApiCall) -> Any:
    def wanted(run: Run) -> bool:
        values = {"head_sha": run.head_sha, "event": run.event, "branch": run.branch}
        values["status"] = run.status
        of_workflow = run.workflow.path.endswith("/" + call.request.path_params.get("file", ""))
        filtered = all(call.query(name, value) == value for name, value in values.items())
        return filtered and (of_workflow or "file" not in call.request.path_params)

    listed = [run for run in reversed(call.repo.runs) if wanted(run)]
    return call.page(listed, lambda run: payloads.run(call.repo, run), "workflow_runs")


@route("GET", REPO + "/actions/workflows", "actions:read")
def workflows(call: ApiCall) -> Any:
    repo = call.repo
    listing = repo.git.text("ls-tree", "--name-only", repo.default_branch, ".github/workflows/")
    return call.page(listing.splitlines(), lambda path: payloads.workflow(repo, path), "workflows")


@route("GET", RUN, "actions:read")
def run(call: ApiCall) -> Any:
    return payloads.run(call.repo, _run(call))


@route("GET", RUN + "/jobs", "actions:read")
def jobs(call: ApiCall) -> Any:
    run = _run(call)
    listed = run.jobs if call.query("filter") == "all" else list(run.current_jobs.values())
    if len(listed) > BIG_RUN_JOBS and int(call.query("per_page", "30")) > 50:
        raise Denied(502, "Server Error")
    return call.page(listed, lambda job: payloads.job(call.repo, run, job), "jobs")


@route("GET", JOB + "/logs", "actions:read")
def log(call: ApiCall) -> Any:
    _, job = _job(call)
    is_ready = job.log_ready_at is None or job.log_ready_at <= call.hub.clock.now()
    return call.download(
        found(job.log if is_ready and not call.hub.faults.is_late("log") else None)
    )


@route("GET", REPO + "/check-runs/{job:int}/annotations", "checks:read")
def annotations(call: ApiCall) -> Any:
    place = {
        "path": ".github",
        "start_line": 1,
        "end_line": 1,
        "blob_href": "",
        "annotation_level": "failure",
    }
    place |= dict.fromkeys(("start_column", "end_column", "title", "raw_details"))
    return call.page(_job(call)[1].annotations, lambda message: place | {"message": message})


@route("GET", RUN + "/artifacts", "actions:read")
def artifacts(call: ApiCall) -> Any:
    return call.page(
        _run(call).artifacts, lambda artifact: payloads.artifact(call.repo, artifact), "artifacts"
    )


@route("GET", REPO + "/actions/artifacts/{id:int}/zip", "actions:read")
def artifact(call: ApiCall) -> Any:
    for stored in (stored for run in call.repo.runs for stored in run.artifacts):
        if stored.id == call["id"]:
            return call.download(stored.content)
    raise Denied(410, "Artifact has expired")


@route("POST", JOB + "/rerun", "actions:write", 201)
def rerun_job(call: ApiCall) -> Any:
    run, job = _job(call)
    if job.attempt != run.attempt:
        raise Denied(403, "Only jobs from the current attempt can be re-run")
    return _rerun(call, run, [job.spec.name])


@route("POST", RUN + "/rerun", "actions:write", 201)
def rerun(call: ApiCall) -> Any:
    return _rerun(call, _run(call), list(_run(call).current_jobs))


@route("POST", RUN + "/rerun-failed-jobs", "actions:write", 201)
def rerun_failed_jobs(call: ApiCall) -> Any:
    run = _run(call)
    red = [
        name for name, job in run.current_jobs.items() if job.conclusion in ("failure", "cancelled")
    ]
    return _rerun(call, run, red)


def _rerun(call: ApiCall, run: Run, names: list[str]) -> Any:
    if run.status != "completed":
        raise Denied(403, "This workflow is already running")
    if not names or run.attempt > 50:
        raise Denied(403, "This workflow run cannot be retried")
    call.hub.actions.rerun(call.repo, run, names)
    return {}


@route("POST", RUN + "/cancel", "actions:write", 202)
def cancel(call: ApiCall) -> Any:
    if _run(call).status == "completed":
        raise Denied(409, "Cannot cancel a workflow run that is completed.")
    call.hub.actions.cancel(call.repo, _run(call))
    return {}


@route("POST", REPO + "/actions/workflows/{file}/dispatches", "actions:write", 204)
def dispatch(call: ApiCall) -> None:
    workflow = find(call.repo.workflows, path=f".github/workflows/{call['file']}")
    if "workflow_dispatch" not in workflow.on or not call.repo.git.resolve(
        f"refs/heads/{call.body['ref']}"
    ):
        raise Denied(422, "No ref found, or the workflow has no 'workflow_dispatch' trigger")
    given = set(call.body.get("inputs", ()))
    if workflow.inputs is not None and (unexpected := sorted(given - set(workflow.inputs))):
        raise Denied(422, f"Unexpected inputs provided: {unexpected}")
    call.hub.actions.dispatch(call.repo, workflow, call.body["ref"], call.body.get("inputs", {}))


@route("GET", REPO + "/actions/runners", "administration:read")
def runners_of_repo(call: ApiCall) -> Any:
    """List no runners: the sandbox's all belong to the organisation."""
    return call.page([], payloads.runner, "runners")


def _runners(call: ApiCall) -> list[Runner]:
    repos = [repo for name, repo in call.hub.repos.items() if name.startswith(f"{call['owner']}/")]
    return sorted(
        (runner for repo in repos for runner in repo.runners), key=lambda runner: runner.id
    )


def _labels(call: ApiCall) -> list[str]:
    return find(_runners(call), id=call["id"]).labels


@route("GET", _RUNNERS_OF_ORG, "organization_self_hosted_runners:read")
def runners_of_organisation(call: ApiCall) -> Any:
    return call.page(_runners(call), payloads.runner, "runners")


@route("POST", _RUNNERS_OF_ORG + "/{id:int}/labels", "organization_self_hosted_runners:write")
def add_runner_labels(call: ApiCall) -> Any:
    _labels(call).extend(set(call.body["labels"]) - set(_labels(call)))
    call.hub.actions.assign()
    return call.page(_labels(call), lambda name: {"name": name}, "labels")


@route(
    "DELETE", _RUNNERS_OF_ORG + "/{id:int}/labels/{name}", "organization_self_hosted_runners:write"
)
def remove_runner_label(call: ApiCall) -> Any:
    if call["name"] in ("self-hosted", "linux", "x64"):
        raise Denied(422, "Cannot remove read-only labels")
    _labels(call).remove(found(call["name"] if call["name"] in _labels(call) else None))
    return call.page(_labels(call), lambda name: {"name": name}, "labels")
