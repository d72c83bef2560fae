"""Which changes of a pull request's counts are worth an edit."""

from dataclasses import replace

from app.model.snapshot import Counts

FEW_JOBS = 12


def milestone(counts: Counts) -> Counts:
    """Equal for counts that differ only by a little progress.

    Among many jobs, the milestones are 256, 64, 16 and 4 still running, and then each last one.
    """
    if counts.running == 0 or counts.passed + counts.skipped + counts.running <= FEW_JOBS:
        return counts
    running = (
        counts.running if counts.running < 4 else 4 ** ((counts.running.bit_length() - 1) // 2)
    )
    return replace(counts, passed=0, skipped=0, running=running)
