"""The package's functions against the command, which the build or the wheel puts on the PATH."""

import html
import json
import os
import pickle
import re
import signal
import subprocess
import threading
from pathlib import Path

import pytest

import rankcast

ROOT = Path(__file__).parents[2]
JOB = {
    "model": "llama-3-8b",
    "cluster": {"gpu": "h100", "gpus": 8},
    "training": {"framework": "megatron", "seq_len": 4096, "global_batch": 32},
}


def command(*words):
    return subprocess.run(["rankcast", *map(str, words)], capture_output=True, text=True, check=False)


@pytest.fixture
def job_file(tmp_path):
    path = tmp_path / "job.json"
    path.write_text(json.dumps(JOB))
    return path


def test_dict_path_and_keywords_give_the_json_of_the_command(job_file):
    expected = json.loads(command("estimate", job_file, "--tp", 2, "--format", "json").stdout)
    flags = {"model": "llama-3-8b", **JOB["cluster"], **JOB["training"]}
    for result in (
        rankcast.estimate(JOB, tp=2),
        rankcast.estimate(job_file, set={"parallel.tp": 2}),
        rankcast.estimate(**JOB, parallel={"tp": 2}),
        rankcast.estimate(**flags, tp=2, pp=None),
    ):
        assert result.to_dict() == expected
    assert result.ranks[0].memory.peak_device_bytes == result["peak_device_bytes"]
    assert rankcast.estimate(result.job).step_time_s == result.step_time_s
    assert f"{result}\n" == command("estimate", job_file, "--tp", 2).stdout
    assert pickle.loads(pickle.dumps(result)) == result


def test_keywords_take_lists_switches_and_maps():
    lora = {"rank": 8, "targets": ["q", "v"]}
    result = rankcast.estimate(JOB, pp=2, layers_per_stage=[15, 17], per_rank=True, set={"lora": lora})
    assert result.job.parallel.layers_per_stage == [15, 17]
    assert result.job.training.lora.targets == ["q", "v"]
    assert len(result.ranks) == 8
    assert not rankcast.estimate(JOB, zero=0, require_fit=True).passed


def test_keyword_refines_a_section_that_is_also_a_keyword():
    result = rankcast.estimate(**JOB, gpus=16, seq_len=1024, run={"pue": 1.2}, explain=["memory", "time"])
    assert (result.gpus, result.job.training.seq_len, result.job.run.pue) == (16, 1024, 1.2)
    assert {"memory_peak", "critical_path"} <= set(result)


def test_report_writes_no_file_again(tmp_path):
    page = tmp_path / "page.html"
    result = rankcast.estimate(JOB, html=page)
    assert result.html() == page.read_text()
    page.unlink()
    assert "Step time" in result.text()
    assert not page.exists()


def test_launch_script_is_a_job(tmp_path, job_file):
    script = tmp_path / "train.sh"
    script.write_text(command("export", job_file, "--tp", 4, "--to", "megatron").stdout)
    assert rankcast.estimate(script, gpu="h100", gpus=8).job.parallel.tp == 4


def test_what_is_not_modelled_can_be_ignored(tmp_path):
    script = tmp_path / "train.sh"
    script.write_text("trl sft --model_name_or_path gpt2 --draft_model gpt2")
    with pytest.raises(rankcast.Error, match="--ignore draft_model"):
        rankcast.estimate(script, gpu="h100", gpus=1, ignore="dpo")
    result = rankcast.estimate(script, gpu="h100", gpus=1, ignore=["draft_model"])
    assert result.job.training.seq_len == 1024


@pytest.mark.parametrize(("name", "value"), [("tp", 3), ("gpu", "h10"), ("seq_lne", 8), ("zero", "two")])
def test_bad_input_has_the_message_of_the_command(job_file, name, value):
    with pytest.raises(rankcast.Error) as caught:
        rankcast.estimate(job_file, **{name: value})
    assert f"rankcast: {caught.value}\n" == command("estimate", job_file, f"--{name}", value).stderr


