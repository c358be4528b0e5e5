"""Files that are no use, and the files of each released format, which every later release must open.

`released/<format>/` and the finished run `released/finished/<format>/` were written in that format, and are never
written again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from affectnet.errors import UserError
from affectnet.files import digest_files
from affectnet.models.classical import Classifier
from affectnet.storage.checkpoint import FORMAT_VERSION, Checkpoint, find_checkpoints
from tests.support import read_history, read_jsonl, read_metrics

RELEASED = [Path(__file__).parent / "released" / str(number) for number in range(1, FORMAT_VERSION + 1)]


class Code:
    def __reduce__(self):
        return pytest.fail, ("opening a checkpoint ran its code",)


@pytest.fixture
def refusal(cli, trained, tmp_path):
    """What `test` says of a checkpoint once `spoil` has been at it."""

    def call(spoil):
        file = Path(shutil.copy(trained / "best.ckpt", tmp_path))
        spoil(file)
        return cli("test", file, fails=True).err

    return call


@pytest.mark.parametrize("kept", [0, 2, 1000, -30])
def test_a_truncated_checkpoint_says_so(refusal, kept):
    assert "truncated" in refusal(lambda file: file.write_bytes(file.read_bytes()[:kept]))


@pytest.mark.parametrize("content", [{"state_dict": {"weight": torch.ones(2)}}, torch.ones(2), {"affectnet": Code()}])
def test_another_programs_checkpoint_says_so(refusal, content):
    assert "not an affectnet checkpoint" in refusal(lambda file: torch.save(content, file))


def test_a_file_of_another_kind_says_so(refusal):
    assert "not an affectnet checkpoint" in refusal(lambda file: file.write_text("text,label\n"))


def test_a_path_that_the_system_refuses_says_so(tmp_path):
    (tmp_path / "best.ckpt").mkdir()  # permissions would not stop root
    with pytest.raises(UserError, match="Cannot read"):
        Checkpoint.load(tmp_path)
    for find in (Checkpoint.load, find_checkpoints):
        with pytest.raises(UserError, match=r"x{300}"):
            find(tmp_path / ("x" * 300))


def test_a_newer_format_says_so(refusal):
    newer = {"affectnet": {"format_version": 99, "version": "9.0"}}

    assert "newer checkpoint format 99" in refusal(lambda file: torch.save(newer, file))


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["run", "lstm.ckpt", "forest.ckpt"])
def test_a_released_checkpoint_predicts_what_it_did(cli, tmp_path, folder, name):
    cli("predict", folder / name, folder / "posts.csv", "--output", tmp_path / "now.jsonl", "--precision", 32)

    expected = json.loads((folder / "expected.json").read_text())[name]
    for row, before in zip(read_jsonl(tmp_path / "now.jsonl"), expected, strict=False):
        assert row["predictions"].keys() == before.keys()
        for task, result in row["predictions"].items():
            assert result["probabilities"] == pytest.approx(before[task], abs=1e-4)


@pytest.mark.parametrize("kind", ["svm", "linear_svm", "logistic", "majority", "random"])
def test_a_classifier_of_an_earlier_scikit_learn_predicts_what_it_did(kind):
    folder = RELEASED[0].with_name("classifiers")
    stored = json.loads((folder / "expected.json").read_text())
    classifier = Classifier.from_bytes((folder / f"{kind}.skops").read_bytes())
    found = classifier.predict(stored["texts"], np.float32(stored["features"]))
    assert found == pytest.approx(np.array(stored["probabilities"][kind]), abs=1e-5)


def fit_again(cli, folder, run):
    places = ("--encoder", folder / "encoder", "--data.signals.words.path", folder / "words.csv")
    return cli("fit", "-c", run / "config.yaml", "--run_dir", run, "--train_file", folder / "posts.csv", *places)


def format_of(file):
    return torch.load(file, weights_only=True)["affectnet"]["format_version"]


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_released_run_continues_and_knows_its_training_rows(cli, tmp_path, folder):
    run = Path(shutil.copytree(folder / "run", tmp_path / "run"))
    before = read_history(run)
    assert format_of(run / "best.ckpt") == int(folder.name)

    assert "Resuming at step 4 of 8" in fit_again(cli, folder, run).err

    assert read_history(run)[: len(before)] == before
    assert format_of(run / "best.ckpt") == FORMAT_VERSION and "ece" in read_metrics(run)["table"]["test"]
    assert "macro-F1 by seed" in cli("compare", run).out
    assert "trained on" in cli("test", folder / "run", "--test_file", folder / "posts.csv").out


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_finished_released_run_opens_in_every_command_and_is_left_as_it_is(cli, tmp_path, folder):
    run = Path(shutil.copytree(folder.parent / "finished" / folder.name, tmp_path / "run"))
    before, table = digest_files(run), folder / "posts.csv"

    assert "already finished" in fit_again(cli, folder, run).err
    places = ("--data.corpora.table.path", table, "--trainer.precision", 32)
    cli("test", run, *places, "--output", tmp_path / "again")
    cli("predict", run, table, "-o", tmp_path / "all.jsonl", "--precision", 32)
    cli("compare", run, tmp_path / "again")
    cli("report", run, "--data_root", folder, "--points", 0, "-o", tmp_path / "report.html")
    cli("explain", run, "secret report")
    cli("export", run, "--format", "bundle", "-o", tmp_path / "exported")
    tuning = ("--trainer.max_steps", 1, "--wandb.mode", "disabled", "--task", "table")
    cli("fit", "--init_from", run, "--train_file", table, "--run_dir", tmp_path / "tuned", *tuning)

    assert digest_files(run) == before
    predicted = {row["id"]: row["predictions"]["emotion"] for row in read_jsonl(tmp_path / "all.jsonl")}
    then, now = (read_jsonl(own / "predictions" / "emotion.test.jsonl") for own in (run, tmp_path / "again"))
    for row, tested in zip(then, now, strict=True):
        for answer in (tested, predicted[row["id"]]):
            assert answer["prediction"] == row["prediction"]
            assert answer["probabilities"] == pytest.approx(row["probabilities"], abs=1e-4)


def test_format_1_reads_as_uncalibrated_and_is_saved_in_the_newest_format(tmp_path):
    old = Checkpoint.load(RELEASED[0] / "run")

    old.save(tmp_path / "new.ckpt")

    assert all(task.temperature == 1 and task.thresholds is None for task in old.tasks.values())
    assert format_of(tmp_path / "new.ckpt") == FORMAT_VERSION
    assert Checkpoint.load(tmp_path / "new.ckpt").tasks["emotion"].labels == old.tasks["emotion"].labels
