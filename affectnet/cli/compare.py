"""`affectnet compare`"""

import json
import re
from argparse import Namespace
from collections.abc import Iterator

from rich.table import Table

from affectnet.cli.options import Commands, Parser
from affectnet.cli.printing import make_table, printable, show
lazy from affectnet.experiments.comparison import METRICS, Comparison, Contrast, Score, compare

Block = str | list[list[str]]
"""A paragraph, or a table whose first row is its heading."""


def register(commands: Commands) -> None:
    summary = "tell whether runs differ by more than chance"
    parser = commands.add_parser("compare", help=summary, description=summary)
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run or a folder of seeds; the first is the reference")
    parser.add_argument("--task", action="append", default=[], help="only this task; repeat it")
    parser.add_argument("--all_pairs", action="store_true", help="test every pair, not only each against the first")
    add_comparison_options(parser)
    parser.add_argument("--data_root", help="where --replies_only finds the corpora, if they have moved")
    parser.set_defaults(run=run)


def add_comparison_options(parser: Parser) -> None:
    group = parser.add_argument_group("the comparison")
    group.add_argument("--split", choices=("test", "validation"), default="test", help="default: test")
    group.add_argument("--metric", choices=("macro_f1", "accuracy"), default="macro_f1", help="the score to test")
    group.add_argument("--replies_only", action="store_true", help="score replies alone, without the source posts")
    group.add_argument("--format", choices=("terminal", "markdown", "json"), default="terminal")


def run(options: Namespace) -> None:
    comparison = compare(
        options.runs,
        split=options.split,
        metric=options.metric,
        tasks=options.task,
        replies_only=options.replies_only,
        all_pairs=options.all_pairs,
        data_root=options.data_root,
    )
    print_comparison(comparison, options.format)


def print_comparison(comparison: Comparison, format: str) -> None:
    if format == "json":
        print(json.dumps(comparison.to_plain(), indent=2))
    elif format == "markdown":
        print("\n\n".join(map(_markdown, _blocks(comparison))))
    else:
        show(*map(_terminal, _blocks(comparison)))


def _blocks(comparison: Comparison) -> Iterator[Block]:
    metric, kind = METRICS[comparison.metric], "replies" if comparison.replies_only else "rows"
    for task, scores in comparison.tasks.items():
        yield f"{task}: {scores.rows:,} {comparison.split} {kind} in {scores.threads:,} threads"
        yield [
            ["system", *METRICS.values(), f"{metric} by seed"],
            *(
                [name, *(describe_score(own[key]) for key in METRICS), describe_seeds(own[comparison.metric])]
                for name, own in scores.systems.items()
            ),
        ]
        if contrasts := [own for own in comparison.contrasts if own.task == task]:
            yield [["difference", metric, "p", "Holm p", "McNemar p by seed"], *map(describe_contrast, contrasts)]
    yield "Means ± the seeds' standard deviation, with 95% intervals over threads and, given several, seeds."
    yield from comparison.notes
    yield from (f"{own.task}: {own.verdict}" for own in comparison.contrasts)


def describe_score(score: Score) -> str:
    spread = "" if score.sd is None else f" ± {score.sd:.3f}"
    return f"{score.mean:.3f}{spread} ({score.low:.3f}, {score.high:.3f})"


def describe_seeds(score: Score) -> str:
    return " ".join(f"{own:.3f}" for own in score.seeds)


def describe_contrast(own: Contrast) -> list[str]:
    def p(value: float) -> str:
        return f"{value:.3f}" if value >= 0.001 else "<0.001"

    return [
        f"{own.system} - {own.reference}",
        f"{own.difference:+.3f} ({own.low:+.3f}, {own.high:+.3f})",
        p(own.p),
        p(own.p_holm),
        " ".join(p(test["p"]) for test in own.mcnemar),
    ]


def _terminal(block: Block) -> str | Table:
    if isinstance(block, str):
        return printable(block)
    table = make_table(*block[0])
    for column in table.columns:
        column.no_wrap, column.overflow = False, "fold"  # a narrow terminal must not cut a figure off
    for row in block[1:]:
        table.add_row(*map(printable, row))
    return table


def _markdown(block: Block) -> str:
    if isinstance(block, str):
        return re.sub(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(block))
    return markdown_table([[_markdown(cell) for cell in row] for row in block])


def markdown_table(table: list[list[str]]) -> str:
    heading, *rows = table
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])
