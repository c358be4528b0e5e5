"""`affectnet explain`"""

import json
import logging
import re
from argparse import Namespace
from pathlib import Path

from rich.table import Table
from rich.text import Text

from affectnet.cli.options import Commands, add_table_options, named_columns
from affectnet.cli.printing import make_table, printable, show
from affectnet.errors import require
from affectnet.paths import exists, is_file
lazy from affectnet.analysis.destination import check_destination
lazy from affectnet.analysis.explanation import explanation_page
lazy from affectnet.files import write_json
lazy from affectnet.inference.explain import Decision, Explanation, notable
lazy from affectnet.inference.explained_thread import find_thread
lazy from affectnet.inference.predictor import Predictor
lazy from affectnet.inference.tables import layout_for, open_for
lazy from affectnet.storage.checkpoint import Checkpoint

_log = logging.getLogger(__name__)
_SHOWN_CHARACTERS = 1000


def register(commands: Commands) -> None:
    summary = "show what moved the decisions on one text or thread"
    parser = commands.add_parser("explain", help=summary, description=summary)
    parser.add_argument("checkpoint", metavar="RUN", help="a run folder or a .ckpt file")
    parser.add_argument("text", nargs="?", metavar="TEXT", help="the text to explain")
    parser.add_argument("--file", type=Path, help="a table that holds the text or thread, in place of TEXT")
    parser.add_argument("--thread", metavar="ID", help="the table's thread to explain")
    parser.add_argument("--post", metavar="ID", help="the table's post to explain (default: the thread's source)")
    parser.add_argument("--task", action="append", help="explain only this head; repeat it for several")
    parser.add_argument("--label", help="explain this label in place of the predicted ones")
    parser.add_argument("--output", "-o", type=Path, help="also write an .html or .json file")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is not an earlier page")
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument("--top", type=int, default=5, metavar="N", help="causes of each kind to list (default: 5)")
    parser.add_argument("--max_words", type=int, metavar="N", help="later words count as one (default: 100)")
    parser.add_argument("--max_replies", type=int, metavar="N", help="other posts that are read (default: 100)")
    parser.add_argument("--device", default="auto", help="cpu, cuda or cuda:N")
    add_table_options(parser, labels=False)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    _check(options)

    checkpoint = Checkpoint.load(options.checkpoint)
    # Effects are small differences, which half precision's rounding would drown.
    predictor = Predictor(checkpoint, tasks=options.task, device=options.device, precision="32")
    subject = options.text
    if options.file:
        table, columns = open_for(checkpoint, options.file, named_columns(options), options.encoding)
        subject = find_thread(layout_for(predictor, table, columns), options.thread, options.post)
    limits = {key: value for key in ("max_words", "max_replies") if (value := getattr(options, key)) is not None}
    explanation = predictor.explain(subject, post=options.post, label=options.label, **limits)

    if options.json:
        print(json.dumps(explanation.to_plain()))  # in ASCII, so that no control character reaches the terminal
    else:
        _print(explanation, options.top)
    if output := options.output:
        if output.suffix.lower() == ".json":
            write_json(output, explanation.to_plain())
        else:
            explanation_page(explanation, options.top).write(output, options.overwrite)
        _log.info(f"Wrote {output}.")


def _check(options: Namespace) -> None:
    text, output = options.text, options.output
    require((text is None) != (options.file is None), "Give either a TEXT or a --file. See `affectnet explain --help`.")
    require(options.top > 0, "--top must be above 0.")
    if text is not None:
        require(options.post is options.thread is None, "--post and --thread choose from a table: give --file.")
        require(not re.search("[\ud800-\udfff]", text), "TEXT is not valid UTF-8. Use --file with --encoding.")
        is_table = re.fullmatch(r"\S{1,200}\.(csv|tsv|jsonl?|xlsx|parquet)(\.gz)?", text) and is_file(Path(text))
        require(not is_table, f"{text} is a file. To explain a row of it, give --file {text}.")
    if not output:
        return
    require(output.suffix.lower() in (".html", ".json"), f"--output must end in .html or .json: {output}")
    require(not options.file or output.resolve() != options.file.resolve(), "--output is the input file.")
    if output.suffix.lower() == ".json":
        require(options.overwrite or not exists(output), f"{output} exists. Choose another, or add --overwrite.")
    else:
        check_destination(output, options.overwrite)


def _print(explanation: Explanation, top: int) -> None:
    for decision in explanation.decisions:
        title = Text(printable(f"{decision.task}: {decision.label}, probability {decision.probability:.3f}"), "bold")
        heading = Table.grid()
        heading.add_column(overflow="fold")
        for row in (title, _highlighted(explanation.text, decision)):
            heading.add_row(row)
        show(heading, _causes(decision, top))
    show("An effect is how far the probability falls without that cause: + speaks for the label.", *explanation.notes)


def _highlighted(text: str, decision: Decision) -> Text:
    line = Text()
    for piece, effect in decision.pieces(text):
        colour, strength = "dodger_blue2" if effect > 0 else "dark_orange3", decision.strength(effect)
        line.append(printable(piece), f"white on {colour}" if strength > 0.5 else colour if strength > 0.15 else "")
    line.truncate(_SHOWN_CHARACTERS, overflow="ellipsis")
    return line


def _causes(decision: Decision, top: int) -> Table | str:
    rows = [
        *(("word", word.text, word.effect) for word in notable(decision.words, top)),
        *(("post", f"{post.id}: {post.text}", post.effect) for post in notable(decision.posts, top)),
        *(("signal", f"{own.text} ({own.value:+.1f} sd)", own.effect) for own in notable(decision.signals, top)),
    ]
    table = make_table("cause", "effect")
    table.add_column("", overflow="fold")  # last, so that right-to-left text cannot reorder the figures
    for kind, text, effect in rows:
        cell = Text(printable(text))
        cell.truncate(100, overflow="ellipsis")
        table.add_row(kind, f"{effect:+.3f}", cell)
    return table if rows else "Nothing that can be taken out moves it.\n"
