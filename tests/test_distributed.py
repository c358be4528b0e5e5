"""However a step is cut into ranks and accumulated pieces, its gradient and the scores are the same."""

import pytest
import torch

from tests.support import launch, read_history, read_jsonl, read_metrics


@pytest.fixture(scope="module")
def runs(tiny, tmp_path_factory):
    def run(devices, accumulation):
        folder = tmp_path_factory.mktemp("ranks")
        launch(
            *("fit", "--config", "quickstart", "--config", tiny, "--run_dir", folder),
            *("--trainer.devices", devices, "--trainer.accumulate_grad_batches", accumulation),
            *("--model.dropout", 0, "--model.encoder_dropout", 0, "--trainer.log_every_n_steps", 1),
            # With the weights held still, Adam's first moments are a running sum of the gradients.
            *("--model.learning_rate", 0, "--trainer.gradient_clip_val", "null"),
            *("--model.loss_weighting", "uncertainty", "--data.max_replies", 2, "--batch_size", 7),
            # Three threads leave one of four pieces empty, and one post leaves a whole rank idle.
            *("--data.tasks.credibility.batch_size", 3, "--data.tasks.emotion.batch_size", 1),
            *("--data.temperature", 99, "--data.tasks.emotion.class_balance", 1),
            *("--data.corpora.sample.split.seed", 2),
        )
        return folder

    return [run(1, 1), run(2, 1), run(2, 2)]


def moments(run):
    state = torch.load(run / "last.ckpt", weights_only=True)["affectnet"]["resume"]["optimizer"]
    return {index: (entry["step"], entry["exp_avg"]) for index, entry in state.items()}


@pytest.mark.xdist_group("distributed")
def test_ranks_and_accumulation_give_the_same_gradient_and_loss(runs):
    alone, *others = runs
    history = read_history(alone)
    assert all(any(row[f"train/{task}/loss"] for row in history) for task in ("emotion", "stance", "credibility"))
    for run in others:
        torch.testing.assert_close(moments(run), moments(alone), rtol=1e-3, atol=1e-6)
        for ours, theirs in zip(read_history(run), history, strict=True):
            assert {k: float(v) for k, v in ours.items() if v} == pytest.approx(
                {k: float(v) for k, v in theirs.items() if v}, rel=1e-4
            )


@pytest.mark.xdist_group("distributed")
def test_scores_of_an_odd_test_set_do_not_depend_on_the_ranks(runs):
    alone, *others = runs
    assert any(scores["test"]["n"] % 2 for scores in read_metrics(alone).values())
    for run in others:
        assert read_metrics(run) == read_metrics(alone)
        for file in (alone / "predictions").iterdir():
            assert read_jsonl(run / "predictions" / file.name) == read_jsonl(file)
