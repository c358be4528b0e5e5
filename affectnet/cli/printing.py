"""Tables for the terminal."""

import re
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from affectnet.corpora.records import SPLITS
lazy from affectnet.experiments.inspection import DataReport
lazy from affectnet.experiments.results import Metrics

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_DIRECTION = re.compile(r"[\u202a-\u202e\u2066-\u2069]")


def print_scores(metrics: Metrics) -> None:
    def figure(scores: dict[str, Any], key: str) -> str:
        return f"{scores[key]:.3f}" if key in scores else "-"

    def figures(scores: dict[str, Any]) -> list[str]:
        return [figure(scores, key) for key in ("accuracy", "macro_f1", "ece")]

    def pair(scores: dict[str, Any]) -> str:
        return f"{figure(scores, 'accuracy')} / {figure(scores, 'macro_f1')}"

    table = make_table("task", "split", "n", "accuracy", "macro-F1", "ECE", "majority", "TF-IDF")
    notes = ["ECE is the expected calibration error. The baselines show accuracy / macro-F1."]
    for task, own in metrics.items():
        split = "test" if "test" in own else "validation"
        scores, baselines = own[split], [own["baselines"].get(name, {}) for name in ("majority", "tfidf")]
        table.add_row(
            task,
            split,
            f"{scores['n']:,}",
            *figures(scores),
            *map(pair, baselines),
        )
        if "folds" in scores:
            notes.append(
                f"{task}: means over {len(scores['folds'])} folds; macro-F1 has a standard deviation of "
                f"{scores['macro_f1_sd']:.3f}, and is {scores['pooled']['macro_f1']:.3f} over all rows together."
            )
        if "rmse" in scores:
            notes.append(f"{task}: RMSE {scores['rmse']:.3f}.")
        if unseen := scores.get("unseen"):
            table.add_row(task, "unseen", f"{unseen['n']:,}", *figures(unseen))
            notes.append(
                f"{task}: the checkpoint or an ancestor trained on {scores['seen_in_training']:,} of these rows; "
                "'unseen' leaves them out."
            )
    show(table, *notes)


def print_data(report: DataReport) -> None:
    for name, corpus in report.corpora.items():
        posts = sum(len(thread.posts) for thread in corpus.threads)
        show(
            f"{name}: {len(corpus.threads):,} threads, {posts:,} posts.",
            *(f"  {printable(note)}" for note in corpus.notes),
        )
    for name, task in report.tasks.items():
        table = make_table(f"{name} ({task.head})", *SPLITS, "all")
        for label, counts in [*task.labels.items(), ("examples", task.examples)]:
            table.add_row(printable(label), *(f"{count:,}" for count in (*counts.values(), sum(counts.values()))))
        show(
            table,
            f"{task.left_out:,} training examples repeat held-out rows, and will be left out of training.",
            f"{task.conflicts:,} texts occur with different labels.",
        )


def printable(text: str) -> str:
    """A user's text on one line, with a terminal's control codes spelt out and no override of its direction."""
    return _CONTROL.sub(lambda code: " " if code[0].isspace() else repr(code[0])[1:-1], _DIRECTION.sub("", text))


def make_table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column(first, overflow="fold")
    for name in others:
        table.add_column(name, justify="right", no_wrap=True)
    return table


def show(*items: Table | str) -> None:
    console = Console(markup=False, emoji=False, highlight=False)  # labels and paths are users' text
    if not console.is_terminal:
        console.width = 200
    for item in items:
        console.print(item, soft_wrap=isinstance(item, str))
