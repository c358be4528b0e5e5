"""Small things that many tests need."""

import csv
import json
import random
import subprocess
import sys

import torch

TOPICS = {
    "false": ["hoax", "secret", "miracle", "shocking", "banned", "exposed"],
    "true": ["council", "report", "budget", "survey", "schedule", "minutes"],
}
FILLER = [f"{start}{end}" for start in "bdfgklmnprstvz" for end in ("ala", "emo", "iku", "ora", "une", "yxe")]

COMMAND = [sys.executable, "-m", "affectnet"]
ON_GPU = ("--trainer.accelerator", "gpu", "--trainer.devices", "1")


def claims(count=90, seed=0, topics=TOPICS):
    """Rows that a tiny model can learn: two words of each text go with its label."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        label = list(topics)[number % len(topics)]
        words = draw.sample(topics[label], 2) + draw.sample(FILLER, draw.randint(4, 9))
        rows.append({"id": f"s{seed}-{number}", "text": " ".join(draw.sample(words, len(words))), "label": label})
    return rows


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def read_metrics(run):
    return json.loads((run / "metrics.json").read_text())


def read_weights(path):
    return torch.load(path, weights_only=True)["state_dict"]


def read_history(run):
    """Without the one column that follows the clock."""
    with (run / "history.csv").open() as file:
        return [{k: v for k, v in row.items() if k != "examples_per_second"} for row in csv.DictReader(file)]


def assert_same_run(run, other):
    """Bit-identical weights, metrics and history."""
    for name in ("best.ckpt", "last.ckpt"):
        torch.testing.assert_close(read_weights(run / name), read_weights(other / name), rtol=0, atol=0)
    assert read_metrics(run) == read_metrics(other)
    assert read_history(run) == read_history(other)


def launch(*arguments, check=True, **options):
    """Run the command in a process of its own."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options)
    assert not check or done.returncode == 0, done.stderr
    return done
