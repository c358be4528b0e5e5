import json
import os
import pty
import subprocess

import pytest
import torch
import yaml

from tests.encoders import write_encoder
from tests.support import COMMAND, assert_same_run, claims, launch, read_history, read_jsonl, read_metrics, write_csv

LONG_ENOUGH = ("--trainer.max_steps", 80, "--trainer.val_check_interval", 80, "--model.pooling", "mean")


@pytest.fixture
def table(tmp_path):
    return write_csv(tmp_path / "mine.csv", claims())


@pytest.fixture
def fit(cli, tiny, table, tmp_path):
    def call(*more, **options):
        return cli("fit", "--config", tiny, "--train_file", table, "--run_dir", tmp_path / "run", *more, **options)

    return call


def test_a_table_is_learnt_and_the_run_folder_is_complete(fit, tmp_path):
    outcome = fit(*LONG_ENOUGH)
    run = tmp_path / "run"

    scores = read_metrics(run)["table"]
    assert [scores[split]["n"] for split in ("train", "validation", "test")] == [64, 8, 18]
    assert scores["test"]["macro_f1"] > 0.85
    assert scores["baselines"]["majority"]["accuracy"] == 0.5
    assert scores["baselines"]["tfidf"]["accuracy"] > 0.85
    assert "TF-IDF" in outcome.out
    assert [int(row["step"]) for row in read_history(run)] == list(range(4, 81, 4))
    gold = {row["id"]: row["label"] for row in claims()}
    for row in read_jsonl(run / "predictions" / "table.test.jsonl"):
        assert row["label"] == gold[row["id"]]
        assert row["prediction"] == max(row["probabilities"], key=row["probabilities"].get)
    assert torch.load(run / "best.ckpt", weights_only=True)["affectnet"]["resume"] is None
    assert torch.load(run / "last.ckpt", weights_only=True)["affectnet"]["resume"]["optimizer"]


def test_the_saved_config_repeats_the_run_and_the_seed_changes_only_training(fit, cli, tmp_path):
    fit()
    run, again, other = tmp_path / "run", tmp_path / "again", tmp_path / "other"
    cli("fit", "--config", run / "config.yaml", "--run_dir", again)
    cli("fit", "--config", run / "config.yaml", "--run_dir", other, "--seed_everything", 1)

    assert_same_run(run, again)
    ours, theirs = (read_jsonl(folder / "predictions" / "table.test.jsonl") for folder in (run, other))
    assert [row["id"] for row in ours] == [row["id"] for row in theirs]
    assert ours != theirs


def test_a_finished_run_is_left_alone_even_if_its_data_has_moved(fit, table, tmp_path):
    fit()
    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "run").rglob("*")}

    outcome = fit("--train_file", table.rename(tmp_path / "moved.csv"), "--trainer.log_every_n_steps", 2)

    assert "already finished" in outcome.err
    assert before == {path: path.stat().st_mtime_ns for path in (tmp_path / "run").rglob("*")}


def test_a_different_run_aimed_at_a_used_folder_is_refused(fit, table):
    fit()
    assert "model.learning_rate was 0.002 and is now 0.1" in fit("--model.learning_rate", 0.1, fails=True).err

    rows = claims()
    rows[0]["label"] = "true"
    write_csv(table, rows)
    assert "the data of corpus 'table' has changed" in fit(fails=True).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model.learning_rat", "1"], "Did you mean model.learning_rate?"),
        (["--data.tasks.table.wieght", "1"], "data.tasks.table.weight"),
        (["--epoch", "1"], "--epoch"),
        (["--epochs", "many"], "trainer.max_epochs cannot be 'many'"),
        (["--batch_size", "0"], "data.batch_size"),
        (["--encoder", "nobody/no-such-model"], "Cannot load the encoder 'nobody/no-such-model'"),
        (["--config", "multitsk"], "Recipes: arabic"),
        (["--train_file", "absent.csv"], "absent.csv"),
        (["--label_column", "verdict"], "verdict"),
        (["--data.tasks.table.labels", "[true, unsure]"], "unknown label 'false'"),
        (["--data.corpora.table.split.validation", "0"], "empty validation split"),
        (["--data.corpora.table.content", "speaker"], "only LIAR has"),
        (["--data.max_length", "9999"], "at most 512"),
        (["--trainer.num_nodes", "2"], "only one task was started"),
        (["--trainer.patience=-1"], "trainer.patience must be above 0, or null"),
        (["--trainer.average_last=50"], "trainer.average_last must be between 0 and 1"),
        (["--trainer.gradient_clip_val=-1"], "trainer.gradient_clip_val must not be negative"),
        (["--model.architecture", "lstm", "--model.units", "0"], "model.units must be above 0"),
        (["--model.head.units=-1"], "model.head.units must not be negative"),
        (["--model.classical", "{kind: svm, words: true, c: 0}"], "model.classical.c must be above 0"),
    ],
)
def test_a_mistake_is_named_before_training_starts(fit, tmp_path, arguments, cause):
    assert cause in fit(*arguments, fails=True).err
    assert not (tmp_path / "run").exists()


def test_a_missing_corpus_is_named(cli, tiny, tmp_path):
    outcome = cli("fit", "--config", "liar", "--config", tiny, "--data_root", tmp_path, fails=True)

    assert f"{tmp_path / 'liar'}" in outcome.err
    assert "--data_root" in outcome.err


def test_training_rows_that_are_all_held_out_too_are_not_trained_on(fit, table):
    outcome = fit("--validation_file", table, "--test_file", table, fails=True)

    assert "all 90 of them repeat validation or test rows" in outcome.err


