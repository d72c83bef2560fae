"""A pytest plugin that writes each test's time, and the failures, to the file in OUTCOMES."""

import json
import os
from collections import Counter

seconds, failed, not_collected = Counter(), set(), set()


def pytest_runtest_logreport(report):
    seconds[report.nodeid] += report.duration
    if report.failed:
        failed.add(report.nodeid)


def pytest_collectreport(report):
    if report.failed:
        not_collected.add(report.nodeid)


def pytest_sessionfinish():
    with open(os.environ["OUTCOMES"], "w") as file:
        json.dump([seconds, sorted(failed), sorted(not_collected)], file)
