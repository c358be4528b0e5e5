"""Files that are no use, and the files of each released format, which every later release must open.

`released/<format>/` was written by the release that brought that format, and is never written again.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch

from tests.support import read_history, read_jsonl

RELEASED = sorted((Path(__file__).parent / "released").iterdir())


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


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_released_run_continues_and_knows_its_training_rows(cli, tmp_path, folder):
    run = Path(shutil.copytree(folder / "run", tmp_path / "run"))
    places = ("--encoder", folder / "encoder", "--data.signals.words.path", folder / "words.csv")
    before = read_history(run)

    outcome = cli("fit", "-c", run / "config.yaml", "--run_dir", run, "--train_file", folder / "posts.csv", *places)

    assert "Resuming at step 4 of 8" in outcome.err
    assert read_history(run)[: len(before)] == before
    assert "trained on" in cli("test", folder / "run", "--test_file", folder / "posts.csv").out
