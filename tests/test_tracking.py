"""The real W&B client, offline or against the service in `wandb_service.py`."""

import json
import logging
import os
import signal
import subprocess
import sys
import time

import pytest

from affectnet.cli import main
from affectnet.errors import UserError
from affectnet.files import read_json, write_json
from affectnet.storage import claim
from affectnet.storage.artifacts import fetch_artifact
from affectnet.storage.run_folder import RunFolder
from affectnet.training import interrupts, tracking
from affectnet.training.config import WandbConfig
from affectnet.training.mistakes import read_mistakes, save_mistakes
from affectnet.training.tracking import Tracker
from tests.support import read_jsonl, read_metrics
from tests.wandb_files import read_segments
from tests.wandb_service import Service


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path):
    """Every address that the client knows is this one. It must leave the home folder alone."""
    (home := tmp_path / "home").mkdir(mode=0o555)
    with Service() as service:
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.setenv("AFFECTNET_HOME", str(tmp_path / "affectnet"))
        monkeypatch.setenv("WANDB_BASE_URL", service.url)
        monkeypatch.setenv("WANDB_X_STATS_COREWEAVE_METADATA_BASE_URL", service.url)
        yield service
    assert not list(home.rglob("wandb"))


@pytest.fixture
def online(monkeypatch):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)


@pytest.fixture
def folder(tmp_path):
    """A run that has started, without the cost of a model."""
    folder = RunFolder(tmp_path / "run")
    write_json(folder.record, {"id": "abc123", "code": {"version": "1"}})
    folder.config.write_text("seed_everything: 7\n")
    return folder


@pytest.fixture
def said(monkeypatch):
    lines, logger = [], logging.Logger("tracking")
    monkeypatch.setattr(logger, "handle", lambda record: lines.append(record.getMessage()))
    monkeypatch.setattr(tracking, "_log", logger)
    return lines


@pytest.fixture
def command(tiny):
    return ["fit", "--config", "quickstart", "--config", str(tiny), "--wandb.mode", "auto"]


@pytest.fixture
def fit(cli, command, tmp_path):
    return lambda *more, run="run": cli(*command, "--run_dir", tmp_path / run, *more)


def train(folder, steps, config=None, meanwhile=lambda: None):
    history = folder.history
    history.open(["step", "loss"], last_step=steps[0] - 1)
    with Tracker(folder, config or WandbConfig()) as tracker:
        meanwhile()
        for step in steps:
            history.append(row := {"step": step, "loss": 1 / step})
            tracker.log(row)


def steps(history):
    return [row["_step"] for row in history]


def assert_shows(history, run):
    """Every row of history.csv, once, and then the row that holds the charts."""
    rows = RunFolder(run).history.read()
    figures = [{k.removeprefix("_"): v for k, v in row.items() if k == "_step" or k[0] != "_"} for row in history]
    assert figures[:-1] == rows
    assert history[-1]["_step"] == rows[-1]["step"] + 1


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def child_of(pid, command):
    return int(subprocess.check_output(["pgrep", "-P", str(pid), "-f", command]))


