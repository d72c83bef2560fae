"""Which edits of the comment wait while many jobs run."""

from dataclasses import replace
from datetime import timedelta

import pytest

from app.model.triage.edits import InterimEdits
from app.rules.triage.progress import edit_held_until
from tests.support.pulls import NOW

LAST = InterimEdits("head", 1, NOW, False, "content")
DUE = NOW + timedelta(minutes=20)


@pytest.mark.parametrize(
    ("edits", "change", "held_until"),
    [
        pytest.param(1, {}, DUE, id="progress"),
        pytest.param(1, {"last_at": DUE}, None, id="progress when it is due"),
        pytest.param(6, {"content": "news"}, None, id="seventh change"),
        pytest.param(7, {"content": "news"}, DUE, id="eighth change"),
        pytest.param(7, {"blocked": True}, None, id="first failure that blocks"),
        pytest.param(7, {"head_sha": "new"}, None, id="new push"),
    ],
)
def test_edit_waits_unless_it_is_early_news(edits, change, held_until):
    assert edit_held_until(replace(LAST, count=edits), replace(LAST, **change)) == held_until


def test_first_edit_never_waits():
    assert edit_held_until(None, LAST) is None
