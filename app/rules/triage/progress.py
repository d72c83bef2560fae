"""Which changes of a pull request's counts are worth an edit, and whether more will come."""

from dataclasses import replace
from datetime import datetime, timedelta

from app.model.triage.attribution import NEVER_STARTS, Cause, SkipReason
from app.model.triage.edits import InterimEdits
from app.model.triage.snapshot import Counts, Snapshot, Verdict

MAX_JOBS_COUNTED_EXACTLY = 12
MAX_PROMPT_EDITS = 7
LATER_EDITS_EVERY = timedelta(minutes=20)
CI_STARTS_WITHIN = timedelta(hours=1)
# GitHub cancels a job after a day in the queue, and a self-hosted one after five days of running.
JOBS_END_WITHIN = timedelta(days=6)


def milestone(counts: Counts) -> Counts:
    """Round the counts, so that a little progress does not cause an edit of the comment.

    Among many jobs, the milestones are 256, 64, 16 and 4 still running, and then each last one.
    """
    if (
        counts.running == 0
        or counts.passed + counts.skipped + counts.running <= MAX_JOBS_COUNTED_EXACTLY
    ):
        return counts
    running = (
        counts.running if counts.running < 4 else 4 ** ((counts.running.bit_length() - 1) // 2)
    )
    return replace(counts, passed=0, skipped=0, running=running)


def is_wide_and_running(counts: Counts) -> bool:
    total = counts.passed + counts.failed + counts.skipped + counts.running
    return counts.running > 0 and total > MAX_JOBS_COUNTED_EXACTLY


def edit_held_until(last: InterimEdits | None, wanted: InterimEdits) -> datetime | None:
    """Return until when an edit waits while many jobs run, or None if it can be made now.

    Each push gets a few prompt edits for news other than progress. The first failure that blocks
    the merge never waits.
    """
    if last is None or (last.head_sha, last.blocked) != (wanted.head_sha, wanted.blocked):
        return None
    is_prompt = last.content != wanted.content and last.count < MAX_PROMPT_EDITS
    due = last.last_at + LATER_EDITS_EVERY
    return None if is_prompt or wanted.last_at >= due else due


def expects_results(snapshot: Snapshot, verdict: Verdict, now: datetime) -> bool:
    """Whether more results should come. If so, GitHub is polled in case a webhook was lost."""
    updates = [run.updated_at for run in snapshot.runs] + [
        check.updated_at for check in snapshot.checks
    ]
    since_update = now - max([snapshot.pull.updated_at, *updates])
    if verdict.waiting_for:
        return since_update < JOBS_END_WITHIN
    return bool(verdict.missing or not verdict.jobs) and since_update < CI_STARTS_WITHIN


def needs_the_author(verdict: Verdict) -> bool:
    """Whether something has gone untested that neither waiting nor a rerun will test."""
    for_author = set(SkipReason) - {SkipReason.BEHIND_FAILURE, SkipReason.REPLACED}
    held_up = {name for attribution in verdict.blocking for name in attribution.follows}
    fixed_since = (
        attribution.fixed_in
        and (attribution.stopped_early or attribution.attempts.job.name in held_up)
        for attribution in verdict.attributions
        if attribution.cause == Cause.BROKEN_BASE
    )
    return (
        any(attribution.skip_reason in for_author for attribution in verdict.blocking)
        or any(ci.reason in NEVER_STARTS for ci in verdict.missing)
        or any(fixed_since)
    )
