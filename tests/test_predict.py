import csv
import gc
import json
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from affectnet import Post, Predictor
from affectnet.corpora.catalog import SAMPLE
from affectnet.errors import UserError
from tests.support import claims, read_jsonl, read_metrics, write_csv


@pytest.fixture(scope="module")
def predictor(trained):
    return Predictor.load(trained, precision="32")


@pytest.fixture
def predict(cli, trained, tmp_path):
    def call(rows, *more):
        output = tmp_path / "scored.jsonl"
        cli("predict", trained, write_csv(tmp_path / "in.csv", rows), "--output", output, "--precision", 32, *more)
        return read_jsonl(output)

    return call


def sample_rows():
    with SAMPLE.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def close(ours, theirs):
    return ours["probabilities"] == pytest.approx(theirs["probabilities"], abs=2e-5)


def test_rows_come_back_in_order_with_their_own_columns_and_every_head(predict, predictor):
    rows = [row | {"predictions": "mine"} for row in claims(2500)]
    rows[1]["text"], rows[2]["text"], rows[3]["text"] = "", "NA", "word " * 200_000

    scored = predict(rows)

    assert [{key: row[key] for key in rows[0]} for row in scored] == rows
    for index in (0, 1, 2, 3, 2499):
        (alone,) = predictor.predict([rows[index]["text"]])
        assert list(alone) == ["emotion", "stance", "credibility"]
        assert all(close(scored[index]["predictions_"][task], alone[task]) for task in alone)


def test_shuffled_threads_get_the_predictions_of_fit_with_or_without_labels(predict, trained):
    rows = sample_rows()
    random.Random(0).shuffle(rows)
    scored = predict(rows)

    assert [row["id"] for row in scored] == [row["id"] for row in rows]
    for task, key in {"emotion": "id", "stance": "id", "credibility": "thread"}.items():
        by_id = {row[key]: row["predictions"][task] for row in scored}
        assert all(close(by_id[row["id"]], row) for row in read_jsonl(trained / "predictions" / f"{task}.test.jsonl"))
    unlabelled = predict([{key: row[key] for key in ("thread", "id", "parent", "text")} for row in rows], "--overwrite")
    assert [row["predictions"] for row in unlabelled] == [row["predictions"] for row in scored]


def test_context_changes_stance_and_credibility_but_not_emotion(predictor):
    def judge(parent):
        posts = [Post("a", "the bridge is closed"), Post("b", parent, "a"), Post("c", "that is not true", "b")]
        return predictor.predict_threads([posts])[0][2]

    one, other = judge("the council said so"), judge("no it is open, fake story")

    assert not close(one["stance"], other["stance"])
    assert not close(one["credibility"], other["credibility"])
    assert close(one["emotion"], other["emotion"])


def test_links_do_not_reach_the_model(predictor):
    one, other = predictor.predict(["look http://real.example/news", "look https://fake.example/hoax?id=1"])

    assert close(one["credibility"], other["credibility"])


def test_a_checkpoint_alone_predicts_the_same_with_no_hub_cache_and_no_lightning(trained, predictor, tmp_path, encoder):
    checkpoint = shutil.copy(trained / "best.ckpt", tmp_path)
    script = (
        "import socket, sys; socket.socket.connect = None; from affectnet import Predictor;"
        f"sys.addaudithook(lambda event, args: event == 'open' and {str(encoder)!r} in str(args[0]) and sys.exit(1));"
        f"print(Predictor.load({checkpoint!r}, precision='32').predict(['crowds flee']));"
        "assert not {'pytorch_lightning', 'wandb'} & set(sys.modules)"
    )
    empty = {"HF_HOME": str(tmp_path / "hub"), "AFFECTNET_HOME": str(tmp_path / "home"), "HF_HUB_OFFLINE": "1"}

    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | empty, text=True)

    assert printed.strip() == str(predictor.predict(["crowds flee"]))


def test_predict_and_test_read_the_columns_that_the_run_was_trained_on(cli, tiny, tmp_path):
    rows = [{"text": "the same body", "Title": row["text"], "verdict": row["label"]} for row in claims()]
    table, run = write_csv(tmp_path / "in.csv", rows), tmp_path / "run"
    columns = ("--text_column", "title", "--label_column", "verdict", "--label_map", "false=fake")
    cli("fit", "--config", tiny, "--train_file", table, "--run_dir", run, *columns)

    for name, own in {"same": rows, "usual": claims()}.items():
        cli("predict", run, write_csv(tmp_path / f"{name}.csv", own), "-o", tmp_path / f"{name}.jsonl")
    same, usual = ([row["predictions"] for row in read_jsonl(tmp_path / f"{n}.jsonl")] for n in ("same", "usual"))
    assert same == usual
    cli("test", run, "--test_file", write_csv(tmp_path / "true.csv", rows[1::2]), "--output", tmp_path / "true")
    assert read_metrics(tmp_path / "true")["table"]["test"]["per_class"]["true"]["n"] == 45


def test_a_deep_thread_and_calls_from_several_threads_are_scored(predictor):
    chain = [Post(str(n), f"reply {n}", str(n - 1) if n else None) for n in range(5000)]
    assert len(predictor.predict_threads([chain])[0]) == 5000

    batches = [[row["text"] for row in claims(size, size)] for size in range(1, 17)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(predictor.predict, batches)) == list(map(predictor.predict, batches))


def test_no_tensor_waits_for_the_garbage_collector(predictor):
    def tensors():
        return sum(type(own) is torch.Tensor for own in gc.get_objects(generation=0))

    predictor.predict("crowds flee")
    gc.collect(0)
    gc.disable()
    try:
        predictor.predict("crowds flee")
        assert tensors() == 0
    finally:
        gc.enable()


