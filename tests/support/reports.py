"""Small coverage and test reports."""


def lcov(files):
    """Each file maps to one digit for each line: how often it ran."""
    return "".join(
        f"SF:{path}\n"
        + "".join(f"DA:{line},{count}\n" for line, count in enumerate(counts, 1))
        + "end_of_record\n"
        for path, counts in files.items()
    )


def junit(**outcomes):
    """Each test maps to passed, failed, skipped or flaky."""
    children = {"passed": "", "failed": "<failure/>", "skipped": "<skipped/>"}
    children["flaky"] = "<flakyFailure/>"
    cases = "".join(
        f'<testcase classname="tests.test_ops" name="{name}" time="1.5">{children[outcome]}'
        "</testcase>"
        for name, outcome in outcomes.items()
    )
    return f'<?xml version="1.0"?><testsuite name="pytest">{cases}</testsuite>'
