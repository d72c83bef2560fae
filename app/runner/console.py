"""The runner's own lines in the job log. The log reader knows their wording."""

from .names import heading


def say(text: str) -> None:
    print(f"warpwatch: {text}", flush=True)


def report_failure(test: str, message: str, details: str) -> None:
    """Report, in pytest's own layout, a test whose process could not."""
    print("\n" + " FAILURES ".center(80, "="))
    print(f"___ {heading(test)} ___".center(80, "_"))
    print(f"{details}\nE   {message}".lstrip())
    print(" short test summary info ".center(80, "="))
    print(f"FAILED {test} - {message}", flush=True)
