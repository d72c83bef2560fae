"""The manual's links resolve, and its tables agree with the code."""

import argparse
import re
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import pytest
import yaml
from fastapi import FastAPI

from app.analysis.commands.comment import MAX_CHARACTERS, read_command
from app.analysis.commands.grammar import GRAMMAR, MAX_LABELS, REVERT_CLASSES
from app.analysis.coverage.builder import MAX_FILES as MAX_COVERED_FILES
from app.analysis.coverage.builder import MAX_LINE_NUMBER
from app.analysis.coverage.builder import MAX_LINES as MAX_COVERED_LINES
from app.analysis.coverage.codecov.upload import MAX_UPLOAD_BYTES
from app.analysis.diff import MAX_DIFF_BYTES
from app.analysis.files.archive import MAX_MEMBERS as MAX_ZIP_ENTRIES
from app.analysis.files.archive import MAX_RATIO, MAX_UNPACKED_BYTES
from app.analysis.files.yaml_file import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_VALUES
from app.analysis.logs.diagnose import MAX_ERRORS, MAX_PATTERNS, MAX_RELAYED_JOBS, MAX_STEPS
from app.analysis.logs.diagnose import MAX_TESTS as MAX_FAILED_TESTS
from app.analysis.logs.regexes import MAX_PATTERN
from app.analysis.logs.source import MAX_BYTES as MAX_UNPACKED_LOG_BYTES
from app.analysis.merge.merge_rules import parse_merge_rules
from app.analysis.reports.junit import MAX_BYTES as MAX_JUNIT_BYTES
from app.analysis.reports.junit import MAX_DEPTH as MAX_JUNIT_DEPTH
from app.analysis.reports.junit import MAX_TAG_BYTES
from app.analysis.reports.junit import MAX_TESTS as MAX_JUNIT_TESTS
from app.analysis.settings import parse_policy
from app.analysis.streams.engine import MAX_SOURCE_BYTES
from app.analysis.streams.lines import MAX_NESTING
from app.analysis.workflows.matrix import MAX_COMBINATIONS
from app.analysis.workflows.source import MAX_FILE_BYTES, MAX_FILE_TEXT, MAX_FILE_VALUES
from app.analysis.workflows.syntax import MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH
from app.bot.reporting.rendering import MAX_BYTES as MAX_COMMENT_BYTES
from app.cli.main import COMMANDS
from app.dashboard.routes import _router
from app.git.rewriting import MAX_COMMITS as MAX_REBASED_COMMITS
from app.ingest.hazards import MAX_FILES as MAX_LINTED_FILES
from app.ingest.logs import MAX_LOG_BYTES as MAX_DOWNLOADED_LOG_BYTES
from app.model.commands import InvalidCommand
from app.model.github.people import Role
from app.model.github.permissions import DEFAULT_EVENTS, DEFAULT_PERMISSIONS
from app.model.merge.stacks import MAX_MEMBERS as MAX_STACK_SIZE
from app.model.settings.merge import MergePolicy
from app.model.settings.policy import Policy
from app.model.settings.section import Section
from app.model.triage.diagnosis import Diagnosis, Kind
from app.rules.commands.permissions import role_needed
from app.rules.reports.artifacts import MAX_BYTES as MAX_ARTIFACT_BYTES
from app.rules.reports.artifacts import MAX_BYTES_PER_RUN as MAX_ARTIFACT_BYTES_PER_RUN
from app.rules.reports.uploads import MAX_PER_COMMIT as MAX_UPLOADS_OF_COMMIT
from app.server import metrics
from app.server.settings import PREFIX, Settings
from app.web.inbox import MAX_WAITING_BYTES as MAX_WAITING_WEBHOOK_BYTES
from app.web.webhook import MAX_BYTES as MAX_WEBHOOK_BYTES
from app.web.webhook import MAX_FORGED_BYTES

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return (ROOT / "docs" / f"{page}.md").read_text()


def rows(text, heading):
    """The cells of each row, in every table whose first column has this heading."""
    tables = re.findall(rf"^\| {heading} \|.*\n\|[-:|]+\n((?:\|.*\n)+)", text, re.M)
    assert tables, f"no table starts with the heading {heading}"
    return [
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in "".join(tables).splitlines()
    ]


def code_spans(text):
    return re.findall(r"`([^`]+)`", text)


def named_in(table):
    return {name for first_cell, *_ in table for name in code_spans(first_cell)}


def yaml_blocks(page):
    return re.findall(r"```yaml\n(.*?)```", read(page), re.S)


