"""`warpwatch lint`: find CUDA stream misuse in files and folders."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from app.analysis.streams import MAX_SOURCE_BYTES, LintFinding, check
from app.analysis.streams.engine import rule_named
from app.analysis.streams.fixes import apply_edits
from app.analysis.streams.manual import explanation, rules_page
from app.analysis.streams.options import Options
from app.cli.inputs import opened
from app.cli.lint_formats import FORMATS
from app.cli.lint_project import FileResult, LintProject, Target, targets_of
from app.model.errors import BadInput

MIN_FILES_FOR_POOL = 40


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a file, a folder or - (default: this folder)")
    add("--diff", metavar="REF", help="report only what is new since the merge base with REF")
    add("--fix", action="store_true", help="apply the fixes that are certain")
    add("--format", choices=FORMATS, default="text", type=str.lower)
    add("--enable", action="append", default=[], metavar="RULE", help="also run this rule")
    add("--disable", action="append", default=[], metavar="RULE", help="do not run this rule")
    add("--stdin-name", default="stdin.cu", metavar="NAME", help="the file name to give to -")
    add("--explain", metavar="RULE", help="print a rule's explanation and examples")
    add("--rules", action="store_true", help="print every rule, as Markdown")


def run(args: argparse.Namespace) -> int:
    if args.explain or args.rules:
        print(rules_page() if args.rules else explanation(rule_named(args.explain)))
        return 0
    names = args.paths or ["."]
    if "-" in names and (args.fix or args.diff):
        raise BadInput("--fix and --diff need files, not standard input")
    chosen = Options(_rules(args.enable), _rules(args.disable))
    targets = targets_of([name for name in names if name != "-"], chosen)
    findings = _find(targets, args.diff)
    if args.fix and _fix(findings):
        findings = _find(
            [target for target in targets if args.diff or target.name in findings], args.diff
        )
    if "-" in names:
        findings[args.stdin_name] = _check_input(args.stdin_name, chosen)
    hazards = [
        replace(finding.hazard, path=name) for name, found in findings.items() for finding in found
    ]
    if report := FORMATS[args.format](hazards):
        print(report)
    fixable = sum(bool(finding.edits) for found in findings.values() for finding in found)
    if fixable and args.format == "text":
        _print_notice(f"--fix can correct {fixable} of {len(hazards)}")
    return 1 if hazards else 0


def _rules(given: list[str]) -> frozenset[str]:
    return frozenset(
        rule_named(name.strip()).name for listed in given for name in listed.split(",")
    )


def _find(targets: list[Target], ref: str | None) -> dict[str, list[LintFinding]]:
    """Return the findings of each file that has any, and warn of files that cannot be checked."""
    outcomes: dict[Target, FileResult]
    if ref:
        from app.cli.lint_diff import introduced_since

        outcomes = introduced_since(ref, targets)
    else:
        outcomes = dict(zip(targets, _check_all(targets), strict=True))
    findings = {}
    for target, outcome in outcomes.items():
        if isinstance(outcome, BadInput):
            if len(targets) == 1:
                raise BadInput(f"skipped {outcome}")
            _print_notice(f"skipped {outcome}")
        elif outcome:
            findings[target.name] = outcome
    return findings


def _check_all(targets: Sequence[Target]) -> list[FileResult]:
    if len(targets) >= MIN_FILES_FOR_POOL:
        gc.set_threshold(50_000)  # The analysis makes many small objects, and little garbage.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if len(targets) < MIN_FILES_FOR_POOL or cores == 1:
        return [target.check() for target in targets]
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(min(cores, len(targets) // 16, 16)) as pool:
        return list(pool.map(Target.check, targets, chunksize=16))


def _check_input(name: str, chosen: Options) -> list[LintFinding]:
    project = LintProject.around(Path(name), chosen)
    path = project.path_of(name)
    with opened("-") as file:
        return project.confirmed(
            path, check(path, file.read(MAX_SOURCE_BYTES + 1), project.options)
        )


def _fix(findings: dict[str, list[LintFinding]]) -> bool:
    """Apply the automatic fixes, and return whether any file was rewritten."""
    fixes = {
        name: [finding.edits for finding in found if finding.edits]
        for name, found in findings.items()
    }
    for name in filter(fixes.get, fixes):
        with opened(name) as file:
            Path(name).write_bytes(apply_edits(file.read(), chain(*fixes[name])))
        _print_notice(f"fixed {len(fixes[name])} in {name}")
    return any(fixes.values())


def _print_notice(note: str) -> None:
    sys.stdout.flush()
    print(f"warpwatch: {note}", file=sys.stderr)
