"""Stores test results as a bitmap for each job and outcome, in which each test has a number."""

import hashlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from statistics import median

import sqlalchemy as sa
from pyroaring import BitMap
from sqlalchemy.dialects.postgresql import insert

from app.analysis.reports.junit import canonical_id
from app.model.reports.results import TestOutcome, TestResult
from app.model.reports.test_reports import TestRecord, TestReport, TestReports
from app.store.database import Connection, among, load_all, lock
from app.store.tables.findings import findings
from app.store.tables.reports import test_reports, tests

# Most tests are quicker than this, and their times would be most of the storage.
MIN_RECORDED_SECONDS = 0.05
MAX_REPORTS_IN_A_HISTORY = 2000
# The tests that a bad GPU took down are not flaky.
ON_HEALTHY_MACHINE = ~sa.exists().where(
    findings.c.job_id == test_reports.c.job_id, findings.c.machine_fault
)
_KINDS = (*map(str, TestOutcome), "flaky")


@dataclass(frozen=True)
class ReportOrigin:
    repo_id: int
    source: str
    head_sha: str
    base_branch: str | None
    job_id: int | None
    family: str
    hardware: str
    on_gpu: bool
    created_at: datetime
    anonymous: bool = False


async def save(connection: Connection, origin: ReportOrigin, results: Sequence[TestResult]) -> None:
    digests = [digest_of(result.id) for result in results]
    names = {digest: result.id for digest, result in zip(digests, results, strict=True)}
    numbers = await _numbers(connection, origin, names)
    await _keep_names(connection, origin, numbers.values())
    by_outcome: dict[TestOutcome, BitMap] = defaultdict(BitMap)
    flaky, seconds = BitMap(), {}
    for digest, result in zip(digests, results, strict=True):
        by_outcome[result.outcome].add(numbers[digest])
        if result.flaky:
            flaky.add(numbers[digest])
        if result.seconds >= MIN_RECORDED_SECONDS:
            seconds[numbers[digest]] = result.seconds
    # Different tests can share a name. One that passed does not make a flake of one that failed.
    by_outcome[TestOutcome.PASSED] -= by_outcome[TestOutcome.FAILED]
    flaky -= by_outcome[TestOutcome.FAILED]
    row = asdict(origin) | {str(outcome): by_outcome[outcome] for outcome in TestOutcome}
    times = array("f", (seconds[number] for number in sorted(seconds))).tobytes()
    row |= {"flaky": flaky, "timed": BitMap(seconds), "seconds": times}
    await connection.execute(insert(test_reports).values(row).on_conflict_do_nothing())


async def to_compare(
    connection: Connection, repo_id: int, head: str, branch: str, base_shas: Sequence[str]
) -> TestReports:
    """Load the head's test reports, and those of the first of `base_shas` that has any."""
    ours = test_reports.select().where(test_reports.c.repo_id == repo_id)
    of_head = ours.where(test_reports.c.head_sha == head)
    # Anybody can send an anonymous report, so it counts only where the jobs sent none.
    on_head = await load_all(connection, TestReport, of_head.where(~test_reports.c.anonymous))
    on_head = on_head or await load_all(connection, TestReport, of_head)
    if not on_head:
        return TestReports()
    ours = ours.where(test_reports.c.base_branch == branch)
    having = ours.where(test_reports.c.head_sha.in_(base_shas)).with_only_columns(
        test_reports.c.head_sha
    )
    reported = set(await connection.scalars(having.distinct()))
    base = next((sha for sha in base_shas if sha in reported), "")
    on_base = await load_all(connection, TestReport, ours.where(test_reports.c.head_sha == base))
    lost = _ran(r for r in on_base if r.on_gpu) - _ran(r for r in on_head if r.on_gpu)
    names = await names_of(connection, repo_id, lost | (_ran(on_head) - _ran(on_base)))
    return TestReports(tuple(on_head), tuple(on_base), names)