def without_code_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", without_code_blocks(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page))
    return re.findall(r'(?:\]\(|src(?:set)?=")(?!https?:)([^)"]+)', prose)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_readme_links_every_page():
    linked = {ROOT / link for link in links(ROOT / "README.md")}
    assert {*ROOT.glob("docs/*.md"), ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"} <= linked


@pytest.mark.parametrize(("page", "folder"), [("security", "tests"), ("architecture", "app")])
def test_named_source_files_exist(page, folder):
    named = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", read(page))
    missing = [
        path for path in named if not ((ROOT / folder / path).exists() or (ROOT / path).exists())
    ]
    assert named
    assert missing == []


def test_service_settings_and_their_defaults():
    table = rows(read("settings"), "Variable")
    documented = {name: default for names, default, _ in table for name in code_spans(names)}
    settings = {PREFIX + name.upper(): field for name, field in Settings.model_fields.items()}

    assert documented.keys() == settings.keys()
    for name, field in settings.items():
        has_fixed_default = field.default not in (None, "") and not field.default_factory
        values = [yaml.safe_load(span) for span in code_spans(documented[name])]
        assert values == ([field.default] if has_fixed_default else []), name


def defaults_of(section, prefix=""):
    """Each setting's dotted key with its default as YAML would give it, or None if it is empty."""
    for name, value in section:
        if isinstance(value, Section):
            yield from defaults_of(value, f"{prefix}{name}.")
        elif value in ((), {}):
            yield prefix + name, None
        else:
            yield prefix + name, list(value) if isinstance(value, tuple) else value


def test_repository_settings_and_their_defaults():
    table = rows("\n".join(map(read, ("settings", "commands", "lint", "housekeeping"))), "Key")
    documented = {key.strip("`"): yaml.safe_load(default.strip("`")) for key, default, _ in table}
    assert documented == dict(defaults_of(Policy()))


@pytest.mark.parametrize("page", ["settings", "lint", "housekeeping"])
def test_example_settings_are_valid(page):
    assert parse_policy(yaml_blocks(page)[0].encode()) != Policy()


def test_example_merge_rule_is_valid():
    assert [rule.name for rule in parse_merge_rules(yaml_blocks("commands")[0].encode())] == [
        "Kernels"
    ]


def test_every_bot_command_is_listed():
    verbs = {usage.split()[0] for usage in named_in(rows(read("commands"), "Command"))}
    assert verbs - {"drci"} == GRAMMAR.keys()  # `drci` is another name for `refresh`.


def typed_forms(usage):
    """A command as the table spells it, without and with its optional parts."""
    filled = {'"reason"': '"it cannot wait"', "…": "", " N]": " 5]", r"\|stream": ""}
    filled |= {"[-c class]": "[-c docs]", "-c class": "-c weird", "[test]": "[test_pad]"}
    for placeholder, value in filled.items():
        usage = usage.replace(placeholder, value)
    return re.sub(r" \[.*?\]", "", usage), re.sub(r"[][]", "", usage)


def test_bot_commands_parse_and_need_the_listed_roles():
    policy = MergePolicy(force_role="admin")  # Unlike any role that is not configurable.
    roles = {"Anyone": Role.NONE, "Triage": Role.TRIAGE, "Write": Role.WRITE}
    roles["`merge.force_role`"] = Role.ADMIN
    for usages, _, needs in rows(read("commands"), "Command"):
        role, author_may, _ = needs.partition(", or the author")
        for typed in [form for usage in code_spans(usages) for form in typed_forms(usage)]:
            command = read_command(f"@bot {typed}", ["bot"])
            assert command is not None, typed
            assert not isinstance(command, InvalidCommand), typed
            assert role_needed(command, False, policy) == roles[role], typed
            of_author = Role.NONE if author_may else roles[role]
            assert role_needed(command, True, policy) == of_author, typed


def test_classes_of_revert():
    assert named_in(rows(read("commands"), "Class")) == set(REVERT_CLASSES)


def parsers(name):
    """The parser of a command, or those of its subcommands, by their full names."""
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"app.cli.{name}").configure(parser)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            return {f"{name} {subcommand}": child for subcommand, child in action.choices.items()}
    return {name: parser}


