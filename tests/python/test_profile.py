"""The profiler, on the CPU."""

import csv
import json
import subprocess
import sys

import pytest

import rankcast

pytest.importorskip("torch")

from rankcast import profile

MODEL = {
    "base": "llama-3-8b",
    "layers": 2,
    "hidden": 64,
    "heads": 4,
    "kv_heads": 2,
    "head_dim": 16,
    "ffn_hidden": 96,
    "vocab": 256,
}
JOB = {
    "model": MODEL,
    "cluster": {"gpu": "h100", "gpus": 1},
    "training": {"framework": "fsdp", "seq_len": 48},
    "parallel": {"zero": 0},
}


@pytest.fixture
def job_file(tmp_path):
    path = tmp_path / "job.json"
    path.write_text(json.dumps(JOB))
    return path


def test_estimate_takes_every_kernel_time_from_the_file(job_file, tmp_path):
    times = tmp_path / "times.csv"
    (tmp_path / "job.yaml").write_text(job_file.read_text())
    documented = "python -m rankcast.profile job.yaml -o times.csv"
    words = [sys.executable, *documented.split()[1:], "--device", "cpu", "--samples", "3"]
    subprocess.run(words, cwd=tmp_path, check=True)
    rows = list(csv.DictReader(times.read_text().splitlines()))
    assert {row["kind"] for row in rows} == {"gemm", "attention", "streaming"}

    result = rankcast.estimate(job_file, profile=times, ops=True)
    assert result.measured_share == pytest.approx(1)
    (attention,) = (row for row in rows if row["pass"] == "fwd")
    (op,) = (op for op in result.ops if op.op == "attention" and op["pass"] == "forward")
    gap_between_kernels = op.time_s - float(attention["time_us"]) * 1e-6
    assert 0 <= gap_between_kernels < 3e-6


@pytest.mark.parametrize(
    "words", [["--device", "abacus"], ["--samples", "0"], ["--set", "tp=3"], ["-o", "job.json"], ["-o", "."]]
)
def test_bad_input_is_a_message_and_writes_nothing(job_file, words, monkeypatch, capsys):
    monkeypatch.chdir(job_file.parent)
    assert profile.main(["job.json", "--device", "cpu", *words]) == 2
    assert capsys.readouterr().err.startswith("rankcast: ")
    assert list(job_file.parent.iterdir()) == [job_file]
    assert json.loads(job_file.read_text()) == JOB
