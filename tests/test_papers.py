"""The parts that the papers' recipes are made of, through the commands."""

import csv
import random
import shutil
from functools import partial

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from affectnet import Predictor, Thread
from affectnet.corpora.catalog import SAMPLE
from affectnet.corpora.records import Post
from affectnet.inference.signals import ModelSignal
from affectnet.models.transformer import TransformerEncoder
from affectnet.signals.config import SignalConfig
from affectnet.training.config import TrainerConfig
from affectnet.training.launch import signal_hardware
from tests.support import FILLER, TOPICS, claims, launch, read_jsonl, read_metrics, write_csv

FOREST = ("--model.classical.kind", "forest")


@pytest.fixture
def fit(cli, tiny, tmp_path):
    def call(*more, rows=None, name="run", **options):
        table = write_csv(tmp_path / "rows.csv", rows or claims())
        return cli("fit", "--config", tiny, "--train_file", table, "--run_dir", tmp_path / name, *more, **options)

    return call


def assert_predict_repeats_fit(cli, run, table, task="table"):
    cli("predict", run, table, "--output", run / "scored.jsonl", "--precision", 32)
    scored = {row["id"]: row["predictions"][task] for row in read_jsonl(run / "scored.jsonl")}
    for row in read_jsonl(run / "predictions" / f"{task}.test.jsonl"):
        assert scored[row["id"]]["probabilities"] == pytest.approx(row["probabilities"], abs=2e-5)


@pytest.mark.parametrize(
    "model",
    [
        ("--trainer.max_steps", 60, "--model.head_rate_factor", 10),
        ("--trainer.max_steps", 60, "--model.architecture", "lstm", "--model.head.signal_units", 8),
        ("--model.classical.kind", "svm"),
        ("--model.classical.kind", "logistic"),
        FOREST,
    ],
)
def test_a_lexicon_on_a_translation_is_learnt_and_travels_in_the_checkpoint(fit, cli, tmp_path, model):
    noise = random.Random(0)
    rows = [row | {"english": row["text"], "text": " ".join(noise.sample(FILLER, 6))} for row in claims()]
    lexicon = write_csv(tmp_path / "lexicon.csv", [{"word": word, "emotion": "fear"} for word in TOPICS["false"]])
    signal = f"{{kind: word_table, path: {lexicon}, text_column: english}}"

    fit("--data.signals.mine", signal, "--data.tasks.table.signals", "mine", *model, rows=rows)
    lexicon.unlink()

    scores = read_metrics(tmp_path / "run")["table"]["test"]
    assert scores["accuracy"] > 0.85
    assert_predict_repeats_fit(cli, tmp_path / "run", tmp_path / "rows.csv")
    cli("test", tmp_path / "run", "--output", tmp_path / "again", "--trainer.precision", 32)
    assert read_metrics(tmp_path / "again")["table"]["test"]["confusion"] == scores["confusion"]
    plain = write_csv(tmp_path / "plain.csv", claims(3))
    assert "english" in cli("predict", tmp_path / "run", plain, fails=True).err


def test_linked_heads_each_get_their_own_signals_in_training_and_prediction(cli, tiny, tmp_path):
    signals = {"emotion": "emolex", "stance": "[structure, conversation]", "credibility": "[emolex, content]"}
    flags = [word for task, names in signals.items() for word in (f"--data.tasks.{task}.signals", names)]
    run = tmp_path / "run"

    cli("fit", "-c", "quickstart", "-c", tiny, "--run_dir", run, "--data.signals.emolex.posts", "dual", *flags)

    assert_predict_repeats_fit(cli, run, SAMPLE, "stance")
    with SAMPLE.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    (expected, *_) = read_jsonl(run / "predictions" / "credibility.test.jsonl")
    posts = [Post(row["id"], row["text"], row["parent"] or None) for row in rows if row["thread"] == expected["id"]]
    alone = Predictor.load(run, tasks=["credibility"], precision="32").predict_threads([posts])[0][0]
    assert alone["credibility"]["probabilities"] == pytest.approx(expected["probabilities"], abs=2e-5)


