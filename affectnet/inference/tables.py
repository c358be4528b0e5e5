"""Scores a table of any size in flat memory, and gives its rows back in their order."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from affectnet.corpora.records import Thread
from affectnet.corpora.source import Columns, Source
from affectnet.corpora.tables.layout import Layout
from affectnet.corpora.tables.rows import Row, Table, open_table
from affectnet.errors import UserError
from affectnet.inference.scorer import Outputs, Prediction, Scorer, in_chunks
from affectnet.inference.spool import spooling
from affectnet.storage.checkpoint import Checkpoint


def open_for(checkpoint: Checkpoint, path: Path, named: dict[str, str], encoding: str | None) -> tuple[Table, Columns]:
    """Columns that are not `named` are those that the checkpoint was trained on, if the table has them."""
    trained, encoding = checkpoint.table_columns(), encoding or Source.encoding
    try:
        table = open_table(path, expect=[named.get("text") or trained.get("text", Columns.text)], encoding=encoding)
    except UserError:
        if "text" in named:
            raise
        table = open_table(path, expect=[Columns.text], encoding=encoding)
    roles = ("text", "id", "thread", "parent", "time")
    found: dict[str, Any] = {role: name for role in roles if (name := trained.get(role)) and table.find(name)}
    found.update(named)
    return table, Columns(**found)


def layout_for(scorer: Scorer, table: Table, columns: Columns) -> Layout:
    """It leaves out the times and metadata that no signal reads, so that a malformed one stops nothing."""
    layout = Layout.of(table, replace(columns, extra=scorer.text_columns))
    facts = {table.find(name) for kind, name in scorer.signal_columns if kind in ("content", "structure")}
    reads_users = any(kind == "user" for kind, _ in scorer.signal_columns)
    read = [name for name in table.header if name in facts or (reads_users and name.strip().lower().startswith("user"))]
    return replace(layout, table=replace(table, header=read), time=layout.time if reads_users else None)


def score_table(scorer: Scorer, table: Table, columns: Columns) -> Iterator[tuple[Row, Prediction]]:
    layout = layout_for(scorer, table, columns)
    if layout.threaded:
        yield from zip(table, _score_threads(scorer, table, layout), strict=True)
        return
    for rows, outputs in _scored(scorer, ((Thread("", [layout.post(row)]), row) for row in table)):
        yield from zip(rows, scorer.describe(outputs), strict=True)


def _score_threads(scorer: Scorer, table: Table, layout: Layout) -> Iterator[Prediction]:
    record = np.dtype([(name, np.float32, (len(task.labels),)) for name, task in scorer.tasks.items()])
    with spooling() as spool:
        threads = spool.threads((layout.post(row), layout.thread_id(row)) for row in table)
        for numbers, outputs in _scored(scorer, threads):
            values = np.concatenate([outputs[name] for name in scorer.tasks], axis=1)
            spool.keep(zip((*own for own in numbers), map(bytes, values), strict=True))
        for results in in_chunks(spool.results()):
            records = np.frombuffer(b"".join(results), record)
            yield from scorer.describe({name: records[name] for name in scorer.tasks})


def _scored[T](scorer: Scorer, threads: Iterable[tuple[Thread, T]]) -> Iterator[tuple[list[T], Outputs]]:
    """Chunk by chunk: what came with each thread, and the outputs for all their posts."""
    waiting: deque[list[T]] = deque()

    def chunks() -> Iterator[list[Thread]]:
        for chunk in in_chunks(threads, lambda pair: len(pair[0].posts)):
            waiting.append([other for _, other in chunk])
            yield [thread for thread, _ in chunk]

    for outputs in scorer.stream(chunks()):
        yield waiting.popleft(), outputs
