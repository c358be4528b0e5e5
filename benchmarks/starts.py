"""Does another starting encoder help? RumourEval 2019 stance, scored on validation rows alone.

    python benchmarks/starts.py --data_root ~/data --run_dir checkpoints/starts minilm minilm-emotion
    affectnet compare checkpoints/starts/minilm checkpoints/starts/minilm-emotion --split validation

These rows hold 2017's test set, so nothing that is chosen on them may go into the 2017 recipe.
"""

import argparse
import logging
from pathlib import Path

from affectnet.experiments.config import Tree, load_config
from affectnet.experiments.fit import fit

STANCE = ("studies/stance-for-veracity", {"data.tasks.veracity": None})
EMOTION = ("studies/emotion-for-stance", {"data.tasks": {"stance": None, "goemotions.examples_per_epoch": 15000}})


def encoder(name: str, learning_rate: float, pooling: str | None = None) -> Tree:
    return {"model": {"encoder": name, "pooling": pooling, "learning_rate": learning_rate}}


ARMS: dict[str, Tree] = {
    "minilm": {},
    "minilm-emotion": {},
    "roberta": encoder("FacebookAI/roberta-base", 3e-5),
    "roberta-mean": encoder("FacebookAI/roberta-base", 6e-5, "mean"),
    "mpnet": encoder("sentence-transformers/all-mpnet-base-v2", 5e-5, "mean"),  # trained on sentence pairs, NLI's too
    "modernbert": encoder("answerdotai/ModernBERT-base", 5e-5),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("arms", nargs="+", choices=ARMS)
    parser.add_argument("--data_root", required=True)
    parser.add_argument("--run_dir", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("affectnet").setLevel(logging.INFO)

    def train(folder: Path, *sources: str | Tree) -> Path:
        fit(load_config(*sources, {"run_dir": folder, "data.root": options.data_root}), test=False)
        return folder

    for arm in options.arms:
        parent = train(options.run_dir / "emotion", *EMOTION) if arm == "minilm-emotion" else None
        for seed in range(options.seeds):
            folder = options.run_dir / arm / f"seed-{seed}"
            train(folder, *STANCE, ARMS[arm], {"init_from": parent, "seed_everything": seed})


if __name__ == "__main__":
    main()
