import json
import signal
from collections import defaultdict
from dataclasses import replace

import pytest
import yaml

from affectnet.cli import main
from affectnet.data.datamodule import MultiTaskDataModule
from affectnet.experiments.ablation import Ablation
from affectnet.experiments.comparison import compare
from affectnet.experiments.config import load_config
from affectnet.experiments.setup import Setup
from affectnet.experiments.stages import stage_configs
from affectnet.storage.checkpoint import Checkpoint
from tests.support import claims, read_history, read_metrics, write_csv

ARMS = ["full", "without-moods", "without-emolex", "without-emotion_to_credibility"]


@pytest.fixture
def recipe(tiny, tmp_path):
    """The other task is the larger, and its test rows repeat ten of the target's training rows."""
    target = [
        row | {"split": "train" if n < 30 else "validation" if n < 40 else "test"} for n, row in enumerate(claims(60))
    ]
    other = [row | {"split": "train" if n < 110 else "validation"} for n, row in enumerate(claims(120, seed=1))]
    other += [row | {"split": "test"} for row in target[:10]]
    tables = {"claims": target, "moods": other}
    data = {
        "corpora": {name: {"path": str(write_csv(tmp_path / f"{name}.csv", rows))} for name, rows in tables.items()},
        "tasks": {"moods": {"head": "emotion"}, "claims": {"signals": ["emolex"]}},
    }
    trainer = {"max_steps": 17, "val_check_interval": 6, "patience": 1}
    path = tmp_path / "recipe.yaml"
    path.write_text(yaml.safe_dump({"extends": str(tiny), "data": data, "trainer": trainer}, sort_keys=False))
    return path


@pytest.fixture
def arguments(recipe, tmp_path):
    return ["--config", recipe, "--target", "claims", "--run_dir", tmp_path / "arms"]


@pytest.fixture
def ablate(cli, arguments):
    return lambda *more, **options: cli("ablate", *arguments, *more, **options)


