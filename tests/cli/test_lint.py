import json


def test_findings_in_a_folder_exit_with_1(warpwatch, tmp_path):
    (tmp_path / "pad.cu").write_text("auto stream = at::cuda::getDefaultCUDAStream();\n")

    done = warpwatch("lint", tmp_path, "--format", "json")

    assert done.returncode == 1
    assert [(each["rule"], each["line"]) for each in json.loads(done.stdout)] == [
        ("default-stream", 1)
    ]
