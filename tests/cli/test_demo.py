"""The default story is played from an installed wheel, in tests/packaging."""

import subprocess

import pytest

from app.analysis.workflows import JobGraph, read_workflow
from app.sandbox.stories import pipeline_workflows
from tests.support.programs import program


@pytest.mark.long
def test_missing_shard_is_no_drop(warpwatch):
    done = warpwatch("demo", "--story", "missing-shard", "--once")

    assert done.returncode == 0, done.stderr
    assert "85.69% (3810/4446 lines)" in done.stdout
    assert "| Coverage | 90.58% | 90.59% | +0.01 |" in done.stdout
    assert "`coverage-gpu` did not report" in done.stdout


@pytest.mark.long
def test_pipeline_lands_a_change_only_once_its_gpu_tests_have_run(warpwatch):
    done = warpwatch("demo", "--story", "pipeline", "--once")

    assert done.returncode == 0, done.stderr
    docs_only, _, rest = done.stdout.partition("Pull request 2 adds")
    on_broken_base, _, rebased = rest.partition("Main is fixed.")
    comment, _, refusal = on_broken_base.partition("reply on pull request 2")
    assert "skipped  cuda\n" in docs_only
    assert "Merged as" in docs_only
    assert "is broken on base" in comment
    assert "SyntaxError" in comment
    assert "unexplained" not in comment
    assert "Not merged" in refusal
    assert "was skipped because `cuda / build` did not pass" in refusal
    assert "`@bot rebase`" in refusal
    assert "Merged as" not in on_broken_base
    assert rebased.index("success  cuda / test (pad)") < rebased.index("Merged as")
    assert rebased.endswith("Pad on the left (#2)\n")


def test_pipeline_plays_the_jobs_that_its_workflow_files_define():
    files = {path: text.encode() for path, text in pipeline_workflows.FILES.items()}

    for played in pipeline_workflows.workflows():
        workflow = read_workflow(played.path, files)
        graph = JobGraph(workflow)

        defined = {found.id for job in played.jobs for found in graph.definitions(job.name)}
        assert defined == {definition.id for definition in workflow.jobs}
        assert tuple(trigger.event for trigger in workflow.triggers) == played.on
        for job in played.jobs:
            assert all(map(graph.definitions, job.names))
            needs = {other.name for other in played.jobs if graph.needs(job.name, other.name)}
            assert needs == set(job.needs)


def test_actionlint_accepts_the_pipeline(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    for path, text in pipeline_workflows.FILES.items():
        (tmp_path / path).write_text(text)

    done = subprocess.run([program("actionlint")], cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode, done.stdout + done.stderr) == (0, "")