async def records(
    connection: Connection, repo_id: int, branch: str, since: datetime, only: str | None = None
) -> list[TestRecord]:
    """Load the history on a branch of the test `only`, or of all that failed or were timed."""
    table = test_reports.c
    query = test_reports.select().where(table.repo_id == repo_id, table.base_branch == branch)
    query = query.where(table.created_at >= since, ON_HEALTHY_MACHINE).order_by(
        table.created_at.desc()
    )
    rows = (await connection.execute(query.limit(MAX_REPORTS_IN_A_HISTORY))).all()
    if only is None:
        wanted = BitMap().union(*(row.failed | row.flaky | row.timed for row in rows))
    else:
        named = sa.select(tests.c.number).where(
            tests.c.repo_id == repo_id, tests.c.digest == digest_of(only)
        )
        wanted = BitMap(await connection.scalars(named))
    names = await names_of(connection, repo_id, wanted)
    by_hardware = defaultdict(list)
    for row in rows:
        by_hardware[row.hardware].append(row)
    return [
        record for hardware, part in by_hardware.items() for record in _tally(hardware, part, names)
    ]


def _tally(
    hardware: str, rows: Sequence[sa.Row[tuple[object, ...]]], names: dict[int, str]
) -> list[TestRecord]:
    wanted = BitMap(names)
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    on_commit: dict[tuple[str, str], dict[str, BitMap]] = defaultdict(lambda: defaultdict(BitMap))
    seconds = defaultdict(list)
    failed_in: dict[object, BitMap] = defaultdict(BitMap)
    for row in rows:
        failed_in[row.job_id or row.source] |= row.failed
    for row in rows:
        # Within one job, a name that both failed and passed belongs to two tests.
        seen = on_commit[row.head_sha, row.family]
        seen["failed"] |= wanted & row.failed
        for outcome in ("passed", "flaky"):
            seen[outcome] |= (wanted & getattr(row, outcome)) - failed_in[row.job_id or row.source]
        for outcome in TestOutcome:
            counts[outcome].update(wanted & getattr(row, outcome))
        for number, taken in zip(row.timed, array("f", row.seconds), strict=True):
            seconds[number].append(taken)
    for seen in on_commit.values():
        counts["flaky"].update(seen["flaky"] | (seen["passed"] & seen["failed"]))
    return [
        TestRecord(name, hardware, seconds=median(taken) if taken else None, **tally)
        for number, name in names.items()
        for tally, taken in [({kind: counts[kind][number] for kind in _KINDS}, seconds[number])]
        if any(tally.values())
    ]


def _ran(reports: Iterable[TestReport]) -> BitMap:
    return BitMap().union(*(report.ran for report in reports))


def digest_of(test_id: str) -> bytes:
    return hashlib.blake2b(canonical_id(test_id).encode(), digest_size=16).digest()


async def names_of(connection: Connection, repo_id: int, numbers: Iterable[int]) -> dict[int, str]:
    wanted = among(tests.c.number, numbers)
    rows = await connection.execute(tests.select().where(tests.c.repo_id == repo_id, wanted))
    return {row.number: row.name for row in rows}


async def _keep_names(connection: Connection, origin: ReportOrigin, numbers: Iterable[int]) -> None:
    """Renew the names that only anonymous uploads had used, or keep them for good."""
    named = among(tests.c.number, numbers)
    expiring = (tests.c.repo_id == origin.repo_id) & tests.c.anonymous_at.is_not(None)
    if await connection.scalar(sa.select(sa.exists().where(expiring))):
        await lock(connection, f"tests:{origin.repo_id}")
        renewed = sa.func.greatest(tests.c.anonymous_at, origin.created_at)
        statement = tests.update().where(expiring, named)
        await connection.execute(
            statement.values(anonymous_at=renewed if origin.anonymous else None)
        )


async def _numbers(
    connection: Connection, origin: ReportOrigin, names: dict[bytes, str]
) -> dict[bytes, int]:
    repo_id = origin.repo_id

    async def known() -> dict[bytes, int]:
        wanted = among(tests.c.digest, names)
        query = sa.select(tests.c.digest, tests.c.number).where(tests.c.repo_id == repo_id, wanted)
        return {row.digest: row.number for row in await connection.execute(query)}

    if len(numbers := await known()) == len(names):
        return numbers
    await lock(connection, f"tests:{repo_id}")
    numbers = await known()
    last = await connection.scalar(
        sa.select(sa.func.max(tests.c.number)).where(tests.c.repo_id == repo_id)
    )
    new = {
        digest: n
        for n, digest in enumerate(
            (digest for digest in names if digest not in numbers), (last or 0) + 1
        )
    }
    if rows := [
        {"repo_id": repo_id, "number": n, "digest": digest, "name": names[digest]}
        for digest, n in new.items()
    ]:
        anonymous_at = origin.created_at if origin.anonymous else None
        await connection.execute(insert(tests).values(anonymous_at=anonymous_at), rows)
    return numbers | new
