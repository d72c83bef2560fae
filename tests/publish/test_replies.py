"""Every reply to a command, as a reader sees it."""

import re
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import app
from app.analysis.command_grammar import GRAMMAR
from app.assets import TEMPLATES
from app.model.landings import Landing, Waived
from app.model.merging import Refuse
from app.publish.markdown import render_macro
from app.verdict.aftermath import Breakage
from tests.support.pulls import HEAD, NOW, SITE
from tests.support.stage import as_read

REFUSALS = re.findall(r"macro (\w+)\(", (TEMPLATES / "replies/refusals.md.j2").read_text())
ROCM = Waived("test (rocm)", f"{SITE}/job/1", "never_started", "ROCm")
CUDA = Waived("test (cuda)", f"{SITE}/job/2", "new", "CUDA")


def reply(template, macro, **values):
    body = render_macro(f"replies/{template}.md.j2", macro, **values)
    return as_read(SimpleNamespace(body=body)).strip()


def landing(number=7, **terms):
    return Landing(1, number, HEAD, "main", 1, "ann", NOW, commit=f"{number}" * 40, **terms)


def merged(*landings):
    return reply("merge", "merged", members=list(map(asdict, landings)), site=SITE, elsewhere=False)


def test_every_refusal(snapshot):
    def refusal(why):
        refuse = asdict(Refuse(why, ("NAME",), ("WHO",), "2"))
        return reply("general", "refusal", undone="done", refuse=refuse, site=SITE)

    assert "\n".join(f"{why}\n  {refusal(why)}" for why in REFUSALS) == snapshot


def test_every_refusal_in_the_code_has_words():
    source = "".join(each.read_text() for each in Path(app.__file__).parent.rglob("*.py"))

    assert set(re.findall(r'Refuse\(\s*"(\w+)"', source)) <= set(REFUSALS)


def test_merges(snapshot):
    forced = {"flag": "-f", "reason": "only the offline runner fails"}
    flake = Waived("test (cpu)", "", "flaky", "CI")

    assert merged(landing()) == "Merged as 7777777."
    assert merged(landing(**forced)) == snapshot(name="nothing waived")
    assert merged(
        landing(6, **forced, waived=(ROCM,), cleared=(flake,)),
        landing(7, **forced, waived=(ROCM, CUDA), contradicted=(CUDA.name,), has_trailers=False),
    ) == snapshot(name="a stack")


def test_a_waived_job_broke_the_base(snapshot):
    broken = [Breakage(ROCM.name, ROCM.url, "8" * 40, "HIP error: invalid device function")]
    forced = landing(flag="--waive", reason="the runner is offline")

    assert reply("merge", "broke_base", landing=forced, broken=broken) == snapshot


def test_help_names_every_command():
    assert set(re.findall(r"@bot ([\w-]+)", reply("general", "help"))) == set(GRAMMAR)
