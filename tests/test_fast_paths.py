"""Speed must not change what is learnt. Without a GPU, its batches and operations are run on the CPU."""

from functools import partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from affectnet.data.datamodule import MultiTaskDataModule
from affectnet.models import attention, dropout
from affectnet.training.module import AffectNetModule
from tests.support import ON_GPU, read_history, read_weights

COMPILED = (*ON_GPU, "--model.compile", "true")
# Adam would blow the rounding noise of a gradient that is really zero, such as a key bias's, up to a whole step.
AdamW = partial(torch.optim.AdamW, eps=1e-4)

pytestmark = pytest.mark.filterwarnings("ignore:.*pin_memory")


def pose_as_gpu(monkeypatch):
    monkeypatch.setattr(MultiTaskDataModule, "_on_gpu", True)
    for module in (attention, dropout):
        monkeypatch.setattr(module, "draws_own_masks", lambda *_: False)


def losses(run):
    return [float(value) for row in read_history(run) for key, value in row.items() if value and key.endswith("loss")]


@pytest.mark.parametrize(
    "way", ["cpu", "posing", *(pytest.param(way, marks=pytest.mark.gpu) for way in ("gpu", "compiled"))]
)
def test_the_fast_path_gives_the_losses_and_updates_of_the_plain_one(quickstart, monkeypatch, way):
    flags = ("--model.dropout", 0, "--model.encoder_dropout", 0, "--trainer.gradient_clip_val", 0.1)
    monkeypatch.setattr(torch.optim, "AdamW", lambda groups, fused: AdamW(groups))
    plain = quickstart("plain", *flags, "--model.packed", "false", "--trainer.accelerator", "cpu")
    monkeypatch.setattr(torch.optim, "AdamW", AdamW)
    if way == "posing":
        pose_as_gpu(monkeypatch)
    fast = quickstart("fast", *flags, *{"gpu": ON_GPU, "compiled": COMPILED}.get(way, ()))

    assert len(losses(plain)) > 3
    assert losses(fast) == pytest.approx(losses(plain), rel=1e-4)
    weights = (read_weights(run / "last.ckpt") for run in (fast, plain))
    torch.testing.assert_close(*weights, rtol=0, atol=5e-5, check_device=False)


class HostReads(TorchDispatchMode):
    """Notes the operations that would make the host wait for a GPU."""

    def __init__(self):
        super().__init__()
        self.found, self.operations = [], 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.operations += 1
        if function is torch.ops.aten.index.Tensor:
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(function.tags)
        self.found += [function] * bool(waits)
        return function(*args, **kwargs or {})


def test_a_gpus_step_reads_no_value_back(quickstart, monkeypatch):
    reads = HostReads()

    def watch(name):
        method = getattr(AffectNetModule, name)

        def watched(*args, **kwargs):
            with reads:
                return method(*args, **kwargs)

        monkeypatch.setattr(AffectNetModule, name, watched)

    pose_as_gpu(monkeypatch)
    watch("optimizer_step")  # its closure is the forward and the backward pass
    quickstart("run")

    assert reads.operations > 1000
    assert reads.found == []
    quickstart("padded", "--model.packed", "false", "--trainer.max_steps", 1)
    assert reads.found, "the padded path reads its longest text's length"
