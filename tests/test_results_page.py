import json
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from affectnet.errors import UserError
from affectnet.experiments.config import load_config
from affectnet.experiments.setup import Setup
from tests.support import read_jsonl, read_metrics


@pytest.fixture
def tools(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    return import_module("record"), import_module("results_page")


def test_the_page_is_up_to_date(tools):
    text = tools[1].PAGE.read_text(encoding="utf-8")
    assert "| `multitask` |" in text
    assert tools[1].page(text) == text, "run python benchmarks/results_page.py"


def test_six_ratings_are_also_scored_as_true_against_false(tools, cli, tiny, tmp_path):
    record, results_page = tools
    for recipe in ("liar", "liar-speaker"):
        cli("fit", "-c", recipe, "-c", tiny, "--run_dir", tmp_path / recipe)
        record.main([str(tmp_path / recipe), "--command", "make", "--results", str(tmp_path)])

    rows, true = read_jsonl(tmp_path / "liar/predictions/liar.test.jsonl"), ("half-true", "mostly-true", "true")
    right = [(sum(map(row["probabilities"].get, true)) > 0.5) == (row["label"] in true) for row in rows]
    page = results_page.page(results_page.PAGE.read_text(encoding="utf-8"), tmp_path)
    assert f"| LIAR, binary | Accuracy | 0.66 | `liar` | {sum(right) / len(right):.3f} |" in page
    assert "| LIAR, binary, with speaker | `liar-speaker` |" in page and "| 0.66 | `liar-speaker` |" not in page


def test_recorded_runs_and_questions_reach_the_page(tools, trained, tmp_path):
    record, results_page = tools
    results = tmp_path / "results"

    def keep(*arguments):
        record.main([*map(str, arguments), "--results", str(results)])

    with pytest.raises(UserError, match=r"trainer.max_steps was 12.*\nGive the --command"):
        keep(trained, "--name", "quickstart")
    keep(trained, "--command", "make demo", "--peak_gb", 1.5)
    for arm in ("full", "without-emotion"):
        shutil.copytree(trained, tmp_path / "arms" / arm / "seed-0", ignore=shutil.ignore_patterns("*.ckpt"))
    keep(tmp_path / "arms", "--name", "emotion", "--question", "Does it help?", "--command", "make", "--task", "stance")

    kept = "".join(path.read_text() for path in results.rglob("*.json"))
    first = read_jsonl(trained / "predictions" / "stance.test.jsonl")[0]
    assert str(tmp_path.parent) not in kept and first["thread"] not in kept

    file, stance = results / "recipes" / "run.json", read_metrics(trained)["stance"]
    recipe = json.loads(file.read_text())
    own = recipe["tasks"]["stance"]
    assert own["macro_f1"]["seeds"] == pytest.approx([stance["test"]["macro_f1"]], abs=1e-5)
    assert 0 < own["replies"]["rows"] <= own["rows"] == stance["test"]["n"]
    own["corpus"], own["f1"]["deny"], own["accuracy"]["seeds"] = "rumoureval2017", [0.3, 0.42], [0.76, 0.79]
    file.write_text(json.dumps(recipe))

    page = results_page.page(results_page.PAGE.read_text(encoding="utf-8"), results)
    row = next(line for line in page.splitlines() if line.startswith("| RumourEval 2017 stance | `run` |"))
    assert f"{stance['test']['macro_f1']:.3f} ({own['macro_f1']['low']:.3f}, " in row and "[Kaushal]" in row
    assert "| F1 of `deny` | 0.35 | `run` | 0.360 | **Met** |" in page
    assert "| Accuracy | 0.78 | `run` | 0.775 | Missed |" in page
    assert "| 1.5 GB |" in page and "| `multitask` |" not in page
    file.write_text(json.dumps(recipe | {"small": True}))
    small = results_page.page(page, results)
    assert row in small and "| 0.35 | `run` |" not in small
    assert "### Does it help?" in page and "- No evidence of a difference between without-emotion and full" in page


def test_a_task_has_the_same_rows_and_updates_alone_as_in_the_joint_model(tools, cli, encoder, data_root, tmp_path):
    small = tmp_path / "small.yaml"
    shares = {f"data.tasks.{task}.examples_per_epoch": 16 for task in load_config("studies/joint-model").data.tasks}
    small.write_text(yaml.safe_dump(shares | {"model.encoder": str(encoder), "wandb.mode": "disabled"}))
    arguments = [
        "--config",
        "studies/joint-model",
        small,
        "--data_root",
        data_root,
        "--run_dir",
        tmp_path,
        "--seeds",
        1,
    ]
    import_module("joint").main(list(map(str, arguments)))

    def plan(run):
        return Setup.of(load_config(run / "seed-0/config.yaml")).data.plan

    joint = plan(tmp_path / "joint")
    compared = json.loads(cli("compare", tmp_path / "per-task", tmp_path / "joint", "--format", "json").out)
    assert compared["tasks"].keys() == joint.quotas.keys()
    for task in joint.quotas:
        alone = plan(tmp_path / "tasks" / task)
        assert alone.quotas == {task: joint.quotas[task]}
        assert alone.streams[task].threads.tolist() == joint.streams[task].threads.tolist()
        own = read_metrics(tmp_path / "tasks" / task / "seed-0")[task]["test"]["macro_f1"]
        assert compared["tasks"][task]["systems"]["per-task"]["macro_f1"]["mean"] == pytest.approx(own)
