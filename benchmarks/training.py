"""Training speed and memory of `affectnet fit` beside the tuned Hugging Face Trainer, on the very same examples.

    python benchmarks/training.py --data_root ~/data
    python benchmarks/training.py --compile trainer    # no corpora and no network: random weights and texts

Run it on an idle machine. It needs the `benchmark` extra. It reads LIAR, RumourEval 2017 and ArCOV19, and whole ISOT
articles from `isot_sample` under the data root.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean, harmonic_mean, median
from typing import Any

from harness import (
    DEVICE,
    PRECISION,
    ROBERTA,
    SHAPES,
    XLM_R,
    make_parser,
    matmul_peak,
    python,
    random_rows,
    save,
    write_random_encoder,
    write_table,
)

from affectnet.corpora.catalog import read_corpus
from affectnet.corpora.source import Source
from affectnet.experiments.config import load_config
from affectnet.experiments.setup import Setup
from affectnet.storage.run_folder import RunFolder

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Workload:
    corpus: str
    target: str
    encoder: str
    batch_size: int
    lengths: tuple[float, float]
    """The median and log-spread of the corpus's lengths in tokens, for random texts."""
    max_length: int = 128
    warm_up: int = 5
    timed: int = 50


WORKLOADS = {
    "liar": Workload("liar", "rating", ROBERTA, 32, (22, 0.45)),
    "stance_pairs": Workload("rumoureval2017", "stance", ROBERTA, 16, (48, 0.3)),
    "arabic": Workload("arcov19", "veracity", XLM_R, 16, (52, 0.5)),
    "articles": Workload("isot", "veracity", ROBERTA, 4, (450, 0.8), max_length=512, warm_up=2, timed=20),
}
if DEVICE.type == "cuda":  # its steps take milliseconds, and each new shape of batch has a cost of its own
    WORKLOADS = {name: replace(own, warm_up=100, timed=300) for name, own in WORKLOADS.items()}
SHORT = ("liar", "stance_pairs", "arabic")


def real_rows(workload: Workload, data_root: str) -> Iterator[tuple[str, str]]:
    """Flat, so that both sides read the same tokens. A reply is followed by its source."""
    source = Source(path=f"{data_root}/isot_sample", content="article") if workload.corpus == "isot" else Source()
    for thread in read_corpus(workload.corpus, source, data_root).threads:
        for post in thread.posts if thread.split in (None, "train") else ():
            (label,) = post.labels.get(workload.target) or thread.labels[workload.target]
            yield f"{post.text} {thread.posts[0].text}" if post.parent else post.text, label


def write_config(workload: Workload, data_root: str | None, folder: Path) -> Path:
    """Without a data root, the encoder and the texts are random."""
    rows = real_rows(workload, data_root) if data_root else random_rows(4000, *workload.lengths)
    encoder = workload.encoder if data_root else write_random_encoder(folder / "encoder", **SHAPES[workload.encoder])
    table = write_table(folder / "table.csv", ["text", "label"], rows)
    steps = workload.warm_up + workload.timed
    settings = {
        "run_dir": folder / "run",
        "trainer": {"max_steps": steps, "log_every_n_steps": min(workload.warm_up, 10), "val_check_interval": 10**6},
        "model.encoder": str(encoder),
        "data": {"batch_size": workload.batch_size, "max_length": workload.max_length},
        "data.corpora.table": {"path": table, "split": {"validation": 0.01, "test": 0}},
        "data.tasks.table": {"cleaning": "none", "class_balance": 0},
        "wandb.mode": "offline",
    }
    (folder / "config.yaml").write_text(load_config(settings).to_yaml())
    return folder / "config.yaml"


