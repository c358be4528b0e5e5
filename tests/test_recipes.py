import pytest

from affectnet.experiments.config import load_config, recipe_names
from tests.support import read_jsonl, read_metrics


@pytest.mark.parametrize("recipe", recipe_names())
def test_every_recipe_trains_and_scores_all_its_tasks(cli, tiny, tmp_path, recipe):
    cli("fit", "--config", recipe, "--config", tiny, "--run_dir", tmp_path)

    metrics = read_metrics(tmp_path)
    assert list(metrics) == list(load_config(recipe).data.tasks)
    for task, scores in metrics.items():
        rows = read_jsonl(tmp_path / "predictions" / f"{task}.test.jsonl")
        assert len(rows) == scores["test"]["n"] > 0
        right = sum(row["label"] == row["prediction"] for row in rows)
        assert scores["test"]["accuracy"] == pytest.approx(right / len(rows))
