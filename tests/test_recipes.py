import pytest

from affectnet.experiments.config import load_config, recipe_names
from tests.support import claims, read_jsonl, read_metrics, write_csv


@pytest.mark.parametrize("recipe", recipe_names())
def test_every_recipe_trains_and_scores_all_its_tasks(cli, tiny, tmp_path, recipe):
    config, run = load_config(recipe), tmp_path / "run"
    tweets = [row | {"account": f"account{number % 11}"} for number, row in enumerate(claims())]
    own = ["--train_file", write_csv(tmp_path / "tweets.csv", tweets)] if "table" in config.data.used_corpora() else []

    cli("fit", "--config", recipe, "--config", tiny, "--run_dir", run, "--trainer.max_steps", 5, *own)

    metrics = read_metrics(run)
    assert list(metrics) == list(config.data.tasks)
    for task, scores in metrics.items():
        rows = read_jsonl(run / "predictions" / f"{task}.test.jsonl")
        assert len(rows) == scores["test"]["n"] > 0
        right = sum(row["label"] == row["prediction"] for row in rows)
        assert scores["test"]["accuracy"] == pytest.approx(right / len(rows))