def test_a_table_that_replaces_a_recipes_corpus_keeps_its_signals_and_its_given_splits(cli, tiny, tmp_path):
    sizes = {"train": 40, "validation": 10, "test": 14}
    files = [
        word
        for seed, (split, size) in enumerate(sizes.items())
        for word in (f"--{split}_file", write_csv(tmp_path / f"{split}.csv", claims(size, seed)))
    ]

    cli("fit", "-c", "papers/emocred-lexi", "-c", tiny, "--run_dir", tmp_path / "run", *files)

    assert {split: read_metrics(tmp_path / "run")["table"][split]["n"] for split in sizes} == sizes
    assert list(Predictor.load(tmp_path / "run").tasks["table"].features.pools) == ["emolex", "emosenticnet"]


def test_fine_tuning_keeps_a_heads_signals(fit, tmp_path):
    fit("--data.tasks.table.signals", "structure", name="parent")
    fit("--init_from", tmp_path / "parent", "--task", "table", "--model.learning_rate", 0)

    ours, theirs = (Predictor.load(tmp_path / name).predict(["a hoax?? #no"]) for name in ("run", "parent"))
    assert ours == theirs
    assert Predictor.load(tmp_path / "run").tasks["table"].features.pools == {"structure": "sources"}


@pytest.mark.parametrize("posts", ["sources", "replies", "both", "dual"])
def test_fine_tuning_keeps_the_posts_that_its_signals_read(posts, quickstart, cli):
    reads = ("--data.tasks.credibility.signals", "structure", "--data.signals.structure.posts", posts)
    parent = quickstart("parent", *reads)
    run = quickstart("run", "--init_from", parent, "--model.learning_rate", 0)

    thread = [Post("1", "a hoax?? #no"), Post("2", "is it so?", parent="1")]
    ours, theirs = (Predictor.load(folder) for folder in (run, parent))
    assert ours.tasks["credibility"].features.pools == {"structure": posts}
    assert ours.predict_threads([thread]) == theirs.predict_threads([thread])
    cli("fit", "--config", run / "config.yaml")  # which is still the same run


def test_a_config_that_lists_a_parents_signal_reads_it_as_it_says(quickstart):
    """The saved config of a run that 0.2.0 began is of this kind."""
    listed = ("--data.tasks.credibility.signals", "structure")
    parent = quickstart("parent", *listed, "--data.signals.structure.posts", "dual")
    run = quickstart("run", "--init_from", parent, *listed)

    assert Predictor.load(run).tasks["credibility"].features.pools == {"structure": "sources"}


def test_posts_for_a_signal_that_the_task_does_not_read_are_refused(fit):
    flags = ("--data.tasks.table.signals", "structure", "--data.tasks.table.signal_posts.structur", "dual")
    assert "'structur'" in fit(*flags, fails=True).err


def test_an_absent_lexicon_stops_the_run_before_any_stage_and_an_edited_one_is_another_run(fit, tmp_path, data_root):
    signals = ("--data.tasks.table.signals", "anew", *FOREST, "--data_root", tmp_path)
    assert "anew" in fit(*signals, fails=True).err
    assert not (tmp_path / "run").exists()

    shutil.copytree(data_root / "lexicons" / "anew", tmp_path / "lexicons" / "anew")
    fit(*signals)
    (file,) = (tmp_path / "lexicons" / "anew").iterdir()
    file.write_bytes(file.read_bytes().replace(b"hoax", b"hoak"))
    assert "signal 'anew' has changed" in fit(*signals, fails=True).err


def test_a_file_of_word_vectors_is_needed_only_for_training(fit, cli, tmp_path):
    vectors = tmp_path / "glove.txt"
    words = {word: label == "true" for label, own in TOPICS.items() for word in own} | dict.fromkeys(FILLER, 0.5)
    vectors.write_text("".join(f"{word} {float(value)} {1 - value}\n" for word, value in words.items()))
    assert "--model.architecture" in fit("--encoder", vectors, fails=True).err

    fit("--encoder", vectors, "--model.architecture", "cnn", "--model.train_vectors", "true", "--trainer.max_steps", 40)
    vectors.unlink()

    assert read_metrics(tmp_path / "run")["table"]["test"]["accuracy"] > 0.85
    assert_predict_repeats_fit(cli, tmp_path / "run", tmp_path / "rows.csv")


