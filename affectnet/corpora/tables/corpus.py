"""A user's own tables, or a Hub dataset, as a corpus: single texts, or threads if the rows are linked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from affectnet.corpora.labels import label_key
from affectnet.corpora.records import Corpus, HeadKind, Post, Split, Thread
from affectnet.corpora.source import Columns, Source
from affectnet.corpora.tables.cells import cell_text, is_rounded
from affectnet.corpora.tables.hub import open_hub
from affectnet.corpora.tables.layout import Layout
from affectnet.corpora.tables.remarks import missing_parents, remarks, separate_ids
from affectnet.corpora.tables.rows import Row, Table, open_table
from affectnet.corpora.tables.targets import LabelColumn
from affectnet.corpora.threads import build_thread, unnamed_threads
from affectnet.errors import UserError

_HEADS: dict[str, HeadKind] = {"label": "credibility", "stance": "stance", "emotion": "emotion"}
SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass(slots=True)
class _Entry:
    """A row's post, and what the row says about its thread."""

    post: Post
    thread: str | None
    split: Split | None
    group: str | None


def read_table(path: Path, source: Source) -> Corpus:
    """Threads of the main file have no split unless it has a split column."""
    return _read({None: _open(path, source), **_held_out_files(source)}, source.columns, [])


def read_hub(name: str, source: Source) -> Corpus:
    """A dataset's validation and test splits are kept; its train split is treated as a main file."""
    tables: dict[Split | None, Table] = {}
    notes = []
    for split_name, table in open_hub(name, source.subset).items():
        split = SPLIT_NAMES.get(label_key(split_name))
        if split is None:
            notes.append(f"The split {split_name!r} is not train, validation or test, and was left out.")
        else:
            tables[None if split == "train" else split] = table
    if not tables:
        raise UserError(f"{name} has no split named train, validation or test. Save it as a table file.")
    corpus = _read(tables | _held_out_files(source), source.columns, notes)
    if {"validation", "test"} <= tables.keys():
        for thread in corpus.threads:
            thread.split = thread.split or "train"
    return corpus


def _open(path: Path, source: Source) -> Table:
    return open_table(path, expect=[source.columns.text], encoding=source.encoding)


def _held_out_files(source: Source) -> dict[Split | None, Table]:
    return {split: _open(path, source) for split, path in source.held_out_files().items()}


def _read(tables: dict[Split | None, Table], columns: Columns, notes: list[str]) -> Corpus:
    corpus = Corpus([], {}, notes)
    targets: dict[str, LabelColumn] = {}
    files = {}
    for split, table in tables.items():
        layout = Layout.of(table, columns)
        if split is None:
            for named in filter(None, (columns.split, columns.group)):
                table.require(named)
        entries = _entries(layout, split, _label_columns(layout, columns, targets), notes)
        if layout.threaded:
            rows = list(entries)
            files[split] = _conversations(table, rows)
            notes += missing_parents(table, [row.post for row in rows], files[split])
        else:
            files[split] = _single_posts(entries)
        notes += remarks(table, files[split])
    notes += separate_ids(files)
    corpus.threads = [*threads for threads in files.values()]
    for name in _HEADS:
        if name in targets:
            targets[name].multi_label |= bool(columns.label_separator) and len(targets) == 1
            targets[name].add_target(corpus)
    if not corpus.targets:
        raise UserError(f"No row of {next(iter(tables.values())).path} has a label. Check --label_column.")
    return corpus


def _label_columns(layout: Layout, columns: Columns, targets: dict[str, LabelColumn]) -> dict[str, LabelColumn]:
    """The table's label columns by their headers. Targets that are new are added to `targets`."""
    for named in filter(None, (columns.label, columns.stance, columns.emotion)):
        layout.table.require(named)
    headers = {name: header for name in _HEADS if (header := getattr(layout, name))}
    if not headers:
        raise UserError(
            f"{layout.table.path} has no column named 'label', 'stance' or 'emotion'; it has "
            f"{', '.join(map(repr, layout.table.header[:20]))}. Name the labels' column with --label_column."
        )
    # `--label_column emotion` gives one column two roles: it is one target, with the emotion head.
    heads = {header: _HEADS[name] for name, header in headers.items()}
    found: dict[str, LabelColumn] = {}
    for name, header in headers.items():
        if header not in found:
            found[header] = targets.setdefault(name, LabelColumn(name, heads[header], columns.label_separator))
    return found


def _entries(layout: Layout, split: Split | None, labels: dict[str, LabelColumn], notes: list[str]) -> Iterable[_Entry]:
    rounded = 0
    for row in layout.table:
        post = layout.post(row)
        for header, column in labels.items():
            column.read(row.cells[header], post.labels)
        group = cell_text(row.cells[layout.group]).strip() if layout.group else None
        yield _Entry(post, layout.thread_id(row), split or _split(layout, row), group or None)
        rounded += bool(layout.id and is_rounded(row.cells[layout.id]))
    if rounded:
        notes.append(f"{layout.table.path.name}: {rounded:,} ids have lost their last digits. Export ids as text.")


def _split(layout: Layout, row: Row) -> Split | None:
    if not layout.split or not (name := cell_text(row.cells[layout.split]).strip()):
        return None
    if label_key(name) not in SPLIT_NAMES:
        raise UserError(f"{layout.table.where(row)}: the split {name!r} must be train, validation or test.")
    return SPLIT_NAMES[label_key(name)]


def _single_posts(entries: Iterable[_Entry]) -> list[Thread]:
    return [Thread(entry.post.id, [entry.post], split=entry.split, group=entry.group) for entry in entries]


def _conversations(table: Table, entries: list[_Entry]) -> list[Thread]:
    try:
        return [_conversation(id, members) for id, members in _by_thread(entries).items()]
    except UserError as error:
        raise UserError(f"{table.path}: {error}") from error


def _by_thread(entries: list[_Entry]) -> dict[str, list[_Entry]]:
    threads = unnamed_threads((entry.post, entry.thread) for entry in entries)
    members = defaultdict(list)
    for entry in entries:
        members[entry.thread or threads[entry.post.id]].append(entry)
    return members


def _conversation(id: str, entries: list[_Entry]) -> Thread:
    thread = build_thread(id, [entry.post for entry in entries])
    splits = sorted({entry.split for entry in entries if entry.split})
    if len(splits) > 1:
        raise UserError(f"Thread {id!r} has rows in {' and '.join(splits)}. Keep each thread in one split.")
    thread.split = splits[0] if splits else None
    # Replies may be by other accounts, so the source's group counts first.
    grouped = sorted((entry for entry in entries if entry.group), key=lambda e: e.post is not thread.posts[0])
    thread.group = grouped[0].group if grouped else None
    return thread