@pytest.mark.parametrize(
    "job", [42, {"model": object()}, {(1, 2): 3}, {"model": "\ud800"}, os.fsdecode(b"\xff.yaml")]
)
def test_what_is_no_job_raises_the_same_error(job):
    with pytest.raises(rankcast.Error):
        rankcast.estimate(job)


def test_notebook_gets_the_page_of_the_command(job_file, tmp_path):
    command("estimate", job_file, "--html", tmp_path / "page.html")
    frame = re.search(r'srcdoc="([^"]*)"', rankcast.estimate(JOB)._repr_html_())
    assert html.unescape(frame[1]) == (tmp_path / "page.html").read_text()


def test_rows_make_a_data_frame():
    pandas = pytest.importorskip("pandas")
    result = rankcast.estimate(JOB, pp=4)
    ranks = pandas.DataFrame(result.rows())
    assert ranks["memory.peak_device_bytes"].max() == result.peak_device_bytes
    assert set(pandas.DataFrame(result.rows("collectives"))["axis"]) == {"dp", "pp"}
    assert rankcast.estimate(JOB, pp=ranks["stage"].max() + 1) == result


def test_validate_scores_runs_in_dicts():
    time_s = rankcast.estimate(JOB, tp=2).step_time_s
    job = JOB | {"parallel": {"tp": 2}}
    runs = [
        {"id": f"run {n}", "suite": "mine", "job": job, "measured": {"step_time_s": time_s / 1.25}}
        for n in range(2)
    ]
    result = rankcast.validate(*runs, per_run=True)
    assert [(row["suite"], row["runs"]) for row in result.rows()] == [("mine", 2)]
    assert [row["time_error"] for row in result.rows("runs")] == pytest.approx([0.25, 0.25])


def test_compare_gives_an_estimate_for_each_variant():
    result = rankcast.compare(JOB, vary={"tp": [1, 2, 4]})
    assert [row["parallel.tp"] for row in result.rows()] == [1, 2, 4]
    assert result.results[1].step_time_s == rankcast.estimate(JOB, tp=2).step_time_s
    assert "does not divide" in rankcast.compare(JOB, vary={"tp": [2, 3]}).results[1].error
    assert len(rankcast.compare(JOB, JOB | {"model": "llama-2-7b"}).results) == 2


def test_plan_gives_layouts_that_fit_best_first():
    result = rankcast.plan(JOB, top=3, pp=1, cp=1)
    times = [plan.step_time_s for plan in result.plans]
    assert len(times) == 3
    assert times == sorted(times)
    assert rankcast.estimate(result.plans[0].job).verdict == "fits"
    assert "<html" in result.html()


def test_printing_a_plan_does_not_search_again(job_file, monkeypatch):
    flags = ["plan", job_file, "--top", 3]
    table, strict = command(*flags).stdout, json.loads(command(*flags, "--format", "json").stdout)
    calls = []
    report = rankcast._core.Report
    monkeypatch.setattr(rankcast._core, "Report", lambda *request: calls.append(request) or report(*request))
    result = rankcast.plan(job_file, top=3)
    job_file.unlink()  # so that no second search could read it
    assert str(result).partition("Considered")[0] == table.partition("Considered")[0]  # the counts differ
    assert result.to_dict()["plans"] == strict["plans"]
    assert "<html" in result.html()
    assert len(calls) == 1


def test_result_that_was_pickled_still_has_its_report():
    result = rankcast.estimate(JOB, tp=2)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_search_lets_other_threads_run_and_ends_on_ctrl_c(request):
    # A job in a shell's background starts with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])  # it needs the GIL
    request.addfinalizer(timer.cancel)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        rankcast.plan(
            model="deepseek-v3", gpu="h100", gpus=2048, seq_len=4096, global_batch=15360, exhaustive=True
        )


PAGES = [page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if "```python" in page.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_of_the_docs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert examples
    names = {}
    for example in examples:
        for module in re.findall(r"^(?:import|from) (\w+)", example, re.MULTILINE):
            pytest.importorskip(module)
        exec(example, names)
