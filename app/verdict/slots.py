"""Sorts a commit's job records into slots: one for each job, however often it ran."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from app.model.ci import Conclusion, Run
from app.model.evidence import Ending, Execution, Slot


def newest_attempts(runs: Iterable[Run]) -> dict[int, Run]:
    return {run.id: run for run in sorted(runs, key=lambda run: (run.id, run.attempt))}


def current_runs(runs: Iterable[Run]) -> list[Run]:
    """The newest run of each workflow and trigger."""
    return list({(run.workflow, run.event): run for run in newest_attempts(runs).values()}.values())


def slots_of(runs: Sequence[Run], executions: Iterable[Execution]) -> tuple[Slot, ...]:
    by_id = newest_attempts(runs)
    current = {run.id for run in current_runs(runs)}
    grouped: dict[tuple[str, str, str, int], list[Execution]] = defaultdict(list)
    namesakes: Counter[tuple[int, int, str]] = Counter()
    for execution in sorted(executions, key=_order):
        job = execution.job
        run = by_id.get(job.run_id)
        if run and run.id not in current and _gave_way(execution):
            continue
        namesakes[job.run_id, job.attempt, job.name] += 1
        nth = namesakes[job.run_id, job.attempt, job.name]
        workflow, event = (run.workflow, run.event) if run else (job.workflow, "")
        grouped[workflow, job.name, event, nth].append(execution)
    return tuple(_slot(records) for _, records in sorted(grouped.items()))


def _order(execution: Execution) -> tuple[int, int, int]:
    return execution.job.run_id, execution.job.attempt, execution.job.id


def _gave_way(execution: Execution) -> bool:
    return execution.job.conclusion == Conclusion.CANCELLED and execution.ending != Ending.TIMED_OUT


def _slot(records: list[Execution]) -> Slot:
    originals = [each for each in records if not each.job.clone] or records[:1]
    # A later run that skips a job says nothing about it, and must not hide its failure.
    ran = [each for each in originals if each.job.conclusion != Conclusion.SKIPPED]
    executions = ran or originals[-1:]
    run_id = executions[-1].job.run_id
    newest = [each.job.id for each in records if each.job.run_id == run_id][-1]
    return Slot(tuple(executions), rerun_id=newest)
