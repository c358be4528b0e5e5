"""Write the tables of docs/results.md from the files that record.py keeps: python benchmarks/results_page.py"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from record import RESULTS, Record

from affectnet.cli.compare import describe_contrast, describe_score, describe_seeds, markdown_table
from affectnet.experiments.comparison import METRICS, Contrast, Score
from affectnet.files import read_json, replacing

PAGE = Path(__file__).parent.parent / "docs" / "results.md"
_SCORE_HEADINGS = ("Rows", "Accuracy", "Macro-F1", "Macro-F1 by seed")


@dataclass(frozen=True)
class Benchmark:
    title: str
    published: str = ""
    """Accuracy / macro-F1, and the source's label among the page's links."""
    targets: dict[str, float] = field(default_factory=dict)
    """For `accuracy`, `macro_f1`, `over_tfidf` or a label's F1."""


BENCHMARKS = {  # by corpus and number of labels
    ("rumoureval2017", 4): Benchmark(
        "RumourEval 2017 stance",
        "0.783 / 0.543, [Kaushal]; 0.795 / 0.47, [Pamungkas]",
        {"macro_f1": 0.60, "deny": 0.35, "accuracy": 0.78},
    ),
    ("rumoureval2017", 3): Benchmark("RumourEval 2017 veracity", "0.536 / -, NileTMRG in [Derczynski]"),
    ("rumoureval2019", 4): Benchmark(
        "RumourEval 2019 stance",
        "- / 0.619, BLCU's ensemble in [Gorrell]; 0.836 / 0.604, [Kaushal]",
        {"macro_f1": 0.62},
    ),
    ("rumoureval2019", 3): Benchmark(
        "RumourEval 2019 veracity", "- / 0.577, eventAI, and the runner-up 0.286, in [Gorrell]", {"macro_f1": 0.45}
    ),
    ("popat", 2): Benchmark("PolitiFact (Popat), claim only", "0.613 / 0.616, [Giachanou]", {"macro_f1": 0.63}),
    ("liar", 6): Benchmark("LIAR, six ratings", "0.27 / -, [Wang]", {"accuracy": 0.29}),
    ("liar", 2): Benchmark("LIAR, binary", "0.624 / -, an SVM in [arXiv 2512.18533]", {"accuracy": 0.66}),
    ("goemotions", 7): Benchmark("GoEmotions, Ekman", "- / 0.64, [Demszky]", {"macro_f1": 0.65}),
    ("goemotions", 28): Benchmark("GoEmotions, all labels", "- / 0.46, [Demszky]"),
    ("fakenewsnet", 2): Benchmark("FakeNewsNet, our split", targets={"over_tfidf": 0.03}),
    ("arcov19", 2): Benchmark("ArCOV19-Rumors, our split", targets={"over_tfidf": 0.03}),
    ("austr", 3): Benchmark("AuSTR stance, our split"),
    ("emotional_tone", 8): Benchmark(
        "Emotional Tone, our split", "0.681 / - on its own split, [Al-Khatib]", {"over_tfidf": 0.03}
    ),
}


@dataclass(frozen=True)
class Result:
    """One task of one recipe."""

    benchmark: Benchmark
    title: str
    recipe: str
    task: Record


def page(text: str, results: Path = RESULTS) -> str:
    """The text with each stretch from `<!-- NAME -->` to `<!-- end -->` written afresh."""
    recipes, questions = (
        {path.stem: read_json(path) for path in sorted(results.glob(f"{kind}/*.json"))}
        for kind in ("recipes", "questions")
    )
    known = list(BENCHMARKS.values())
    rows = [_result(name, task, own) for name, recipe in recipes.items() for task, own in recipe["tasks"].items()]
    rows.sort(key=lambda row: known.index(row.benchmark) if row.benchmark in known else len(known))
    parts = {
        "scores": _table(_scores(rows)),
        "targets": _table(_targets([row for row in rows if not recipes[row.recipe]["small"]])),
        "replies": _table(_replies(rows)),
        "costs": _table(_costs(recipes)),
        "questions": "\n\n".join(*_question(own) for own in questions.values()) or "Not measured.",
    }
    return re.sub(r"(?s)(<!-- (\w+) -->).*?(<!-- end -->)", lambda at: f"{at[1]}\n\n{parts[at[2]]}\n\n{at[3]}", text)