def test_an_interrupted_offline_run_is_one_history_that_syncs_once(command, fit, cli, service, tmp_path, monkeypatch):
    run, log = tmp_path / "run", Tracker.log

    def log_and_stop(tracker, row):
        log(tracker, row)
        if row["step"] == 8:
            wait_for(lambda: read_segments(run))
            os.kill(os.getpid(), signal.SIGTERM)

    with monkeypatch.context() as patch:
        patch.setattr(Tracker, "log", log_and_stop)
        patch.setenv("WANDB_RUN_GROUP", "seeds")
        assert main.run([*command, "--run_dir", str(run)]) == 128 + signal.SIGTERM
    before = {name: value for name, value in os.environ.items() if name.startswith("WANDB")}
    err = fit("--wandb.log_model", "true", "--wandb.log_errors", 3, "--wandb.tags", "[a]").err
    assert err.count("W&B") == 1 and "W&B: offline." in err
    assert before == {name: value for name, value in os.environ.items() if name.startswith("WANDB")}

    (segment,), record, metrics = read_segments(run), read_json(run / "run.json"), read_metrics(run)
    assert (segment.run.run_id, segment.run.display_name, segment.run.project) == (record["id"], "run", "affectnet")
    assert segment.config["code"] == record["code"] and segment.config["trainer"]["max_steps"] == 12
    assert_shows(segment.history, run)
    assert segment.summary["best/test/stance/macro_f1"] == metrics["stance"]["test"]["macro_f1"]
    assert (
        segment.summary["best/baselines/stance/tfidf/accuracy"] == metrics["stance"]["baselines"]["tfidf"]["accuracy"]
    )
    assert len(list(tmp_path.rglob("*.ckpt"))) == 2
    assert (run / "best.ckpt").stat().st_size not in [
        f.stat().st_size for f in tmp_path.glob("affectnet/cache/wandb/**/*")
    ]

    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    assert cli("sync", run, run).err.count(f"{service.url}/lab/affectnet/runs/{record['id']}") == 2
    (uploaded,) = service.runs.values()
    assert_shows(uploaded.history, run)
    assert (uploaded.details["groupName"], uploaded.details["tags"], uploaded.exit_code) == ("seeds", ["a"], 0)
    assert len(service.versions(f"model-{record['id']}")) == 1 and not read_segments(run)

    def table(key):
        return json.loads(service.files[uploaded.summary[key]["path"].split("/")[-1]])["data"]

    scores = metrics["stance"]["test"]
    labels = list(scores["per_class"])
    for gold, answer, count in table("confusion/stance/test_table"):
        assert scores["confusion"][labels.index(gold)][labels.index(answer)] == count
    wrong = [r for r in read_jsonl(run / "predictions/stance.validation.jsonl") if r["label"] != r["prediction"]]
    assert [row[-1] for row in table("errors/stance")] == sorted(max(r["probabilities"].values()) for r in wrong)[
        :-4:-1
    ]

    monkeypatch.delenv("WANDB_MODE")
    reference = f"wandb://lab/affectnet/model-{record['id']}:latest"
    assert fetch_artifact(reference).read_bytes() == (run / "best.ckpt").read_bytes()
    monkeypatch.setenv("WANDB_MODE", "disabled")
    assert "Using the cached" in fit("--init_from", reference, run="tuned").err
    assert not (tmp_path / "tuned/wandb").exists()


def test_an_online_run_uploads_no_text(fit, online, service, tmp_path):
    assert fit().err.count("W&B") == 1
    (uploaded,) = service.runs.values()
    assert_shows(uploaded.history, tmp_path / "run")
    assert not (tmp_path / "run/errors.json").exists()
    assert not [key for key in uploaded.summary if key.startswith("errors/")]
    assert not {"output.log", "wandb-metadata.json", "diff.patch"} & service.files.keys()


def test_any_mix_of_segments_has_no_gap_or_repeat(folder, online, service, said):
    train(folder, [1, 2, 3])
    train(folder, [3, 4, 5], WandbConfig(mode="offline"))  # step 3 was logged but not saved
    assert steps(read_segments(folder.path)[0].history) == [1, 2, 3, 4, 5]
    train(folder, [6, 7])
    assert steps(service.runs["abc123"].history) == [1, 2, 3, 4, 5, 6, 7]
    assert not read_segments(folder.path) and len(said) == 3


@pytest.mark.parametrize("fault", ["no key", "503", "silence", "refused run"])
def test_a_service_that_is_not_there_means_offline(fault, folder, online, service, said, monkeypatch):
    service.faults = {"503": {"/": 503}, "silence": {"/": None}, "refused run": {"UpsertBucket": 403}}.get(fault, {})
    if fault == "no key":
        monkeypatch.delenv("WANDB_API_KEY")
    start = time.monotonic()
    train(folder, [1, 2])
    assert time.monotonic() - start < 20
    assert len(said) == 1 and said[0].startswith("W&B: offline (")
    assert steps(read_segments(folder.path)[-1].history) == [1, 2]


def test_the_run_folder_stands_in_for_a_cache_that_cannot_be_written(folder, said, monkeypatch):
    monkeypatch.setenv("AFFECTNET_HOME", str(folder.config))
    train(folder, [1])
    assert len(said) == 1 and (folder.path / "wandb/cache").is_dir()


