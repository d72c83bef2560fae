"""Ties a command to the commit that its author was looking at."""

from collections.abc import Sequence

from app.model.facts import Comment, Head


def commanded_head(comment: Comment, heads: Sequence[Head]) -> str | None:
    """None when a push and the comment cannot be put in order. GitHub's times are whole seconds.

    Commit dates prove nothing, so this rests on what we saw of the pull request before.
    """
    if comment.pressed_on:
        return comment.pressed_on
    before = [head.at for head in heads if head.at < comment.created_at]
    if not before:
        return None
    candidates = {head.sha for head in heads if max(before) <= head.at <= comment.created_at}
    return candidates.pop() if len(candidates) == 1 else None
