"""What only a GPU can show. One is enough: run `pytest -m gpu`."""

import os
import socket
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from affectnet import Predictor
from affectnet.training.graphs import GraphedEncoder
from affectnet.training.keeper import RunKeeper
from tests.encoders import FAMILIES, write_encoder
from tests.stopping import stop_at
from tests.support import ON_GPU, assert_same_run, launch, read_history, read_metrics

pytestmark = pytest.mark.gpu

NO_DROPOUT = ("--model.dropout", 0, "--model.encoder_dropout", 0)


@pytest.fixture
def replays(monkeypatch):
    """The graphs that were replayed, in order."""
    replay, graphs = torch.cuda.CUDAGraph.replay, []
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: (graphs.append(id(graph)), replay(graph)))
    return graphs


def assert_same_steps(run, other, rel):
    """By the losses and the gradients' norms. Adam blows up the rounding noise in single weights."""
    rows = [
        [{k: float(v) for k, v in row.items() if v and ("loss" in k or "norm" in k)} for row in read_history(own)]
        for own in (run, other)
    ]
    assert len(rows[0]) > 2
    assert rows[0] == [pytest.approx(row, rel=rel) for row in rows[1]]


@pytest.mark.parametrize(
    ("family", "flags"),
    [
        *((family, ("--model.pooling", "cls")) for family in FAMILIES if family != "electra"),
        ("roberta", ("--model.pooling", "last4_concat")),
        ("roberta", ("--model.freeze_layers", 1)),
        ("roberta", ("--trainer.accumulate_grad_batches", 2)),
        ("roberta", ("--trainer.precision", "bf16")),
        ("roberta", ("--trainer.precision", "16")),
    ],
    ids=str,
)
def test_graphs_train_as_the_encoder_does_without_them(quickstart, replays, tmp_path, family, flags):
    flags = (*ON_GPU, *NO_DROPOUT, "--encoder", write_encoder(tmp_path / "encoder", family), *flags)
    plain = quickstart("plain", *flags, "--model.cuda_graphs", "false")
    assert not replays
    graphed = quickstart("graphed", *flags)

    assert len(replays) >= 2 * 12 and 2 < len(set(replays)) < len(replays)
    assert_same_steps(graphed, plain, rel=2e-2 if "--trainer.precision" in flags else 1e-4)


def test_a_replay_draws_the_dropout_masks_of_its_seed(quickstart, monkeypatch):
    call, drawn = GraphedEncoder.__call__, []

    def thrice(graphed, pack):
        for seed in (1, 2, 1):
            torch.cuda.manual_seed(seed)
            drawn.append(call(graphed, pack))
        return drawn[-1]

    monkeypatch.setattr(GraphedEncoder, "__call__", thrice)
    quickstart("run", *ON_GPU, "--trainer.precision", "auto", "--trainer.max_steps", 1, "--model.pooling", "cls")

    assert torch.equal(drawn[0], drawn[2]) and not torch.equal(drawn[0], drawn[1])


@pytest.mark.parametrize(
    "flags",
    [
        ("--model.freeze_encoder", "true"),
        ("--model.gradient_checkpointing", "true"),
        ("--model.packed", "false"),
        ("--model.architecture", "bilstm", "--model.pooling", "attention"),
    ],
    ids=str,
)
def test_what_cannot_be_recorded_trains_without_graphs(quickstart, replays, flags):
    assert read_metrics(quickstart("run", *ON_GPU, "--trainer.precision", "auto", *flags))
    assert not replays


@pytest.mark.parametrize("precision", ["bf16", "16"])
def test_a_resumed_run_ends_with_the_same_weights(quickstart, tiny, tmp_path, precision):
    flags = (*ON_GPU, "--trainer.precision", precision, "--trainer.deterministic", "true", "--trainer.average_last=0.5")
    for step in (3, 8):
        stop_at(
            step,
            ["fit", "--config", "quickstart", "--config", str(tiny), "--run_dir", str(tmp_path / "stopped"), *flags],
        )

    assert_same_run(quickstart("stopped", *flags), quickstart("undisturbed", *flags))


def test_two_ranks_over_nccl_take_the_steps_of_one(quickstart, tiny, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free.getsockname()[1], "NCCL_SOCKET_IFNAME": "lo"}
    job = meeting | {"TORCHELASTIC_RUN_ID": "test", "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 1, "LOCAL_RANK": 0}
    flags = (*ON_GPU, *NO_DROPOUT, "--trainer.accumulate_grad_batches", 2)

    def run_rank(rank):
        """As torchrun would on two nodes. NCCL lets ranks share a GPU only if it takes them for different hosts."""
        own = job | {"RANK": rank, "GROUP_RANK": rank, "NCCL_HOSTID": rank}
        command = ("fit", "--config", "quickstart", "--config", tiny, "--run_dir", tmp_path / "two", *flags)
        launch(*command, env=os.environ | {name: str(value) for name, value in own.items()})

    with ThreadPoolExecutor() as threads:
        list(threads.map(run_rank, range(2)))

    assert_same_steps(tmp_path / "two", quickstart("one", *flags), rel=1e-4)


@pytest.mark.parametrize("precision", ["bf16", "16"])
def test_a_step_waits_for_the_gpu_at_most_once(quickstart, monkeypatch, precision):
    between, counts = RunKeeper._between_steps, []

    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")

        def count(keeper, trainer):
            torch.cuda.set_sync_debug_mode("default")
            counts.append(sum("synchronizing" in str(warning.message) for warning in seen))
            seen.clear()
            between(keeper, trainer)
            torch.cuda.set_sync_debug_mode("default" if trainer.should_stop else "warn")

        monkeypatch.setattr(RunKeeper, "_between_steps", count)
        quickstart("run", *ON_GPU, "--trainer.precision", precision)

    assert max(counts[2:]) <= 1


def test_a_model_trained_on_a_gpu_answers_alike_on_a_cpu(quickstart):
    run = quickstart("run", *ON_GPU, "--trainer.precision", "auto", "--trainer.tf32", "true")
    on_cpu, on_gpu = (Predictor.load(run, device=device).predict(["the dam gave way"])[0] for device in ("cpu", "cuda"))

    for task in read_metrics(run):
        assert on_gpu[task]["probabilities"] == pytest.approx(on_cpu[task]["probabilities"], abs=0.03)
