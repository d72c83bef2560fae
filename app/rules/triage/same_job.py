"""Which job on another commit is the same job, though its name or its runner's labels differ."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from functools import cached_property, lru_cache
from itertools import chain

from app.model.ci.runs import Job, family_of
from app.model.triage.evidence import JobAttempts

# Such as `lf.` or `mt-`: it says who pays for the machine, and not what is in it.
_FLEET_PREFIX = re.compile(
    r"^(?:(?!(?:[cghntx]pu|[dgr]tx|amd|arm|big|mac|nv|ppc|win)[.-])"
    r"(?:[a-z]{1,3}\.|[a-z]{2,3}-|amz\d+\.|canary\.))+(?=.{4})"
)
_RUN_ID = re.compile(r"\d{8,}")  # Some autoscalers put it in a label.
_NUMBER = re.compile(r"(?<![\w.+-])\d{1,2}(?![\w.+-])")

JobKey = tuple[str, frozenset[str]]
_Numbers = tuple[int, ...]


def job_key(job: Job) -> JobKey:
    """Return the job's name without a shard number or fleet prefix, and its kind of hardware."""
    return _key(job.name, job.labels)


def numberless_key(job: Job) -> JobKey:
    """Return a key that is equal for `suite (1)` and `suite (2)`, which may be shards."""
    return _numberless_key(job.name, job.labels)


def hardware_of(job: Job) -> frozenset[str]:
    return job_key(job)[1]


def name_pattern(name: str, labels: Sequence[str] = ()) -> str:
    """Return a pattern for SQL's `LIKE` that matches at least every name with this job's key."""
    for label in labels:
        name = name.replace(label, "*")
    escaped = re.sub(r"[\\%_]", r"\\\g<0>", _without_numbers(family_of(name)))
    return escaped.replace("*", "%")


class JobIndex:
    """The jobs of another commit, arranged so that finding one takes the same time among many."""

    def __init__(self, jobs: Sequence[JobAttempts]) -> None:
        self._alike: dict[JobKey, list[JobAttempts]] = defaultdict(list)
        for attempts in jobs:
            self._alike[numberless_key(attempts.job)].append(attempts)
        self._series: dict[tuple[JobKey, str, frozenset[str]], _Series] = {}

    @cached_property
    def _by_key(self) -> dict[JobKey, list[JobAttempts]]:
        found = defaultdict(list)
        for attempts in chain.from_iterable(self._alike.values()):
            found[job_key(attempts.job)].append(attempts)
        return found

    def with_keys(self, keys: Iterable[JobKey]) -> list[JobAttempts]:
        return [attempts for key in keys for attempts in self._by_key.get(key, ())]

    def counterparts(
        self, attempts: JobAttempts, own_workflows: Collection[str] = (), sharded: bool = True
    ) -> Sequence[JobAttempts]:
        """Find the jobs that are this job, or other shards of it. Equal answers are one object.

        If its own workflow has none, those of another workflow count, such as a nightly's.
        `own_workflows` do not, because they have a job like it on the pull request too.
        """
        key, path = numberless_key(attempts.job), attempts.workflow_path
        alike = self._alike.get(key, ())
        if not alike or (len(alike) == 1 and _is_namesake(alike[0], attempts)):
            return alike
        if (sought := (key, path, frozenset(own_workflows))) not in self._series:
            self._series[sought] = self._find_series(*sought)
        return self._series[sought].matching(_numbers(attempts.job), sharded)

    def _find_series(self, key: JobKey, path: str, own_workflows: frozenset[str]) -> "_Series":
        alike = self._alike[key]
        return _Series(
            [other for other in alike if other.workflow_path == path]
            or [other for other in alike if other.workflow_path not in own_workflows]
        )


class _Series:
    """Jobs whose names differ only in their numbers."""

    def __init__(self, jobs: Sequence[JobAttempts]) -> None:
        self._numbered = [(attempts, _numbers(attempts.job)) for attempts in jobs]
        self._axes = [
            set(axis) for axis in zip(*(numbers for _, numbers in self._numbered), strict=True)
        ]
        self._groups: dict[_Numbers, dict[_Numbers, list[JobAttempts]]] = {}  # by the fixed axes

    def matching(self, own: Sequence[int], sharded: bool) -> Sequence[JobAttempts]:
        """Return the jobs that have these numbers, apart from those that count shards."""
        fixed = tuple(
            at
            for at, axis in enumerate(self._axes)
            if not (sharded and _counts_shards(axis | {own[at]}))
        )
        if fixed not in self._groups:
            self._groups[fixed] = self._group_by(fixed)
        return self._groups[fixed].get(tuple(own[at] for at in fixed), ())

    def _group_by(self, fixed: _Numbers) -> dict[_Numbers, list[JobAttempts]]:
        groups = defaultdict(list)
        for attempts, numbers in self._numbered:
            groups[tuple(numbers[at] for at in fixed)].append(attempts)
        return groups


def _is_namesake(one: JobAttempts, other: JobAttempts) -> bool:
    return one.job.name == other.job.name and one.workflow_path == other.workflow_path


def _counts_shards(numbers: Set[int]) -> bool:
    """Whether these are shard numbers, which go from 0 or 1 without a gap, and not versions."""
    return min(numbers) <= 1 and len(numbers) == max(numbers) - min(numbers) + 1


def _numbers(job: Job) -> list[int]:
    return [int(number) for number in _NUMBER.findall(job_key(job)[0])]


def _without_numbers(name: str) -> str:
    return _NUMBER.sub("**", name)


@lru_cache(maxsize=2**15)
def _numberless_key(name: str, labels: tuple[str, ...]) -> JobKey:
    family, hardware = _key(name, labels)
    return _without_numbers(family), hardware


@lru_cache(maxsize=2**15)
def _key(name: str, labels: tuple[str, ...]) -> JobKey:
    plain = {label: _FLEET_PREFIX.sub("", _RUN_ID.sub("", label.lower())) for label in labels}
    for label in labels:
        name = name.replace(label, plain[label])
    return family_of(name), frozenset(plain.values()) - {"self-hosted"}
