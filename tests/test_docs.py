"""The manual names only what exists, and every setting."""

import re
from pathlib import Path

import pytest

from app.analysis.policy_file import parse_policy
from app.model.policy import Policy
from app.model.section import Section
from app.server.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for link in re.findall(r'(?:\]\(|src(?:set)?=")(?!https?:)([^)"]+)', prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_named_source_files_exist():
    for page, folder in (("security", "tests"), ("architecture", "app")):
        named = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / f"docs/{page}.md").read_text())
        missing = [
            it for it in named if not ((ROOT / folder / it).exists() or (ROOT / it).exists())
        ]
        assert named
        assert missing == []


def test_every_setting_is_described():
    def keys(section):
        for name, field in section.model_fields.items():
            yield from keys(type(field.default)) if isinstance(field.default, Section) else [name]

    manual = "".join(page.read_text() for page in PAGES)
    names = [*keys(Policy), *(name.upper() for name in Settings.model_fields)]
    assert [name for name in names if not re.search(rf"[`. {{]{name}[`:]", manual)] == []


def test_example_settings_are_valid():
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/settings.md").read_text(), re.S)[1]
    assert parse_policy(example.encode()).quarantine.label == "healthy"