def prepare(workload: Workload, data_root: str | None, folder: Path) -> dict[str, Any]:
    """Write our configs and the peer's job, and say how much work an example is."""
    config = load_config(write_config(workload, data_root, folder))
    if workload.target == "stance" and data_root:  # as users train it: each post is encoded once
        task = {"corpus": workload.corpus, "target": workload.target}
        threads = load_config(folder / "config.yaml", {"data.root": data_root, "data.tasks.table": task})
        (folder / "threads.yaml").write_text(threads.to_yaml())
    run = Setup.of(config)
    task = run.data.tasks["table"]
    train = task.parts["train"]
    rows = [
        {"input_ids": task.table[int(train.rows[example])]["input_ids"], "labels": int(train.gold[example].argmax())}
        for step in range(workload.warm_up + workload.timed)
        for example in run.data.plan.step(step)[1]
    ]
    cut = workload.warm_up * workload.batch_size
    job = {"encoder": config.model.encoder, "batch_size": workload.batch_size, "precision": PRECISION}
    job |= {"labels": len(task.spec.labels), "warm_up": rows[:cut], "timed": rows[cut:]}
    (folder / "job.json").write_text(json.dumps(job))

    lengths, shape = [len(row["input_ids"]) for row in rows[cut:]], run.module.pretrained.config
    size, layers = shape.hidden_size, shape.num_hidden_layers
    # Forward and backward. Of the last layer, only attention and its three projections run on every token.
    flops = [6 * n * ((12 * layers - 9) * size**2 + 2 * layers * n * size) for n in lengths]
    return {
        "tokens_per_example": round(sum(lengths) / len(lengths), 1),
        "gflop_per_example": sum(flops) / len(flops) / 1e9,
    }


def ours(config: Path, warm_up: int, *flags: object) -> dict[str, float]:
    """Examples a second after the warm-up, and peak memory."""
    usage = python(HERE / "watched.py", config.with_name("gpu.json"), "fit", "--config", config, *flags)
    run = RunFolder(config.with_name("run"))
    speed = harmonic_mean([row["examples_per_second"] for row in run.history.read() if row["step"] > warm_up])
    shutil.rmtree(run.path)
    return {"speed": speed, "gb": json.loads(config.with_name("gpu.json").read_text()) or usage.gigabytes}


def trainer(folder: Path, *flags: str) -> dict[str, float]:
    usage = python(HERE / "trainer_peer.py", folder / "job.json", folder / "peer.json", *flags)
    speed, gpu_gigabytes = json.loads((folder / "peer.json").read_text())
    return {"speed": speed, "gb": gpu_gigabytes or usage.gigabytes}


def measure(folder: Path, warm_up: int, compiled: Sequence[str]) -> dict[str, Any]:
    """One round. Every ratio is against the faster of the Trainer's set-ups."""
    sides = {"trainer": trainer(folder), "ours": ours(folder / "config.yaml", warm_up)}
    if "trainer" in compiled:
        sides["trainer_compiled"] = trainer(folder, "compile")
    if "ours" in compiled:
        sides["ours_compiled"] = ours(folder / "config.yaml", warm_up, "--model.compile", "true")
    if (folder / "threads.yaml").exists():
        sides["ours_threads"] = ours(folder / "threads.yaml", warm_up)
    peer = max((own for name, own in sides.items() if name.startswith("trainer")), key=lambda own: own["speed"])
    for own in sides.values():
        own["ratio"], own["memory_ratio"] = own["speed"] / peer["speed"], own["gb"] / peer["gb"]
    return {name: {key: round(value, 3) for key, value in own.items()} for name, own in sides.items()}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--data_root", help="without it, weights and texts are random")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workloads", nargs="+", default=list(WORKLOADS), choices=list(WORKLOADS))
    parser.add_argument("--compile", nargs="+", default=[], choices=["trainer", "ours"], help="also time it compiled")
    options = parser.parse_args()

    results: dict[str, Any] = {}
    report = {"random": not options.data_root, "matmul_peak_gflops": round(matmul_peak()), "workloads": results}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.workloads:
            Path(scratch, name).mkdir()
            results[name] = prepare(WORKLOADS[name], options.data_root, Path(scratch, name)) | {"rounds": []}
        for _ in range(options.rounds):
            for name, result in results.items():
                result["rounds"].append(measure(Path(scratch, name), WORKLOADS[name].warm_up, options.compile))
                speed, ratio = (median(own["ours"][key] for own in result["rounds"]) for key in ("speed", "ratio"))
                share = speed * result["gflop_per_example"] / report["matmul_peak_gflops"]
                result |= {"median_ratio": ratio, "share_of_peak": round(share, 3)}
                print(name, result["rounds"][-1], f"{share:.0%} of the peak", flush=True)
                save(options.output, report)
    if set(SHORT) <= results.keys():
        report["geometric_mean"] = round(geometric_mean(results[name]["median_ratio"] for name in SHORT), 3)
        print(f"Geometric mean of the median ratios on short texts: {report['geometric_mean']}")
        save(options.output, report)


if __name__ == "__main__":
    main()