def _result(recipe: str, name: str, task: Record) -> Result:
    benchmark = BENCHMARKS.get((task["corpus"], len(task["f1"])), Benchmark(f"`{name}`"))
    if task["folds"]:  # not the rows that the published figures and the targets speak of
        benchmark = Benchmark(f"{benchmark.title}, cross-validated")
    if task["content"] != "title":  # nor the inputs
        benchmark = Benchmark(f"{benchmark.title}, with {task['content']}")
    return Result(benchmark, ", ".join([benchmark.title, *(task["subset"] or ())]), recipe, task)


def _scores(rows: list[Result]) -> Iterator[list[str]]:
    yield ["Task", "Recipe", *_SCORE_HEADINGS, "TF-IDF", "Commonest label", "Published"]
    for row in rows:
        baselines = (row.task["baselines"].get(name) for name in ("tfidf", "majority"))
        pairs = (f"{own['accuracy']:.3f} / {own['macro_f1']:.3f}" if own else "" for own in baselines)
        yield [row.title, f"`{row.recipe}`", *_score_cells(row.task), *pairs, row.benchmark.published]


def _replies(rows: list[Result]) -> Iterator[list[str]]:
    yield ["Task", "Recipe", *_SCORE_HEADINGS]
    for row in rows:
        if "replies" in row.task:
            yield [row.title, f"`{row.recipe}`", *_score_cells(row.task["replies"])]


def _targets(rows: list[Result]) -> Iterator[list[str]]:
    yield ["Task", "Score", "Target", "Recipe", "Mean", "Outcome"]
    names = {"accuracy": "Accuracy", "macro_f1": "Macro-F1", "over_tfidf": "Macro-F1 less TF-IDF's"}
    for benchmark in BENCHMARKS.values():
        measured = [row for row in rows if row.benchmark is benchmark]
        for key, target in benchmark.targets.items():
            aim = [names.get(key, f"F1 of `{key}`"), f"{target:.2f}"]
            if not measured:
                yield [benchmark.title, *aim, "", "", "Not measured"]
            for row in measured:
                mean = _mean(row.task, key)
                yield [row.title, *aim, f"`{row.recipe}`", f"{mean:.3f}", "**Met**" if mean >= target else "Missed"]


def _mean(task: Record, key: str) -> float:
    if key == "over_tfidf":
        return _mean(task, "macro_f1") - task["baselines"]["tfidf"]["macro_f1"]
    return fmean(task[key]["seeds"] if key in METRICS else task["f1"][key])


def _costs(recipes: dict[str, Record]) -> Iterator[list[str]]:
    yield ["Recipe", "Encoder", "Seeds", "Minutes a seed", "Peak memory", "Hardware", "Command"]
    for name, own in recipes.items():
        seeds, memory = ", ".join(map(str, own["seeds"])), f"{own['peak_gb']:.1f} GB" if own["peak_gb"] else ""
        yield [
            f"`{name}`",
            own["encoder"],
            seeds,
            f"{own['minutes']:.1f}",
            memory,
            own["hardware"],
            f"`{own['command']}`",
        ]


def _question(record: Record) -> Iterator[str]:
    comparison = record["comparison"]
    yield f"### {record['question']}"
    yield f"```bash\n{record['command']}\n```"
    for task, scores in comparison["tasks"].items():
        contrasts = {own["system"]: Contrast(**own) for own in comparison["contrasts"] if own["task"] == task}
        kind = "replies" if comparison["replies_only"] else "rows"
        encoder = f", with {record['encoder']}" if record["encoder"] else ""
        yield f"`{task}`: {scores['rows']:,} {comparison['split']} {kind} in {scores['threads']:,} threads{encoder}."
        table = [["System", "Macro-F1", "By seed", "Less the first", "Holm p"]]
        for name, own in scores["systems"].items():
            score = Score(**own["macro_f1"])
            _, difference, _, p_holm, _ = describe_contrast(contrasts[name]) if name in contrasts else [""] * 5
            table.append([f"`{name}`", describe_score(score), describe_seeds(score), difference, p_holm])
        yield markdown_table(table)
        if contrasts:
            yield "\n".join(f"- {own.verdict}" for own in contrasts.values())


def _score_cells(task: Record) -> list[str]:
    scores = [Score(**task[key]) for key in ("accuracy", "macro_f1")]
    # A run whose predictions were not kept has no interval.
    cells = (f"{own.mean:.3f}" if own.low is None else describe_score(own) for own in scores)
    return [f"{task['rows']:,}", *cells, describe_seeds(scores[1])]


def _table(rows: Iterator[list[str]]) -> str:
    table = list(rows)
    return markdown_table(table) if table[1:] else "Not measured."


if __name__ == "__main__":
    written = page(PAGE.read_text(encoding="utf-8"))
    with replacing(PAGE) as file:
        file.write(written)