def options_of(parser):
    return {
        option: action
        for action in parser._actions
        for option in action.option_strings
        if action.dest != "help"
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_cli_commands_and_their_flags_are_described(command):
    for name, parser in parsers(command).items():
        texts = [page.read_text() for page in PAGES]
        about_it = "".join(text for text in texts if re.search(rf"(warpwatch|run) {name}\b", text))
        assert about_it, name
        undescribed = [
            option
            for option in options_of(parser)
            if not re.search(rf"{option}(?![\w-])", about_it)
        ]
        assert undescribed == [], name


@pytest.mark.parametrize(
    ("page", "name"), [("operations", "serve"), ("lint", "lint"), ("runner", "shard run")]
)
def test_tables_of_flags_and_their_defaults(page, name):
    options = options_of(parsers(name.split()[0])[name])
    table = rows(read(page), "Option")

    assert {usage.split()[0] for usage in named_in(table)} == options.keys()
    for usage, *default, _ in table:
        for value in code_spans("".join(default)):
            assert value == str(options[code_spans(usage)[0].split()[0]].default), usage


def test_json_keys_of_explain():
    table = rows(read("logs"), "JSON key")
    assert named_in(table) == {field.name for field in fields(Diagnosis)}
    assert code_spans(dict(table)["`kind`"]) == list(Kind)


def test_metrics():
    # Scraping them needs a database, so their names are read from the module's source.
    source = Path(metrics.__file__).read_text()
    names = re.findall(r'"(?:warpwatch_)?(\w+)",\s+"[A-Z]', source)
    assert named_in(rows(read("operations"), "Metric")) == {f"warpwatch_{name}" for name in names}


def test_dashboard_pages_and_their_parameters():
    app = FastAPI(routes=_router().routes)
    served = {}
    for path, methods in app.openapi()["paths"].items():
        if page := re.fullmatch(r"/api/repos/\{owner\}/\{repo\}(/.+?)(/\{\w+\})?", path):
            given = methods["get"]["parameters"]
            in_query = {parameter["name"] for parameter in given if parameter["in"] == "query"}
            served[page[1]] = in_query - {"page", "per_page"}
    documented = {
        re.sub(r"/[A-Z]+$", "", path): set(code_spans(parameters))
        for paths, _, parameters in rows(read("dashboard"), "Path")
        for path in code_spans(paths)
    }
    assert documented == served | {"/badge.svg": set()}  # The badge has no JSON form.


def test_permissions_and_events_of_the_app():
    documented = {
        name.lower().removeprefix("commit ").replace(" ", "_"): level
        for name, level, _ in rows(read("install"), "Permission")
    }
    assert documented == DEFAULT_PERMISSIONS
    assert named_in(rows(read("install"), "Event")) == set(DEFAULT_EVENTS)


def test_inputs_of_the_action():
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    table = rows(read("runner"), "Input")
    assert {name.strip("`"): default.strip("`") for name, default, _ in table} == {
        name: declared.get("default", "Required") for name, declared in inputs.items()
    }


def test_first_workflow_is_the_example_that_actionlint_checks():
    assert yaml_blocks("getting-started") == [(ROOT / "examples/workflows/tests.yml").read_text()]


LIMITS = {
    "A webhook": [MAX_WEBHOOK_BYTES, MAX_WAITING_WEBHOOK_BYTES, MAX_FORGED_BYTES],
    "An upload": [MAX_UPLOAD_BYTES, MAX_UPLOADS_OF_COMMIT],
    "An artifact": [MAX_ARTIFACT_BYTES, MAX_ARTIFACT_BYTES_PER_RUN],
    "A file or upload, unpacked": [MAX_UNPACKED_BYTES, MAX_RATIO],
    "A zip": [MAX_ZIP_ENTRIES],
    "A log": [MAX_UNPACKED_LOG_BYTES, MAX_DOWNLOADED_LOG_BYTES],
    "Failed steps": [MAX_STEPS],
    "Failed tests": [MAX_FAILED_TESTS],
    "Compiler, linter and formatter errors": [MAX_ERRORS],
    "Jobs that a gate reports on": [MAX_RELAYED_JOBS],
    "Your own patterns": [MAX_PATTERNS, MAX_PATTERN],
    "A JUnit report": [MAX_JUNIT_BYTES, MAX_JUNIT_TESTS, MAX_JUNIT_DEPTH, MAX_TAG_BYTES],
    "A coverage report": [MAX_COVERED_FILES, MAX_COVERED_LINES, MAX_LINE_NUMBER],
    "A diff": [MAX_DIFF_BYTES],
    "A linted file": [MAX_SOURCE_BYTES, MAX_NESTING],
    "Linted files in a pull request": [MAX_LINTED_FILES],
    "`warpwatch.yml`, `codecov.yml`, `merge_rules.yaml`, `labeler.yml`": [
        MAX_YAML_BYTES,
        MAX_YAML_DEPTH,
        MAX_YAML_VALUES,
    ],
    "A workflow file": [MAX_FILE_BYTES, MAX_FILE_VALUES, MAX_FILE_TEXT],
    "A workflow's expressions and matrices": [
        MAX_EXPRESSION_LENGTH,
        MAX_EXPRESSION_DEPTH,
        MAX_COMBINATIONS,
    ],
    "A command": [MAX_CHARACTERS, MAX_LABELS],
    "A stack": [MAX_STACK_SIZE],
    "A rebase": [MAX_REBASED_COMMITS],
    "The comment": [MAX_COMMENT_BYTES],
}


@pytest.mark.parametrize("subject", LIMITS)
def test_limits(subject):
    units = {"": 1, " KiB": 2**10, " MiB": 2**20, " GiB": 2**30}
    text = dict(rows(read("limits"), "(?:Input|Output)"))[subject]
    numbers = [
        int(digits.replace(",", "")) * units[unit]
        for digits, unit in re.findall(r"(\d+(?:,\d{3})*)( [KMG]iB)?", text)
    ]
    assert [number for number in numbers if number in LIMITS[subject]] == LIMITS[subject]