def test_a_hugging_face_classifier_gives_the_probabilities_of_its_pipeline(fit, cli, encoder, tmp_path):
    folder, texts = tmp_path / "classifier", [row["text"] for row in claims(9)]
    torch.manual_seed(0)
    names = {0: "calm", 1: "cross", 2: "glad"}
    AutoModelForSequenceClassification.from_pretrained(encoder, id2label=names).save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)

    signal = ModelSignal.load("mood", SignalConfig(path=str(folder), columns=["glad", "calm"]))
    ours = signal.transform([Thread("t", [Post("p", text)]) for text in texts])
    for row, answer in zip(ours, pipeline("text-classification", str(folder), top_k=None)(texts), strict=True):
        theirs = {entry["label"]: entry["score"] for entry in answer}
        assert row.tolist() == pytest.approx([theirs["glad"], theirs["calm"]], abs=1e-5)

    fit("--data.signals.mood", f"{{kind: model, path: {folder}}}", "--data.tasks.table.signals", "mood")
    shutil.rmtree(folder)
    assert_predict_repeats_fit(cli, tmp_path / "run", tmp_path / "rows.csv")
    plain = ("--data.signals.model.path", encoder, "--data.tasks.table.signals", "model")
    assert "is not a text classifier" in fit(*plain, name="other", fails=True).err


def test_models_that_serve_as_signals_run_on_the_device_and_in_the_precision_asked_for(
    fit, cli, trained, encoder, tmp_path, monkeypatch
):
    hub = tmp_path / "hub"
    AutoModelForSequenceClassification.from_pretrained(encoder).save_pretrained(hub)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(hub)
    signals = f"{{hub: {{kind: model, path: {hub}}}, ours: {{kind: model, path: {trained}}}}}"
    reading = ("--data.signals", signals, "--data.tasks.table.signals", "[hub, ours]")
    devices, halved, encode = [], [], TransformerEncoder.forward

    def choose_device(asked="auto"):
        devices.append(asked)
        return torch.device("cpu")

    def forward(self, pack):
        halved.append(torch.is_autocast_enabled("cpu"))
        return encode(self, pack)

    for module in ("predictor", "hub_classifier"):
        monkeypatch.setattr(f"affectnet.inference.{module}.choose_device", choose_device)
    monkeypatch.setattr(TransformerEncoder, "forward", forward)
    for precision in ("32", "bf16"):
        run, other = tmp_path / precision, write_csv(tmp_path / "other.csv", claims(30))
        hardware = ("--trainer.accelerator", "cpu", "--trainer.precision", precision)
        for command in (
            partial(fit, *reading, *hardware, "--model.classical.kind", "logistic", name=precision),
            partial(cli, "test", run, "--test_file", other, *hardware),
            partial(cli, "predict", run, other, "--device", "cpu", "--precision", precision),
        ):
            devices.clear()
            halved.clear()
            command()
            assert (set(devices), set(halved)) == ({"cpu"}, {precision == "bf16"})


@pytest.mark.parametrize(("devices", "expected"), [([2, 5], "cuda:5"), (2, "auto")])
def test_a_rank_runs_its_signals_on_its_own_gpu(monkeypatch, devices, expected):
    monkeypatch.setenv("LOCAL_RANK", "1")

    assert signal_hardware(TrainerConfig(accelerator="gpu", devices=devices, precision=16)) == (expected, "16")


def test_a_signals_artifact_is_looked_up_once(trained, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "affectnet.storage.checkpoint.fetch_artifact", lambda name: asked.append(name) or trained / "best.ckpt"
    )

    ModelSignal.load("mood", SignalConfig(path="wandb://lab/rumours/model:latest"))

    assert asked == ["wandb://lab/rumours/model:latest"]


