"""What `slurm/smoke.sbatch` runs on every task. It trains a small random encoder, so it downloads nothing."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch
import torch.distributed as dist
from filelock import FileLock, Timeout
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from affectnet.corpora.catalog import SAMPLE
from affectnet.errors import UserError, require
from affectnet.experiments.config import RunConfig, load_config
from affectnet.experiments.fit import fit
from affectnet.paths import exists, is_folder
from affectnet.storage.checkpoint import Checkpoint
from affectnet.storage.run_folder import RunFolder
from affectnet.training.interrupts import Interrupted
from affectnet.training.launch import make_trainer
from affectnet.training.ranks import Ranks
from affectnet.training.slurm import is_first_rank, launched_step

_STEPS = 30


def check_cluster(folder: Path) -> None:
    require(launched_step(), "The smoke job needs at least two tasks.")
    on_gpu = bool(os.environ.get("SLURM_GPUS_ON_NODE")) or torch.cuda.is_available()
    settings = {
        "run_dir": folder / "whole",
        "trainer": {"max_steps": _STEPS, "deterministic": True, "enable_progress_bar": False},
        "trainer.accelerator": "cuda" if on_gpu else "cpu",
        "trainer.precision": "auto" if on_gpu else "bf16-mixed",
        "model.encoder": folder / "encoder",
        "checkpoint.every_steps": 5,
        "wandb.mode": "disabled",
    }
    config = load_config("quickstart", settings)
    trainer = make_trainer(config.trainer)
    trainer.strategy.setup_environment()
    ranks = Ranks()

    ones = torch.ones(2**20, device=trainer.strategy.root_device)
    dist.all_reduce(ones)
    require(bool((ones == trainer.world_size).all()), "An all-reduce gave the wrong sum.")
    _passed(f"{dist.get_backend()} all-reduce over {trainer.world_size} ranks on {trainer.num_nodes} node(s)")

    ranks.on_leader(lambda: _write_encoder(folder / "encoder"))
    require(all(ranks.gather(is_folder(folder / "encoder"))), f"{folder} is not on a file system that all nodes share.")
    _check_locks(folder, ranks)
    _passed("the folder is shared, and a file lock keeps other ranks out")

    fit(config)
    _passed(f"{_STEPS} steps and a test in {trainer.precision}")
    require("mixed" in str(trainer.precision), "These GPUs have no fast mixed precision.")

    step = _check_resume(config, RunFolder(folder / "resumed"), ranks)
    _passed(f"stopped by SIGUSR1 at step {step}, resumed, and ended with identical weights")


def _check_locks(folder: Path, ranks: Ranks) -> None:
    lock = FileLock(folder / ".lock", timeout=0)
    with suppress(Timeout):
        lock.acquire()
    holders = sum(ranks.gather(lock.is_locked))
    lock.release()
    require(holders == 1, f"{holders} ranks held one lock in {folder}, so two jobs could write to one run there.")


def _check_resume(whole: RunConfig, folder: RunFolder, ranks: Ranks) -> int:
    """Returns the step at which the run was stopped."""

    def interrupt() -> None:
        while not exists(folder.last):
            time.sleep(0.005)
        os.kill(os.getpid(), signal.SIGUSR1)

    config = replace(whole, run_dir=str(folder.path))
    if ranks.is_leader:
        threading.Thread(target=interrupt, daemon=True).start()
    with suppress(Interrupted):
        fit(config)
    step = max(ranks.gather(Checkpoint.load(folder.last).global_step))
    require(step < _STEPS, "SIGUSR1 did not stop the run.")
    fit(config)
    ours, theirs = (Checkpoint.load(run.folder.last).state_dict for run in (config, whole))
    require(all(torch.equal(ours[key], theirs[key]) for key in theirs), "The resumed run ended with other weights.")
    return step


def _write_encoder(folder: Path) -> None:
    special = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.train([str(SAMPLE)], trainers.WordLevelTrainer(special_tokens=[*special.values()], show_progress=False))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 1, "intermediate_size": 64}
    config = AutoConfig.for_model("bert", vocab_size=tokenizer.get_vocab_size(), **sizes)
    AutoModel.from_config(config).save_pretrained(folder)


def _passed(check: str) -> None:
    if is_first_rank():
        print(f"ok: {check}", flush=True)


if __name__ == "__main__":
    logging.disable(logging.INFO)  # Lightning's tips would bury the verdicts
    try:
        check_cluster(Path(sys.argv[1]).absolute())
    except UserError as error:
        sys.exit(f"not ok: {error}")