def test_csv_output_keeps_formulas_as_text(cli, trained, tmp_path):
    rows = [{"text": "=HYPERLINK(1)", "n": "-3"}, {"text": "@you see", "n": "+x"}]
    cli("predict", trained, write_csv(tmp_path / "in.csv", rows), "-o", tmp_path / "out.csv", "--task", "credibility")

    header, *written = csv.reader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert header == ["text", "n", "credibility.prediction", "credibility.credible", "credibility.false"]
    assert [row[:2] for row in written] == [["'=HYPERLINK(1)", "-3"], ["'@you see", "'+x"]]


def test_no_file_is_lost_and_no_partial_output_is_left(cli, trained, tmp_path):
    table, other = write_csv(tmp_path / "in.csv", claims(3000)), write_csv(tmp_path / "other.csv", claims(3))
    assert "is the input file" in cli("predict", trained, table, "-o", table, fails=True).err
    assert "--overwrite" in cli("predict", trained, table, "-o", other, fails=True).err

    with table.open("a") as file:
        file.write("too,many,cells,here\n")
    assert "3002" in cli("predict", trained, table, "-o", tmp_path / "out.jsonl", fails=True).err.replace(",", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "other.csv"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.jsonl"])
def test_earlier_predictions_are_replaced_whatever_their_heads(name, cli, trained, tmp_path):
    rows = [row | {"=sum": 1, "predictions": "mine", "stance.prediction": "mine"} for row in claims(3)]
    command = ("predict", trained, write_csv(tmp_path / "in.csv", rows), "-o", tmp_path / name)
    cli(*command)
    write_csv(tmp_path / "in.csv", [{key.replace("text", " Text"): row[key] for key in row} for row in rows])
    assert "Replacing" in cli(*command, "--task", "stance").err
    assert "credibility" not in (tmp_path / name).read_text()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.csv", b"text,stance.prediction,stance.deny,my notes\nrain,deny,1,checked\n"),
        ("out.csv", b"text,reviewer.name,stance.prediction,stance.deny\nrain,me,deny,1\n"),
        ("out.csv", b"text,expert.prediction\nrain,false\n"),
        ("out.csv", b"text;stance.prediction;stance.deny;notes\nrain;deny;1;checked\n"),
        ("out.tsv", b"\xff.prediction\n"),
        ("out.jsonl", b'{"text": "rain", "notes": 1, "predictions": {"a": {"prediction": "b", "probabilities": {}}}}'),
        ("out.jsonl", b'{"text": "rain", "predictions": {"prediction": 1}}'),
        ("out.jsonl", b'[{"prediction": 1}]'),
    ],
)
def test_a_file_with_columns_that_would_be_lost_needs_overwrite(name, content, cli, trained, tmp_path):
    command = ("predict", trained, write_csv(tmp_path / "in.csv", claims(3)), "-o", tmp_path / name)
    (tmp_path / name).write_bytes(content)
    assert "--overwrite" in cli(*command, fails=True).err
    assert (tmp_path / name).read_bytes() == content

    cli(*command, "--overwrite")
    assert "credibility" in (tmp_path / name).read_text()


def test_a_malformed_cell_matters_only_to_a_model_that_reads_it(cli, tiny, predict, tmp_path):
    rows = [row | {"retweet_count": 3, "reply_count": "1.2K", "user_followers_count": "many"} for row in claims(40)]
    assert len(predict(rows)) == 40

    training = [{key: row[key] for key in ("text", "label", "retweet_count")} for row in rows]
    signals = ("--model.classical.kind", "logistic", "--data.tasks.table.signals", "[structure]")
    cli(
        "fit",
        "-c",
        tiny,
        "--train_file",
        write_csv(tmp_path / "t.csv", training),
        "--run_dir",
        tmp_path / "run",
        *signals,
    )
    cli("predict", tmp_path / "run", write_csv(tmp_path / "in.csv", rows))
    rows[5]["retweet_count"] = "1.2K"
    assert "retweet_count" in cli("predict", tmp_path / "run", write_csv(tmp_path / "in.csv", rows), fails=True).err


def test_missing_and_broken_texts_are_scored_and_long_ones_counted(cli, trained, predictor, tmp_path):
    rows = [{"text": None}, {"text": ""}, {"text": "word " * 500}]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    outcome = cli("predict", trained, tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl")

    assert [row["text"] for row in read_jsonl(tmp_path / "out.jsonl")] == [row["text"] for row in rows]
    assert "Scored 3 rows" in outcome.err and "1 were truncated" in outcome.err
    assert predictor.predict("cut in an emoji \ud83d") == predictor.predict("cut in an emoji ?")


@pytest.mark.parametrize("thread", [Post("1", "not in a list"), ["not a post"], [Post("1", None)], []])
def test_what_is_not_a_thread_is_refused(predictor, thread):
    with pytest.raises(UserError, match="list of one or more Post"):
        predictor.predict_threads([thread])
    with pytest.raises(UserError, match="list of one or more Post"):
        predictor.explain(thread)


def test_an_unknown_precision_is_refused(trained):
    with pytest.raises(UserError, match="auto, bf16, 16, 32"):
        Predictor.load(trained, precision="fp16")


def test_the_predictor_explains_its_own_answer(predictor):
    assert predictor.explain("crowds flee").predictions["stance"]["probabilities"] == pytest.approx(
        predictor.predict("crowds flee")[0]["stance"]["probabilities"], abs=2e-5
    )
