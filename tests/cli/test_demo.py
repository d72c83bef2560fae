"""The default story is played from an installed wheel, in tests/packaging."""


def test_missing_shard_is_no_drop(warpwatch):
    done = warpwatch("demo", "--story", "missing-shard", "--once")

    assert done.returncode == 0, done.stderr
    assert "85.69% (3810/4446 lines)" in done.stdout
    assert "| Coverage | 90.58% | 90.59% | +0.01 |" in done.stdout
    assert "`coverage-gpu` did not report" in done.stdout
