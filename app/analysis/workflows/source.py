"""Reads one workflow file, without the files that it calls."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from app.analysis.files.yaml_file import load_yaml
from app.analysis.workflows.triggers import read_triggers, text_list
from app.analysis.workflows.values import as_text, is_scalar, leaves
from app.model.ci.workflows import Trigger
from app.model.errors import BadInput
from app.model.text import storable

MAX_FILE_BYTES = 512 * 2**10
MAX_FILE_VALUES = 50_000
MAX_FILE_TEXT = 4 * 2**20
MAX_NUMBER_BITS = 1024

_JOB_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,199}")
_CHECKOUT = re.compile(r"/checkout\b", re.IGNORECASE)
_HEAD = re.compile(
    r"pull_request\.head\.(?:sha|ref)\b|github\.head_ref\b|\bpull/.{1,200}/head\b", re.IGNORECASE
)
# A script has its own name for the pull request, as in `pr.data.draft`.
_DRAFT = re.compile(r"""(?<!release)(?:\.draft\b|\[['"]draft['"]\])|\bisDraft\b""", re.IGNORECASE)


@dataclass(frozen=True)
class SourceJob:
    """A job with its expressions still in it."""

    id: str
    name: str
    needs: tuple[str, ...]
    condition: str
    uses: str
    inputs: Mapping[str, Any]
    matrix: Any
    runs_on: Any
    continue_on_error: Any
    has_environment: bool
    checks_out_head: bool
    checks_out_other_ref: bool
    mentions_draft: bool
    digest: str

    @property
    def called_path(self) -> str | None:
        return self.uses.removeprefix("./") if self.uses.startswith("./") else None


@dataclass(frozen=True)
class SourceFile:
    """One workflow file, before its matrices and calls are expanded."""

    name: str
    triggers: tuple[Trigger, ...]
    # What `workflow_call` says of each input.
    inputs: Mapping[str, Mapping[str, Any]]
    jobs: tuple[SourceJob, ...]


def read_source(data: bytes) -> SourceFile:
    source = _read_once(data) if len(data) <= MAX_FILE_BYTES else _read(data)
    if isinstance(source, str):
        raise BadInput(source)
    return source


@lru_cache(maxsize=128)
def _read_once(data: bytes) -> SourceFile | str:
    """Return a file's content or its error, cached because many workflows call the same file."""
    try:
        return _read(data)
    except BadInput as error:
        return str(error)


def _read(data: bytes) -> SourceFile:
    loaded = load_yaml(data, core_schema=True, max_bytes=MAX_FILE_BYTES, max_values=MAX_FILE_VALUES)
    root = loaded.value
    if not isinstance(root, dict):
        raise BadInput("a workflow must be a mapping with `on` and `jobs`")
    _check_text([root, [list(path[-1:]) for path in loaded.lines]])
    triggers = read_triggers(root.get("on"))
    if not (jobs := _mapping(root.get("jobs"))):
        raise BadInput("`jobs` must be a mapping with at least one job")
    ids = {job_id.lower(): job_id for job_id in jobs}
    read = []
    for job_id, job in jobs.items():
        try:
            read.append(_job(job_id, job, ids))
        except BadInput as error:
            raise BadInput(f"line {loaded.line_of(('jobs', job_id))}: {error}") from error
    try:
        TopologicalSorter({job.id: job.needs for job in read}).prepare()
    except CycleError as error:
        raise BadInput(f"jobs need each other in a cycle: {', '.join(error.args[1])}") from error
    declared = _mapping(_mapping(_mapping(root["on"]).get("workflow_call")).get("inputs"))
    inputs = {name.lower(): _mapping(settings) for name, settings in declared.items()}
    return SourceFile(_text(root, "name"), triggers, inputs, tuple(read))


def _check_text(value: Any) -> None:
    length = 0
    for leaf in leaves(value):
        if not is_scalar(leaf):
            raise BadInput("a value has a YAML tag that workflows do not allow")
        if isinstance(leaf, int) and leaf.bit_length() > MAX_NUMBER_BITS:
            raise BadInput(f"a number is over the limit of {MAX_NUMBER_BITS:,} bits")
        if isinstance(leaf, str):
            length += len(leaf)
            if length > MAX_FILE_TEXT:
                limit = f"{MAX_FILE_TEXT >> 20} MiB"
                raise BadInput(f"over the limit of {limit} of text, with aliases expanded")
            if storable(leaf) != leaf:
                raise BadInput("a value has an escape that is not a character")


def _job(job_id: str, job: Any, ids: Mapping[str, str]) -> SourceJob:
    if not _JOB_ID.fullmatch(job_id):
        raise BadInput("a job's id must be up to 200 letters, digits, `-` and `_`")
    if not isinstance(job, dict):
        raise BadInput(f"the job `{job_id}` must be a mapping")
    needs = text_list(job.get("needs"), "`needs`")
    if missing := [need for need in needs if need.lower() not in ids]:
        raise BadInput(f"the job `{job_id}` needs `{missing[0]}`, which is not defined")
    refs = _checkout_refs(job.get("steps"))
    strategy = job.get("strategy")
    watched = [job.get(key) for key in ("if", "steps", "outputs", "with", "env", "strategy")]
    return SourceJob(
        id=job_id,
        name=_text(job, "name"),
        needs=tuple(dict.fromkeys(ids[need.lower()] for need in needs)),
        condition=_text(job, "if"),
        uses=_text(job, "uses"),
        inputs={name.lower(): value for name, value in _mapping(job.get("with")).items()},
        # A whole strategy can be an expression, which then counts as a generated matrix.
        matrix=strategy.get("matrix") if isinstance(strategy, dict) else strategy and [],
        runs_on=job.get("runs-on"),
        continue_on_error=job.get("continue-on-error"),
        has_environment=bool(job.get("environment")),
        checks_out_head=any(_HEAD.search(ref) for ref in refs),
        checks_out_other_ref=any(not _HEAD.search(ref) for ref in refs),
        mentions_draft=any(_DRAFT.search(as_text(leaf)) for leaf in leaves(watched)),
        digest=hashlib.blake2b(repr(job).encode(), digest_size=8).hexdigest(),
    )


def _checkout_refs(steps: Any) -> list[str]:
    refs = (
        _text(_mapping(step.get("with")), "ref")
        for step in map(_mapping, steps if isinstance(steps, list) else ())
        if _CHECKOUT.search(_text(step, "uses"))
    )
    return list(filter(None, refs))


def _mapping(value: Any) -> dict[str, Any]:
    return {as_text(key): child for key, child in value.items()} if isinstance(value, dict) else {}


def _text(mapping: Mapping[str, Any], key: str) -> str:
    if not is_scalar(mapping.get(key)):
        raise BadInput(f"`{key}` must be text")
    return as_text(mapping.get(key)).strip()
