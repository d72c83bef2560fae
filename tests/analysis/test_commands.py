import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis.command_grammar import GRAMMAR
from app.analysis.commands import read_command
from app.model.commands import (
    CancelMerge,
    CherryPick,
    Close,
    Help,
    Label,
    Merge,
    Mistake,
    Rebase,
    Refresh,
    Revert,
)

FORCED = Merge(force=True, reason="runner is offline")


def read(body):
    return read_command(body, ("bot", "warpwatch"))


@pytest.mark.parametrize(
    ("typed", "command"),
    [
        ("merge", Merge()),
        ('merge -f "runner is offline"', FORCED),
        ("merge --force='runner is offline'", FORCED),
        ("MERGE -F “runner is offline”", FORCED),
        ("merge —force ‘runner is offline’, thanks", FORCED),
        ("merge –f `runner is offline`", FORCED),
        ("merge -f 'it isn't *ours*'", Merge(force=True, reason="it isn't *ours*")),
        (r'merge -f "the \"big\" box"', Merge(force=True, reason='the "big" box')),
        ("merge -i", Merge(ignore_current=True)),
        ("merge -r", Merge(rebase=True)),
        ("merge -r viable/strict -i", Merge(False, True, rebase=True, rebase_onto="viable/strict")),
        (
            'merge --waive "*rocm*" "xpu" "both are offline" thanks',
            Merge(waive=("*rocm*", "xpu"), reason="both are offline"),
        ),
        ("merge this please", Merge()),
        ("merge. The ROCm job is slow today", Merge()),
        ("merge cancel", CancelMerge()),
        ('revert -m "it hangs" -c NoSignal', Revert("it hangs", "nosignal")),
        ("rebase", Rebase()),
        ("rebase -b release/2.4.", Rebase("release/2.4")),
        ("rebase -s", Rebase("viable/strict")),
        ("cherry-pick --into release/2.4", CherryPick("release/2.4")),
        ("cherry-pick --onto r -c critical --fixes #7", CherryPick("r", "critical", "#7")),
        ('label "topic: docs", ciflow/rocm', Label(("topic: docs", "ciflow/rocm"))),
        ("close", Close()),
        ("drci", Refresh()),
        ("—help", Help()),
    ],
)
def test_spellings(typed, command):
    assert read(f"@bot {typed}") == command


@pytest.mark.parametrize(
    "body",
    [
        "  @WarpWatch merge",
        "@warpwatch[bot], please merge",
        "@bot\u00a0merge",
        "Nice work.\r\n@bot merge\r\nThanks!",
        "LGTM, @bot merge",
        "Looks good to me @bot merge",
        "That fixes it. @bot merge",
        "**@bot merge**",
        "> @bot close\n\n@bot merge",
        "```\n@bot close\n```\n@bot merge",
    ],
)
def test_text_around_a_command(body):
    assert read(body) == Merge()


@pytest.mark.parametrize(
    "body",
    [
        "> @bot merge",
        "> They wrote:\n@bot merge",
        "> - @bot merge",
        "`@bot merge`",
        "Done. `Ok. @bot merge`",
        "```\n@bot merge\n```",
        "~~~\n@bot merge",
        "    @bot merge",
        "<!-- @bot merge -->",
        "<blockquote>\n\n@bot merge\n\n</blockquote>",
        "<code>@bot merge</code>",
        "~~@bot merge~~",
        "Don't type @bot merge yet",
        "@botany merge",
        "@pytorchbot merge",
        "Thanks @bot for the rerun",
    ],
)
def test_no_command(body):
    assert read(body) is None


@pytest.mark.parametrize(
    ("typed", "problem", "usage"),
    [
        ("mrege", "no command 'mrege'", "merge ["),
        ("frobnicate", "no command", "help"),
        ("merge cancle", "'cancle'", "merge cancel"),
        ("merge after the release", "'after'", "merge"),
        ("merge --forse 'a b'", "no option --forse", "merge -f"),
        ("merge -f", "two words", "merge -f"),
        ("merge -f urgent", "two words", "merge -f"),
        ('merge -f "x x"', "two words", "merge -f"),
        ('merge -f "not closed', "not closed", "merge ["),
        ('merge -f "a b" -i', "not allowed with", "merge ["),
        ("merge -ic", "now -i", "merge -i"),
        ('merge --waive "rocm"', "pattern and a reason", "merge --waive"),
        ('revert -m "it hangs"', "--classification", "revert -m"),
        ('revert -m "it hangs" -c odd', "invalid choice", "revert -m"),
        ("rebase main", "after -b", "rebase ["),
        ("rebase -b a..b", "not a branch name", "rebase ["),
        ("rebase --branch=--upload-pack", "not a branch name", "rebase ["),
        ("cherry-pick --onto r -c regression", "needs --fixes", "cherry-pick"),
        ("close the other one", "takes nothing", "close"),
        ("import torch fails here", "takes nothing", "import"),
        ("label " + "x" * 1001, "at most 1,000", "label"),
    ],
)
def test_a_mistake_names_the_nearest_form(typed, problem, usage):
    mistake = read(f"@bot {typed}")

    assert isinstance(mistake, Mistake)
    assert problem in mistake.problem
    assert mistake.usage.startswith(usage)


WORDS = st.sampled_from(["-f", "-r", "-m", "-c", "-b", "-n", "--waive", "--onto", '"', "'", "`"])


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(sorted(GRAMMAR)), st.lists(WORDS | st.text(max_size=6), max_size=6))
def test_nothing_typed_is_an_error_of_ours(verb, words):
    read(" ".join(["@bot", verb, *words]))
