"""`trainer.average_last`: what is validated and kept is the mean of the last steps' weights."""

import pytest
import torch

from affectnet.training.keeper import RunKeeper
from tests.support import read_history, read_metrics, read_weights

AT_THE_END = ("--trainer.val_check_interval", 12)


@pytest.mark.parametrize(("share", "steps"), [(0.01, 1), (0.25, 3), (1, 12)])
def test_the_best_checkpoint_is_the_mean_of_the_last_steps(quickstart, monkeypatch, share, steps):
    weights, end = [], RunKeeper.on_train_batch_end

    def note(keeper, trainer, module, *more):
        weights.append({key: value.clone() for key, value in module.state_dict().items()})
        end(keeper, trainer, module, *more)

    monkeypatch.setattr(RunKeeper, "on_train_batch_end", note)
    run = quickstart("run", *AT_THE_END, "--trainer.average_last", share)

    means = {key: torch.stack([own[key] for own in weights[-steps:]]).mean(dim=0) for key in weights[0]}
    torch.testing.assert_close(read_weights(run / "best.ckpt"), means, rtol=0, atol=1e-6)
    torch.testing.assert_close(read_weights(run / "last.ckpt"), weights[-1], rtol=0, atol=0)


def test_the_mean_is_validated_and_never_trained_on(quickstart):
    options = ("--trainer.max_steps", 40, "--trainer.val_check_interval", 8, "--trainer.patience", "null")
    plain, averaged = quickstart("plain", *options), quickstart("averaged", *options, "--trainer.average_last", 0.75)

    torch.testing.assert_close(*(read_weights(run / "last.ckpt") for run in (plain, averaged)), rtol=0, atol=0)
    ours, theirs = ([row for row in read_history(run) if row["validation/score"]] for run in (averaged, plain))
    assert ours[0] == theirs[0] and ours[1:] != theirs[1:]
    best = max(ours, key=lambda row: float(row["validation/score"]))
    for task, scores in read_metrics(averaged).items():
        assert scores["validation"]["macro_f1"] == pytest.approx(float(best[f"validation/{task}/macro_f1"]), abs=1e-5)