def test_a_killed_trainer_leaves_its_rows_and_an_ended_run(folder, online, service):
    script = f"""
import os, pathlib, sys
from affectnet.training.tracking import RunFolder, Tracker, WandbConfig
Tracker(RunFolder(pathlib.Path({str(folder.path)!r})), WandbConfig()).__enter__()
assert not {{"wandb", "torch"}} & sys.modules.keys()
os.kill(os.getpid(), 9)
"""
    history = folder.history
    history.open(["step", "loss"], 0)
    history.append({"step": 5, "loss": 1.0})
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    wait_for(lambda: "abc123" in service.runs and service.runs["abc123"].exit_code == 1)
    assert steps(service.runs["abc123"].history) == [5]


def test_a_killed_core_costs_one_line(folder, said):
    def kill_core():
        wait_for(lambda: said)
        os.kill(child_of(child_of(os.getpid(), "uploader"), "wandb-core"), signal.SIGTERM)
        time.sleep(0.3)

    train(folder, range(1, 4000), meanwhile=kill_core)  # more than a pipe holds
    assert len(said) == 2 and "W&B logging stopped" in said[1]


def test_a_hanging_finish_does_not_hold_up_a_signal(folder, online, service, said, monkeypatch):
    service.faults = {"file_stream": None}
    monkeypatch.setattr(tracking, "_SIGNAL_SECONDS", 0.5)
    with interrupts.listening(), Tracker(folder, WandbConfig()) as tracker:
        wait_for(lambda: said)
        tracker.log({"step": 1, "loss": 1.0})
        os.kill(os.getpid(), signal.SIGUSR1)
        start = time.monotonic()
    assert time.monotonic() - start < 3
    assert "did not finish in time" in said[1]


def test_sync_says_why_it_cannot(folder, cli, service, monkeypatch):
    assert "no run.json" in cli("sync", folder.path / "other", fails=True).err
    monkeypatch.setattr(claim, "_PATIENCE", 0)
    with claim.claim(folder.path):
        assert "is in use by" in cli("sync", folder.path, fails=True).err
    assert "no W&B key" in cli("sync", folder.path, fails=True).err
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    service.faults = {"/": 401}
    assert "refuses the key" in cli("sync", folder.path, fails=True).err
    service.faults = {"file_stream": 400}
    with pytest.raises(UserError, match="rejected the upload"):
        tracking.sync(folder, WandbConfig())


def test_latest_is_fresh_for_a_new_run_and_fixed_for_a_job(online, service, monkeypatch):
    latest = "wandb://lab/affectnet/base:latest"
    service.publish("base", {"best.ckpt": b"old"})
    with monkeypatch.context() as job:
        job.setenv("SLURM_JOB_ID", "1")
        assert fetch_artifact(latest).read_bytes() == b"old"
    service.publish("base", {"best.ckpt": b"new"})
    assert fetch_artifact(latest).read_bytes() == b"new"
    with pytest.raises(UserError, match=r"Cannot fetch .*not found"):
        fetch_artifact("wandb://lab/affectnet/base:v9")
    with pytest.raises(UserError, match="not of the form"):
        fetch_artifact("wandb://base")

    monkeypatch.setenv("WANDB_MODE", "offline")
    assert fetch_artifact("wandb://lab/affectnet/base:v0").read_bytes() == b"old"
    for job, content in (("1", b"old"), ("2", b"new")):
        monkeypatch.setenv("SLURM_JOB_ID", job)
        assert fetch_artifact(latest).read_bytes() == content


def test_errors_with_several_labels_rank_by_their_worst_decision(folder):
    rows = [
        {"id": "extra", "label": ["a"], "prediction": ["a", "b"], "probabilities": {"a": 0.99, "b": 0.6}},
        {"id": "right", "label": ["a"], "prediction": ["a"], "probabilities": {"a": 0.99, "b": 0.1}},
        {"id": "missed", "label": ["a", "b"], "prediction": ["a"], "probabilities": {"a": 0.7, "b": 0.25}},
    ]
    folder.write_predictions("emotion", "validation", rows)
    save_mistakes(folder, {"emotion": ["one", "two", "three"], "unvalidated": []}, 5)
    found = [(row["text"], row["confidence"]) for row in read_mistakes(folder)["emotion"]]
    assert found == [("three", 0.75), ("one", 0.6)]
