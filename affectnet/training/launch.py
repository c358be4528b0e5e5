"""A Lightning Trainer for this machine or Slurm job."""

import atexit
import gc
import os
import threading
import time
from collections.abc import Sequence
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from affectnet.errors import UserError, require
from affectnet.models.hardware import choose_precision, local_rank, tune_memory
from affectnet.training.config import TrainerConfig
from affectnet.training.slurm import Step, launched_step

_LAUNCHER = "AFFECTNET_LAUNCHER_PID"


def make_trainer(config: TrainerConfig, callbacks: Sequence[Callback] = ()) -> Trainer:
    """One long epoch, with validation, checkpoints, logs and signals left to the callbacks."""
    tune_memory()
    device = _device_type(config)
    gpus = torch.cuda.device_count() if device == "cuda" else 0
    require(gpus or device != "cuda", f"trainer.accelerator is {config.accelerator}, but torch finds no GPU here.")
    if config.tf32:
        torch.backends.cuda.matmul.allow_tf32 = True
    environment, nodes, devices = _layout(config, gpus)
    ranks = nodes * (len(devices) if isinstance(devices, list) else devices)
    ddp = DDPStrategy(gradient_as_bucket_view=True, broadcast_buffers=False)
    try:
        trainer = Trainer(
            accelerator=device,
            devices=devices,
            num_nodes=nodes,
            strategy=ddp if ranks > 1 else "auto",
            plugins=[environment],
            precision=choose_precision(device, config.precision),
            accumulate_grad_batches=config.accumulate_grad_batches,
            gradient_clip_val=config.gradient_clip_val,
            deterministic=config.deterministic,
            profiler=config.profiler,
            callbacks=list(callbacks),
            max_epochs=1,
            limit_val_batches=0,
            num_sanity_val_steps=0,
            use_distributed_sampler=False,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except MisconfigurationException as error:
        raise UserError(f"trainer: {' '.join(str(error).split())}") from error
    # Lightning's handlers call collectives, which deadlocks when ranks are signalled at different steps.
    connector: Any = trainer._signal_connector
    connector.register_signal_handlers = lambda: None
    if ranks > 1 and isinstance(environment, LightningEnvironment):
        _end_with_launcher(trainer.local_rank)
    return trainer


def signal_hardware(config: TrainerConfig) -> tuple[str, str]:
    """This rank's device and precision, for the models that run before there is a Trainer."""
    device = _device_type(config)
    if device == "cuda":
        named = config.devices if isinstance(config.devices, list) else []
        device = f"cuda:{named[local_rank() % len(named)]}" if named else "auto"
    return device, str(config.precision)


def _device_type(config: TrainerConfig) -> str:
    if config.accelerator == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    return "cuda" if config.accelerator == "gpu" else config.accelerator


def _layout(config: TrainerConfig, gpus: int) -> tuple[ClusterEnvironment, int, int | list[int]]:
    """Who starts the ranks, on how many nodes, and the devices of each node."""
    environment: ClusterEnvironment
    if step := launched_step():
        environment, launcher = _SrunEnvironment(auto_requeue=False), "srun"
    elif TorchElasticEnvironment.detect():
        per_node = int(os.environ["LOCAL_WORLD_SIZE"])
        step = Step(int(os.environ["WORLD_SIZE"]) // per_node, per_node)
        environment, launcher = TorchElasticEnvironment(), "torchrun"
    else:
        require(
            config.num_nodes in ("auto", 1),
            f"trainer.num_nodes is {config.num_nodes}, but only one task was started. "
            "Use `affectnet submit`, or `srun` with one task for each device.",
        )
        return LightningEnvironment(), 1, max(gpus, 1) if config.devices in ("auto", -1) else config.devices

    devices = len(config.devices) if isinstance(config.devices, list) else config.devices
    for key, asked, started in (
        ("num_nodes", config.num_nodes, step.nodes),
        ("devices", devices, step.tasks_per_node),
    ):
        require(
            asked in ("auto", -1, started),
            f"trainer.{key} is {asked}, but {launcher} started {step.tasks_per_node} task(s) on each of "
            f"{step.nodes} node(s). Leave it at auto, or change the job.",
        )
    require(
        gpus in (0, step.tasks_per_node) or (gpus > step.tasks_per_node and devices != "auto"),
        f"Each node runs {step.tasks_per_node} task(s), but a task sees {gpus} GPU(s). "
        "Ask for --gpus-per-node equal to --ntasks-per-node, without --gpus-per-task.",
    )
    return (
        environment,
        step.nodes,
        config.devices if isinstance(config.devices, list) else step.tasks_per_node,
    )


class _SrunEnvironment(SLURMEnvironment):
    """Lightning's checks read the job's variables; we have checked the step's, which are the ones that count."""

    @staticmethod
    def _validate_srun_variables() -> None:
        pass

    def validate_settings(self, num_devices: int, num_nodes: int) -> None:
        pass


@atexit.register
def _leave_process_groups() -> None:
    """A gloo thread that outlives the interpreter aborts its rank, and Slurm then fails a job that had finished."""
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
        gc.collect()  # a group joins its threads only when the last reference to it goes


def _end_with_launcher(rank: int) -> None:
    """Rank 0 starts the other local ranks. If it is killed before they meet, they would wait for half an hour."""
    if rank == 0:
        os.environ[_LAUNCHER] = str(os.getpid())
    elif launcher := os.environ.get(_LAUNCHER):

        def watch() -> None:
            while os.getppid() == int(launcher):
                time.sleep(1)
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
