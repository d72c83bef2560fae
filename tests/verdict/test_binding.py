from app.model.facts import Head
from app.model.landings import Rewrite
from app.verdict.binding import earlier_forms, head_at, reviewed_head
from tests.support.pulls import ago

HEADS = [Head(1, 7, "old", ago(minutes=9)), Head(1, 7, "new", ago(minutes=5))]


def test_a_moment_belongs_to_the_head_before_it_and_a_tie_to_none():
    assert [head_at(ago(minutes=it), HEADS) for it in (10, 6, 5, 4)] == [None, "old", None, "new"]


def test_a_review_that_github_moved_stays_on_its_commit():
    assert reviewed_head("old", "new", ago(minutes=6), HEADS) == "old"
    assert reviewed_head(None, "new", ago(minutes=6), HEADS) is None
    assert reviewed_head(None, "new", ago(minutes=4), HEADS) == "new"


def test_only_an_unbroken_line_of_our_rebases_is_the_same_change():
    made = [Rewrite(7, "a", "b", 1, False), Rewrite(7, "b", "c", 2), Rewrite(7, "c", "d", 3)]

    assert earlier_forms("d", made) == {"b", "c"}
