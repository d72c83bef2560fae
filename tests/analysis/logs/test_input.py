"""Packed, re-encoded, damaged and hostile logs, and the secrets in them."""

import gzip
import io
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis.logs import explain, mask, source
from app.model.errors import BadInput
from benchmarks.log_accuracy import score

LOG = "building\npad.cu(2): error: name “größe” is undefined\nmake: *** [all] Error 2\n"
FAKE = "Fake0" * 8


def explain_bytes(data):
    return explain(io.BytesIO(data))


@pytest.mark.parametrize(
    "data",
    [
        LOG.encode("utf-8-sig"),
        LOG.encode("utf-16"),
        LOG.encode("utf-16-be"),
        LOG.encode("cp1252"),
        LOG.replace("\n", "\r\n").encode(),
        LOG.replace("\n", "\r").encode(),
        gzip.compress(LOG.encode("utf-16")),
        gzip.compress(LOG.encode())[:-8],
    ],
)
def test_other_forms_read_like_the_clean_file(data):
    assert explain_bytes(data) == explain_bytes(LOG.encode())


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (gzip.compress(b""), "empty"),
        (b"\x1f\x8b\x08", "cut off"),
        (b"\x1f\x8b" + b"x" * 40, "damaged"),
        (b"PK\x03\x04rest", "zip"),
    ],
)
def test_unusable_log_is_refused(data, reason):
    with pytest.raises(BadInput, match=reason):
        explain_bytes(data)


def test_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1 << 20)
    with pytest.raises(BadInput, match="more than 1 MiB"):
        explain_bytes(gzip.compress(b"\n" * (3 << 20)))


def test_cut_off_log_says_where_it_stops():
    found = explain_bytes(b"t.py::test_a PASSED\nt.py::test_b ")
    assert (found.kind, found.fault) == ("nothing", "unknown")
    assert found.headline.endswith("t.py::test_b")


def test_green_log_has_no_cause(explain_log, step):
    found = explain_log(step("RuntimeError: caught\n=== 4 passed in 1s ===", failed=False))
    assert (found.kind, found.signature) == ("nothing", "")


@pytest.mark.parametrize("filler", [b"word ", b"x", b"\x00", b"\r"])
def test_cause_at_the_end_of_a_huge_line(filler):
    found = explain_bytes(b"start\n" + filler * 4_000_000 + b" CUDA error: misaligned address\n")
    assert "misaligned address" in found.headline
    assert found.line == 2


def test_log_that_starts_with_zeros_is_read():
    assert "größe" in explain_bytes(bytes(101) + LOG.encode()).headline


def test_binary_data_has_no_cause():
    assert explain_bytes(random.Random(0).randbytes(50_000)).kind == "nothing"


FRAGMENTS = [
    *("\n", "\n", "\n", "\r", " ", "\x00", "\x1b[31m", "…", "x" * 700, "E   ", "KeyError: 1"),
    *("##[error]", "##[group]Run a", "##[endgroup]", "shell: sh", "FAILED ", "t.py::a", " PASSED"),
    *("=== FAILURES ===", "___ test_a ___", "--- FAIL: T", "FAIL\tp\t1s", "Caused by: "),
    "+ exit 1",
    *("CUDA error: illegal memory access", "[ RUN      ] A.B", "1 failing", "1) a", "Retrying"),
]  # fmt: skip


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40))
def test_any_text_gives_a_diagnosis_within_the_limits(fragments):
    text = "".join(fragments) + "\n."
    found = explain_bytes(text.encode())
    assert 0 < len(found.headline) <= 300
    assert len(found.excerpt.splitlines()) <= 30
    assert 1 <= found.line <= text.count("\n") + 1
    assert "\\x00" not in repr(astuple(found))


@pytest.mark.slow
def test_threads_do_not_disturb_each_other():
    logs = [f"{'routine' * 50}\n" * 500 + f"KeyError: {n}" for n in range(16)]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda log: explain_bytes(log.encode()).headline, logs)
    assert list(found) == [f"KeyError: {n}" for n in range(16)]


@pytest.mark.parametrize(
    "template",
    [
        "ghp_{}",
        "hf_{}",
        "export API_TOKEN={}",
        "AWS_SECRET_ACCESS_KEY: {}",
        "DB_PASSWORD='two {}'",
        '{{"client_secret": "{}"}}',
        "Authorization: Bearer {}",
        "https://ci:{}@host.example/repo",
        "https://host.example/a?X-Amz-Signature={}&b=1",
        "twine --password {}",
        "docker login -u ci -p {}",
        "{}@mail.example.com",
        "-----BEGIN PRIVATE KEY----- {}",
    ],
)
def test_secret_is_masked_everywhere(explain_step, template):
    secret = template.format(FAKE)
    found = explain_step(f"FAILED t.py::test_a[{secret}] - ValueError: {secret}")
    assert found.tests
    assert "Fake0" not in repr(found)


@pytest.mark.parametrize(
    "text",
    [
        "SyntaxError: Unexpected token: }",
        "generate(eos_token=2, max_tokens=16)",
        "git@github.com:org/repo.git",
        "npm ERR! bootstrap@4.3.1 lint",
        "commit 0123456789abcdef0123456789abcdef01234567",
        "tests/test_auth.py::test_token_refresh[password]",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text


@pytest.mark.long
def test_public_logs(corpus):
    logs = list(score(corpus / "logs"))
    assert sum(log.excerpt_hits for log in logs) >= 0.9 * len(logs)
    assert sum(log.headline_hits for log in logs) >= 0.8 * len(logs)
    assert sum(log.headline_hits for log in logs if log.group == "pytorch") >= 20


def test_gpu_logs(corpus):
    logs = score(corpus / "gpu-logs")
    assert [log.name for log in logs if not (log.headline_hits and log.fault_is_right)] == []
