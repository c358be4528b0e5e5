"""Does encoding each post once cost accuracy? Validation macro-F1 of RumourEval 2017 stance, both ways.

python benchmarks/stance_parity.py --data_root ~/data --run_dir checkpoints/parity
"""

import argparse
import csv
from pathlib import Path

from affectnet.corpora.catalog import read_corpus
from affectnet.corpora.source import Source
from affectnet.experiments.config import load_config
from affectnet.experiments.fit import fit


def write_pairs(data_root: str, path: Path) -> None:
    """The pair model's input: each reply and its source as one text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "stance", "split"])
        for thread in read_corpus("rumoureval2017", Source(), data_root).threads:
            for post in thread.posts:
                text = f"{post.text} || {thread.posts[0].text}" if post.parent else post.text
                writer.writerow([post.id, text, *post.labels["stance"], thread.split])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data_root", required=True)
    parser.add_argument("--run_dir", type=Path, required=True)
    parser.add_argument("--encoder", default="distilbert/distilroberta-base")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--arms", nargs="+", default=["pairs", "rumoureval2017"])
    options = parser.parse_args()

    pairs = options.run_dir / "pairs.csv"
    if "pairs" in options.arms:
        write_pairs(options.data_root, pairs)
    for arm in options.arms:
        settings = {
            "run_dir": options.run_dir / f"{arm}-{options.seed}",
            "seed_everything": options.seed,
            "trainer": {"max_epochs": 2, "val_check_interval": 0.5},
            "model": {"encoder": options.encoder, "learning_rate": 4e-5},
            # The leak check would treat the two differently, since a pair contains its source.
            "data": {"root": options.data_root, "batch_size": 16, "keep_leaks": True, "corpora.pairs.path": pairs},
            "data.tasks.stance": {"corpus": arm, "target": "stance"},
            "wandb.mode": "disabled",
        }
        metrics = fit(load_config(settings), test=False)
        assert metrics is not None
        print(arm, {key: round(metrics["stance"]["validation"][key], 3) for key in ("accuracy", "macro_f1")})


if __name__ == "__main__":
    main()
