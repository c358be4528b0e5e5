"""The tuned Hugging Face Trainer on given token ids. `training.py` starts it in a process of its own."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.trainer_pt_utils import get_length_grouped_indices


class Stopwatch(TrainerCallback):
    """Reads the clock after the warm-up and at the end, and only there waits for a GPU."""

    def __init__(self, warm_up: int) -> None:
        self.warm_up = warm_up
        self.times: list[float] = []

    def on_step_end(self, _: Any, state: Any, *__: Any, **___: Any) -> None:
        if state.global_step in (self.warm_up, state.max_steps):
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            self.times.append(time.perf_counter())


def by_length(rows: list[dict[str, Any]], batch_size: int) -> list[dict[str, Any]]:
    """The order that `group_by_length` gives a whole corpus: 50 batches at a time, sorted by length."""
    order = get_length_grouped_indices([len(row["input_ids"]) for row in rows], batch_size, mega_batch_mult=50)
    return [rows[index] for index in order]


def main(job_file: Path, result_file: Path, compiled: bool) -> None:
    # On a GPU, torch.compile gains only with CUDA graphs, which need lengths rounded up to few shapes.
    graphs = compiled and torch.cuda.is_available()
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would stop to make a plan for each new length
    job = json.loads(job_file.read_text())
    warm_up, timed, batch_size = job["warm_up"], job["timed"], job["batch_size"]
    stopwatch = Stopwatch(len(warm_up) // batch_size)
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder,
            per_device_train_batch_size=batch_size,
            num_train_epochs=1,
            learning_rate=3e-5,
            weight_decay=0.01,
            max_grad_norm=1.0,
            bf16=job["precision"] == "bf16-mixed",
            fp16=job["precision"] == "16-mixed",
            torch_compile=compiled,
            torch_compile_mode="reduce-overhead" if graphs else None,
            use_cpu=not torch.cuda.is_available(),
            optim="adamw_torch_fused",
            train_sampling_strategy="sequential",
            save_strategy="no",
            logging_strategy="no",
            logging_nan_inf_filter=False,
            report_to="none",
            disable_tqdm=True,
        )
        Trainer(
            AutoModelForSequenceClassification.from_pretrained(
                job["encoder"], num_labels=job["labels"], attn_implementation="sdpa"
            ),
            settings,
            DataCollatorWithPadding(
                AutoTokenizer.from_pretrained(job["encoder"]), pad_to_multiple_of=16 if graphs else None
            ),
            train_dataset=by_length(warm_up, batch_size) + by_length(timed, batch_size),
            callbacks=[stopwatch],
        ).train()
    seconds = stopwatch.times[1] - stopwatch.times[0]
    result_file.write_text(json.dumps([len(timed) / seconds, torch.cuda.max_memory_reserved() / 1e9]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), "compile" in sys.argv[3:])