def test_every_arm_trains_the_target_alike_even_across_an_interruption(cli, ablate, arguments, tmp_path, monkeypatch):
    batches, make = defaultdict(dict), MultiTaskDataModule.training_batch

    def watch(data, step, *pieces):
        batch = make(data, step, *pieces)
        arm = ARMS[len(list(tmp_path.glob("arms/*/seed-0/metrics.json")))]  # they run in this order
        if batch.task == "claims":
            if arm == "without-moods" and len(batches[arm]) == 1 and step not in batches[arm]:
                signal.raise_signal(signal.SIGTERM)
            batches[arm][step] = [data.tasks["claims"].ids("train")[example] for example in batch.examples]
        return batch

    monkeypatch.setattr(MultiTaskDataModule, "training_batch", watch)
    assert main.run(["ablate", *map(str, arguments), "--seeds", "1"]) == 128 + signal.SIGTERM
    runs = {arm: tmp_path / "arms" / arm / "seed-0" for arm in ARMS}
    assert [(run / "metrics.json").exists() for run in runs.values()] == [True, False, False, False]
    outcome = ablate("--seeds", 1, "--format", "json")
    assert "Resuming at step" in outcome.err and "Run 1 of 4" not in outcome.err

    seen = list(batches["full"].values())
    assert f"{len(seen)} updates of 'claims'" in outcome.err
    assert {row for batch in seen for row in batch} == {f"s0-{number}" for number in range(10, 30)}
    for arm, run in runs.items():
        assert list(batches[arm].values()) == seen
        validations = [row for row in read_history(run) if row["validation/score"]]
        updates = [sum(step < int(row["step"]) for step in batches[arm]) for row in validations]
        assert updates == [len(seen) // 3 * epoch for epoch in (1, 2, 3)]
        scores = [float(row["validation/claims/macro_f1"]) for row in validations]
        assert [float(row["validation/score"]) for row in validations] == pytest.approx(scores)
        assert Checkpoint.load(run).global_step == int(validations[scores.index(max(scores))]["step"])

    heads = [Checkpoint.load(run).heads for run in runs.values()]
    parts = [("moods" in own, bool(own["claims"].task.features), bool(own["claims"].links)) for own in heads]
    assert parts == [(True, True, True), (False, True, False), (True, False, True), (True, True, False)]
    result = json.loads(outcome.out)
    assert [(own["task"], own["system"]) for own in result["contrasts"]] == [("claims", arm) for arm in ARMS[1:]]
    assert result["tasks"]["claims"]["systems"]["full"]["macro_f1"]["seeds"] == pytest.approx(
        [read_metrics(runs["full"])["claims"]["test"]["macro_f1"]]
    )
    again = json.loads(cli("compare", tmp_path / "arms", "--format", "json").out)
    assert again["tasks"] == result["tasks"]
    assert list(compare([runs["full"], runs["without-emolex"]]).tasks) == ["claims"]
    assert "holds a different run" in ablate("--seeds", 1, "--model.dropout", 0.5, fails=True).err


def test_the_whole_recipe_s_arm_trains_on_the_recipe_s_own_batches(tiny, tmp_path):
    config = load_config("quickstart", tiny, {"run_dir": tmp_path, "trainer.max_steps": -1})
    arms = Ablation.plan(config, "credibility").arms
    assert [name.removeprefix("without-") for name in arms] == [
        *("full", "emotion", "stance"),
        *("emotion_to_credibility", "stance_to_credibility", "emotion_to_stance", "other_tasks"),
    ]
    ours, theirs = (Setup.of(own).data.plan for own in (arms["full"][0], config))
    assert arms["full"][0].trainer == replace(config.trainer, patience=None)
    for step in range(2 * theirs.steps_per_epoch):
        assert ours.step(step)[0] == theirs.step(step)[0] and (ours.step(step)[1] == theirs.step(step)[1]).all()


def test_a_stage_is_the_recipe_s_own_in_every_arm(recipe, tmp_path):
    changes = {
        "run_dir": tmp_path / "arms",
        "stages": {"first": {"data.tasks.claims": {}}},
        "data.signals.guess": {"kind": "model", "path": "stage://first"},
        "data.tasks.claims.signals": ["guess"],
    }
    config = load_config(recipe, changes)
    arms = Ablation.plan(config, "claims", ["moods+emotion_to_credibility", "guess"], seeds=1).arms
    (expected,), (found,) = stage_configs(config), stage_configs(arms["without-emotion_to_credibility+moods"][0])
    assert (found.trainer, found.model, found.data) == (expected.trainer, expected.model, expected.data)
    assert not stage_configs(arms["without-guess"][0])


def test_dry_runs_and_mistakes_write_nothing(ablate, tmp_path):
    assert ", ".join(ARMS) in ablate("--dry_run").out
    assert "#SBATCH --array=0,1,2,3\n" in ablate("--without", "moods", "--seeds", 2, "--slurm", "--dry_run").out
    assert "parts: moods, emolex" in ablate("--without", "claims", fails=True).err
    assert "--target: moods, claims" in ablate("--target", "other", fails=True).err
    assert "go with --slurm" in ablate("--partition", "gpu", fails=True).err
    assert "--seeds" in ablate("--seeds", 0, fails=True).err
    assert not (tmp_path / "arms").exists()


def test_an_arm_reads_an_inherited_signal_as_the_parent_did(cli, recipe, arguments, tmp_path):
    cli("fit", "--config", recipe, "--data.signals.emolex.posts", "dual", "--run_dir", tmp_path / "parent")
    inherits = ("--init_from", tmp_path / "parent", "--data.tasks.claims.signals", "null")
    cli("ablate", *arguments, *inherits, "--without", "emolex", "--seeds", 1)

    full, without = (Checkpoint.load(tmp_path / "arms" / arm / "seed-0" / "best.ckpt") for arm in ARMS[::2])
    assert full.tasks["claims"].features.pools == {"emolex": "dual"}
    assert without.tasks["claims"].features is None