def test_a_stage_is_trained_once_and_travels_in_the_checkpoint(cli, tiny, tmp_path):
    command = ("fit", "-c", "papers/foreal-5", "-c", tiny, "--run_dir", tmp_path / "run")
    cli(*command)
    stage = tmp_path / "run" / "stages" / "emotions"
    trained_at = (stage / "best.ckpt").stat().st_mtime_ns
    expected = Predictor.load(tmp_path / "run").predict(["a title"])

    (tmp_path / "run" / "metrics.json").unlink()
    assert f"{stage} is already finished" in cli(*command).err
    assert (stage / "best.ckpt").stat().st_mtime_ns == trained_at

    shutil.rmtree(stage)
    predictor = Predictor.load(tmp_path / "run")
    assert predictor.predict(["a title"]) == expected
    assert len(predictor.tasks["isot"].features.names) == 5


def test_rows_that_a_signals_model_trained_on_are_counted(fit, tmp_path):
    fit("--data.corpora.table.split.seed", 1, name="first")
    fit("--data.signals.model.path", tmp_path / "first", "--data.tasks.table.signals", "model", *FOREST)

    scores = read_metrics(tmp_path / "run")["table"]["test"]
    assert 0 < scores["seen_in_training"] == scores["n"] - scores["unseen"]["n"]


def test_folds_test_every_row_once(fit, cli, tmp_path):
    outcome = fit("--folds", 3, "--model.classical", "{kind: linear_svm, words: true}")

    rows = read_jsonl(tmp_path / "run" / "predictions" / "table.test.jsonl")
    scores = read_metrics(tmp_path / "run")["table"]["test"]
    assert sorted(row["id"] for row in rows) == sorted(row["id"] for row in claims())
    folds = [read_metrics(tmp_path / "run" / f"fold-{fold}")["table"]["test"] for fold in range(3)]
    assert [fold["n"] for fold in folds] == [30, 30, 30]
    assert scores["macro_f1"] == pytest.approx(sum(fold["macro_f1"] for fold in folds) / 3)
    assert scores["pooled"]["accuracy"] == pytest.approx(sum(r["label"] == r["prediction"] for r in rows) / 90)
    assert "means over 3 folds" in outcome.out
    assert "fold-*" in cli("predict", tmp_path / "run", tmp_path / "rows.csv", fails=True).err
    assert (
        "folds was 3 and is now 4"
        in fit("--folds", 4, "--model.classical", "{kind: linear_svm, words: true}", fails=True).err
    )


def test_each_event_is_left_out_in_turn(fit, tmp_path):
    rows = [row | {"event": ["flood", "vote", "../Fire!"][number % 3]} for number, row in enumerate(claims())]

    fit("--folds", "events", "--group_column", "event", "--model.classical.kind", "majority", rows=rows)

    folds = {row["id"]: row["fold"] for row in read_jsonl(tmp_path / "run" / "predictions" / "table.test.jsonl")}
    assert folds == {row["id"]: row["event"] for row in rows}
    assert sorted(path.name for path in (tmp_path / "run").glob("fold-*")) == ["fold-_0", "fold-flood", "fold-vote"]


def test_cross_validation_never_scores_an_official_test_set(cli, tiny, tmp_path):
    cli("fit", "-c", "papers/stance-svm", "-c", tiny, "--run_dir", tmp_path / "plain")
    cli("fit", "-c", "papers/stance-svm", "-c", tiny, "--run_dir", tmp_path / "folded", "--folds", 2)

    plain, folded = (
        {row["id"] for row in read_jsonl(tmp_path / name / "predictions" / "rumoureval2017_stance.test.jsonl")}
        for name in ("plain", "folded")
    )
    assert folded
    assert plain.isdisjoint(folded)


def test_stages_and_folds_run_on_two_ranks(tiny, tmp_path):
    launch("fit", "-c", "papers/emocred-react", "-c", tiny, "--run_dir", tmp_path, "--trainer.devices", 2, "--folds", 2)

    assert len(read_metrics(tmp_path)["politifact"]["test"]["folds"]) == 2


def test_submit_checks_the_stages_and_runs_none(cli, tiny, tmp_path):
    submit = ("submit", "-c", "papers/foreal", "-c", tiny, "--run_dir", tmp_path / "run", "--dry_run")

    assert "#SBATCH" in cli(*submit).out
    assert "stages.emotions" in cli(*submit, "--stages.emotions.model.unitz", 3, fails=True).err
    assert not (tmp_path / "run").exists()