def test_a_label_that_only_the_test_file_has_is_refused(fit, tmp_path):
    rows = claims(20, seed=1)
    rows[3]["label"] = "ture"

    assert "'ture'" in fit("--test_file", write_csv(tmp_path / "test.csv", rows), fails=True).err


def test_a_corpus_in_an_unknown_script_is_refused_but_stray_rows_are_not(cli, fit, tiny, table, tmp_path):
    latin = write_encoder(tmp_path / "latin")
    arabic = ["fit", "--config", "arabic", "--config", tiny, "--encoder", latin, "--run_dir", tmp_path / "arabic"]
    assert "does not know the language" in cli(*arabic, fails=True).err
    cli(*arabic, "--data.allow_uncovered", "true")

    write_csv(table, [*claims(), {"id": "x", "text": "هذا خبر غير صحيح", "label": "false"}])
    fit("--encoder", latin)


def test_a_loss_that_turns_nan_stops_the_run_and_is_never_saved(fit, tmp_path):
    outcome = fit("--model.learning_rate", "1e30", "--checkpoint.every_steps", 1, fails=True)

    assert "task 'table' became NaN or infinite at step 2" in outcome.err
    assert torch.load(tmp_path / "run" / "last.ckpt", weights_only=True)["global_step"] == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["--trainer.precision", "bf16-mixed"],
        ["--model.loss_weighting", "uncertainty"],
        ["--model.layer_decay", "0.8", "--model.gradient_checkpointing", "true"],
    ],
)
def test_other_ways_to_train_learn_with_float32_weights(fit, tmp_path, arguments):
    fit(*LONG_ENOUGH, *arguments)

    assert read_metrics(tmp_path / "run")["table"]["test"]["macro_f1"] > 0.85
    weights = torch.load(tmp_path / "run" / "best.ckpt", weights_only=True)["state_dict"]
    assert {tensor.dtype for tensor in weights.values()} == {torch.float32}
    assert all(tensor != 0 for name, tensor in weights.items() if name.startswith("log_variances"))


def test_configs_merge_deeply_and_labels_stay_text(cli, home, tmp_path):
    overlay = tmp_path / "overlay.yaml"
    overlay.write_text(
        "data:\n  tasks:\n    liar: {weight: 2, label_map: {true: no, 1.0: null}}\n    fakenewsnet: null\n"
    )

    printed = cli("fit", "-c", "multitask", "-c", overlay, "--model.learning_rate=1e-3", "--print_config").out

    config = yaml.safe_load(printed)
    liar = config["data"]["tasks"]["liar"]
    assert (liar["weight"], liar["target"], liar["label_map"]) == (2, "rating", {"true": "no", "1.0": None})
    assert "goemotions" in config["data"]["tasks"]
    assert "fakenewsnet" not in config["data"]["tasks"]
    assert config["model"]["learning_rate"] == 1e-3
    assert config["run_dir"] == str(home / "checkpoints" / "multitask")


def test_configs_that_extend_each_other_across_folders_are_refused(cli, tmp_path):
    for ours, theirs in ("ab", "ba"):
        (tmp_path / ours).mkdir()
        (tmp_path / ours / "run.yaml").write_text(f"extends: ../{theirs}/run.yaml")

    assert "extends itself" in cli("fit", "-c", tmp_path / "a" / "run.yaml", fails=True).err


@pytest.mark.parametrize("split", ["{folds: 1}", "{folds: 3, fold: 3}", "{folds: 3, fold: -1}"])
def test_a_fold_that_cannot_be_cut_is_refused(cli, split):
    outcome = cli("fit", "-c", "quickstart", "--data.corpora.sample.split", split, "--print_config", fails=True)

    assert "sample.split.folds must be at least 2" in outcome.err


def test_test_repeats_the_scores_of_fit(cli, trained, tmp_path):
    cli("test", trained, "--output", tmp_path, "--trainer.precision", 32)

    for task, scores in read_metrics(trained).items():
        assert read_metrics(tmp_path)[task]["test"] == scores["test"] | {"seen_in_training": 0}


def test_data_check_counts_labels_and_leaks(cli, data_root, tmp_path):
    assert "rating (credibility)" in cli("data", "check", data_root / "liar").out

    rows = [row | {"split": "train"} for row in claims(30)]
    rows += [rows[0] | {"id": "a", "split": "test", "label": "true"}, *({**r, "split": "dev"} for r in claims(4, 1))]
    printed = cli("data", "check", write_csv(tmp_path / "rows.csv", rows)).out
    assert ["examples", "30", "4", "1", "35"] in [line.split() for line in printed.splitlines()]
    assert "1 training examples repeat held-out rows" in printed
    assert "1 texts occur with different labels" in printed


def test_a_log_gets_plain_lines_and_a_terminal_a_bar(tiny, table, tmp_path):
    arguments = ["fit", "--config", str(tiny), "--train_file", str(table), "--run_dir"]
    logged = launch(*arguments, tmp_path / "logged").stderr
    assert "step 4/12" in logged
    assert "\x1b" not in logged
    assert "Warning" not in logged

    terminal, line = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen([*COMMAND, *arguments, tmp_path / "shown"], stdout=line, stderr=line, env=environment)
    os.close(line)
    shown = b""
    with pytest.raises(OSError, match="Input/output"):  # how a terminal says that its program has gone
        while True:
            shown += os.read(terminal, 4096)
    assert process.wait() == 0
    assert "━" in shown.decode()
    assert json.loads((tmp_path / "shown" / "metrics.json").read_text()) == read_metrics(tmp_path / "logged")
