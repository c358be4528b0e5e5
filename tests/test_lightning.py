"""The public classes in a user's own script."""

import subprocess
import sys

import pytest
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins import MixedPrecision

import affectnet
from affectnet import AffectNetModule, ModelConfig, PolitiFactDataModule, Predictor


class Watcher(Callback):
    def __init__(self):
        self.steps = []

    def on_train_batch_start(self, trainer, module, batch, index):
        assert all(part.training for part in module.modules()), "dropout must be on, after validation too"
        self.steps.append(batch.step)


def plain_trainer(folder, **options):
    return Trainer(default_root_dir=folder, enable_progress_bar=False, gradient_clip_val=1.0, **options)


@pytest.mark.parametrize("name", ["PolitiFact", "FakeNewsNet", "RumourEval", "ArabicRumor"])
def test_a_plain_trainer_fits_tests_and_writes_a_checkpoint_that_loads(name, data_root, encoder, tmp_path):
    data = getattr(affectnet, f"{name}DataModule")(data_root, batch_size=16)
    module, watcher = AffectNetModule(ModelConfig(encoder=str(encoder))), Watcher()
    trainer = plain_trainer(tmp_path, max_epochs=2, callbacks=[watcher], precision="bf16-mixed")

    trainer.fit(module, data)
    (scores,) = trainer.test(module, data, verbose=False)

    assert watcher.steps == list(range(2 * data.plan.steps_per_epoch))
    assert {f"test/{task}/macro_f1" for task in data.tasks} < set(scores)
    saved = trainer.checkpoint_callback.best_model_path
    assert list(Predictor.load(saved).predict(["news"])[0]) == list(data.tasks)
    torch.testing.assert_close(AffectNetModule.load_from_checkpoint(saved).state_dict(), module.state_dict())


def test_a_plain_trainer_runs_two_tasks_on_two_ranks(data_root, encoder, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(
        "from pytorch_lightning import Trainer\n"
        "from affectnet import AffectNetModule, ModelConfig, RumourEvalDataModule\n"
        "trainer = Trainer(max_epochs=1, devices=2, accelerator='cpu')\n"
        f"module = AffectNetModule(ModelConfig(encoder={str(encoder)!r}))\n"
        f"trainer.fit(module, RumourEvalDataModule({str(data_root)!r}))\n"
    )

    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, timeout=200)

    (saved,) = tmp_path.rglob("*.ckpt")
    assert list(Predictor.load(saved).tasks) == ["stance", "veracity"]


@pytest.mark.parametrize("scaled", [False, True])
def test_fused_clipping_equals_torchs_with_and_without_loss_scaling(data_root, encoder, tmp_path, scaled):
    class Reference(AffectNetModule):
        def configure_gradient_clipping(self, optimizer, *_, **__):
            self.gradient_norm = torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)

    def first_moments(kind, **options):
        module = kind(ModelConfig(encoder=str(encoder)))
        trainer = plain_trainer(tmp_path, max_steps=1, **options)
        trainer.fit(module, PolitiFactDataModule(data_root, batch_size=4))
        assert module.gradient_norm > 1.5
        return module.gradient_norm, [state["exp_avg"] for state in trainer.optimizers[0].state.values()]

    fp16 = [MixedPrecision("16-mixed", "cpu", torch.GradScaler("cpu", init_scale=256))] if scaled else []
    tolerance = {"rtol": 0.02, "atol": 2e-4} if scaled else {}
    torch.testing.assert_close(first_moments(AffectNetModule, plugins=fp16), first_moments(Reference), **tolerance)
