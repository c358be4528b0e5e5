"""Every reader, signal, recipe and command, and `Predictor`, on a small and a ten times larger input.

    python benchmarks/features.py --data_root ~/data [--groups readers signals]

Each is timed in a fork of one process that has loaded the libraries, with cold caches unless it says otherwise.
The encoder is tiny and random, so that the times are those of affectnet's own code.
"""

import gzip
import json
import os
import pkgutil
import re
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from harness import make_parser, python, save, write_random_encoder
from tenth import write_tenth

import affectnet
from affectnet.cli.main import run
from affectnet.corpora.catalog import FORMATS, read_corpus
from affectnet.corpora.records import Thread
from affectnet.corpora.source import Source
from affectnet.errors import UserError
from affectnet.signals.catalog import KINDS, load_signal
from affectnet.signals.config import SignalConfig

TINY = {"model_type": "roberta", "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
PAPERS = ("emocred-lexi", "ein", "stance-svm", "foreal", "arabic-rumor-arcov19")
CONFIGS = Path(affectnet.__file__).with_name("configs")

Jobs = Iterator[tuple[str, Callable[[], object]]]


@dataclass
class Size:
    root: Path
    """The corpora."""
    posts: int
    """In the tables."""
    folder: Path
    encoder: Path

    @cached_property
    def threads(self) -> list[Thread]:
        """PHEME's, from all its events."""
        threads = read_corpus("pheme", Source(), str(self.root)).threads
        return threads[:: max(1, sum(len(thread.posts) for thread in threads) // self.posts)]

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [
            (post.id, thread.id, post.parent, post.text, *next(iter(thread.labels.values())))
            for thread in self.threads
            for post in thread.posts
        ]
        return pd.DataFrame(rows, columns=["id", "thread", "parent", "text", "label"]).drop_duplicates("id")

    @property
    def training(self) -> tuple[object, ...]:
        flags = {"--encoder": self.encoder, "--epochs": 1, "--data_root": self.root, "--data.allow_uncovered": "true"}
        return *(*flag for flag in flags.items()), "--wandb.mode", "offline"


def command(*arguments: object) -> Callable[[], None]:
    return partial(_run, [str(argument) for argument in arguments])


def _run(arguments: list[str]) -> None:
    if run(arguments):
        raise UserError(f"affectnet {' '.join(arguments)} failed")


def readers(size: Size) -> Jobs:
    for name, entry in FORMATS.items():
        if name != "sample" and (entry.parts or (entry.folder and (size.root / entry.folder).exists())):
            yield name, partial(read_corpus, name, Source(), str(size.root))
    table = size.table
    writers = {
        "csv": partial(table.to_csv, index=False),
        "csv.gz": lambda path: path.write_bytes(gzip.compress(table.to_csv(index=False).encode())),
        "jsonl": partial(table.to_json, orient="records", lines=True),
        "parquet": table.to_parquet,
        "xlsx": partial(table.map(lambda cell: cell and re.sub(r"[\0-\x1f]", " ", str(cell))).to_excel, index=False),
    }
    for suffix, write in writers.items():
        write(path := size.folder / f"table.{suffix}")
        yield path.name, partial(read_corpus, "table", Source(path=str(path)))


def signals(size: Size) -> Jobs:
    threads = size.threads
    for kind in KINDS:
        try:
            load_signal(kind, SignalConfig(), str(size.root))
        except UserError:
            continue  # its lexicon is not here; a model signal is timed in papers/foreal
        yield kind, lambda kind=kind: load_signal(kind, SignalConfig(), str(size.root)).transform(threads)


def recipes(size: Size) -> Jobs:
    names = [path.stem for path in sorted(CONFIGS.glob("*.yaml")) if path.stem != "quickstart"]
    for name in (*names, *(f"papers/{paper}" for paper in PAPERS)):
        yield name, command("fit", "--config", name, *size.training, "--run_dir", size.folder / name)


def commands(size: Size) -> Jobs:
    folder, table, longest = size.folder, size.folder / "posts.csv", size.folder / "thread.csv"
    size.table.to_csv(table, index=False)
    thread = size.table[size.table.thread == size.table.thread.mode()[0]]
    thread.head(size.posts // 400).to_csv(longest, index=False)
    first, second, data = folder / "first", folder / "second", ("--train_file", table, *size.training)
    yield "data list", command("data", "list", "--data_root", size.root)
    yield "data check", command("data", "check", table)
    yield "fit", command("fit", *data, "--run_dir", first)
    yield "fit, data cached", command("fit", *data, "--run_dir", second, "--seed_everything", 1)
    yield "fit --init_from", command("fit", *data, "--run_dir", folder / "tuned", "--init_from", first)
    yield "test", command("test", first)
    yield "predict", command("predict", first, table, "--output", folder / "scores.jsonl")
    yield "submit --dry_run", command("submit", *data, "--run_dir", folder / "job", "--dry_run")
    yield "compare", command("compare", first, second)
    ablation = ("--data.tasks.table.signals", "[emolex]", "--seeds", 1, "--run_dir", folder / "ablation")
    yield "ablate, two runs", command("ablate", *data, *ablation)
    search = ("--param", "model.dropout=choice:0,0.1", "--trials", 2, "--run_dir", folder / "sweep")
    yield "sweep, two trials", command("sweep", *data, *search)
    yield "analyze", command("analyze", table, "--output", folder / "analysis.html")
    yield "report", command("report", first)
    yield "explain", command("explain", first, "--file", longest)
    yield "export", command("export", first, "--output", folder / "exported")
    texts = list(size.table.text)
    yield "Predictor, all texts at once", lambda: affectnet.Predictor.load(first).predict(texts)
    yield "Predictor, a tenth one by one", lambda: list(map(affectnet.Predictor.load(first).predict, texts[::10]))


GROUPS = {jobs.__name__: jobs for jobs in (readers, signals, recipes, commands)}
_job: Callable[[], object]


def in_fork(job: Callable[[], object], log: Path) -> dict[str, float]:
    global _job  # a fork inherits it, where an argument would have to be pickled
    _job = job
    with ProcessPoolExecutor(1, get_context("fork")) as fork:
        try:
            return fork.submit(_time_job, log).result()
        except UserError as error:
            raise SystemExit(f"{log.read_text()}{error}") from error


def _time_job(log: Path) -> dict[str, float]:
    with log.open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    start, held = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    _job()
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - held
    return {"seconds": round(time.perf_counter() - start, 3), "added_mb": round(grown / 1024)}


def write_encoder(root: Path, folder: Path) -> None:
    threads = (*read_corpus(name, Source(), str(root)).threads for name in ("liar", "arcov19"))
    counts = Counter([*re.findall(r"\w+|[^\w\s]+", thread.posts[0].text) for thread in threads])
    words = [word for word, _ in counts.most_common(20_000)]
    write_random_encoder(folder, words, vocab_size=len(words) + 4, intermediate_size=64, **TINY)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--data_root", type=Path, required=True)
    parser.add_argument("--groups", nargs="+", default=list(GROUPS), choices=list(GROUPS))
    options = parser.parse_args()

    results: dict[str, object] = {"help_seconds": round(python("-m", "affectnet", "--help").seconds, 2)}
    for module in pkgutil.walk_packages(affectnet.__path__, "affectnet."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    with tempfile.TemporaryDirectory() as scratch:
        folder, root = Path(scratch), options.data_root.expanduser().absolute()
        os.environ["AFFECTNET_HOME"], encoder, log = scratch, folder / "encoder", folder / "log"
        in_fork(partial(write_encoder, root, encoder), log)
        small = Size(write_tenth(root, folder / "tenth"), 2_000, Path(tempfile.mkdtemp(dir=folder)), encoder)
        large = Size(root, 20_000, Path(tempfile.mkdtemp(dir=folder)), encoder)
        for group in options.groups:
            results[group] = figures = {}
            for (name, on_small), (_, on_large) in zip(GROUPS[group](small), GROUPS[group](large), strict=True):
                figures[name] = {"small": in_fork(on_small, log), "large": in_fork(on_large, log)}
                print(group, name, json.dumps(figures[name]), flush=True)
                save(options.output, results)


if __name__ == "__main__":
    main()
