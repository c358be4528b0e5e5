"""Which column of a user's table holds what, and the post in each of its rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from affectnet.corpora.records import Post
from affectnet.corpora.source import Columns
from affectnet.corpora.tables.cells import MISSING, cell_text, parse_fact, parse_id, parse_text, parse_time
from affectnet.corpora.tables.rows import Row, Table
from affectnet.corpora.twitter import POST_COUNTS
from affectnet.errors import UserError

_POST_FACTS = (*POST_COUNTS, "has_media")
_USER_COLUMN = re.compile(r"user[._ ](.+)")
_parse_link = partial(parse_id, exact=True)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The header's own spelling for each role in `Columns`, or None where the table has no such column."""

    table: Table
    text: str
    id: str | None
    thread: str | None
    parent: str | None
    time: str | None
    label: str | None
    stance: str | None
    emotion: str | None
    split: str | None
    group: str | None
    extra: dict[str, str]
    """By the names that the user gave them."""

    @classmethod
    def of(cls, table: Table, columns: Columns) -> Self:
        """Columns that only training reads (labels, split and group) may be absent even if they are named."""

        def find(named: str | None, *usual: str) -> str | None:
            return table.require(named) if named else table.find(*usual)

        id = find(columns.id, "id", "post_id", "tweet_id")
        parent = find(columns.parent, "parent", "parent_id")
        if parent and not id:
            raise UserError(
                f"{table.path} has the parent column {parent!r} but no ids for it to refer to. "
                "Add an `id` column, or name it with --id_column."
            )
        # Without replies, an event is more likely a topic that many separate claims share.
        events = ("event", "event_id") if parent else ()
        return cls(
            table=table,
            text=table.require(columns.text),
            id=id,
            thread=find(columns.thread, "thread", "thread_id", "conversation_id", *events),
            parent=parent,
            time=find(columns.time),
            label=table.find(columns.label or "label"),
            stance=table.find(columns.stance or "stance"),
            emotion=table.find(columns.emotion or "emotion"),
            split=None if columns.split == "" else table.find(columns.split or "split"),
            group=table.find(columns.group) if columns.group else None,
            extra={name: table.require(name) for name in columns.extra},
        )

    @cached_property
    def threaded(self) -> bool:
        return bool(self.thread or self.parent)

    def post(self, row: Row) -> Post:
        """The row's post, without labels."""
        id = self._parse(row, self.id, _parse_link if self.threaded else parse_id) if self.id else ""
        post = Post(id or f"{self._stem}-{row.number}", self._parse(row, self.text, parse_text))
        # Some Twitter exports make a source its own parent.
        if self.parent and (parent := self._link(row, self.parent)) != id:
            post.parent = parent
        if self.time:
            post.time = self._parse(row, self.time, parse_time)
        if isinstance(user := row.cells.get("user"), dict):  # JSON and Parquet can nest the author.
            post.meta["user"] = {name: value for name, value in user.items() if value is not None}
        for column, name, of_user in self._facts:
            value = self._parse(row, column, partial(parse_fact, name))
            if value is not None:
                (post.meta.setdefault("user", {}) if of_user else post.meta)[name] = value
        if self.extra:
            post.meta["columns"] = {name: cell_text(row.cells[column]) for name, column in self.extra.items()}
        return post

    def thread_id(self, row: Row) -> str | None:
        """The thread that the row names, if it names one."""
        return self._link(row, self.thread) if self.thread else None

    def _link(self, row: Row, column: str) -> str | None:
        id = self._parse(row, column, _parse_link)
        return None if id in MISSING else id

    def _parse[T](self, row: Row, column: str, parse: Callable[[Any], T]) -> T:
        value = row.cells[column]
        try:
            return parse(value)
        except ValueError as error:
            raise UserError(f"{self.table.where(row)}: {column} {str(value)[:60]!r} {error}.") from error

    @cached_property
    def _stem(self) -> str:
        return Path(self.table.path.name.removesuffix(".gz")).stem

    @cached_property
    def _facts(self) -> list[tuple[str, str, bool]]:
        """The metadata columns: each with its v1.1 name, and whether it is about the author."""
        facts = [(column, name, False) for name in _POST_FACTS if (column := self.table.find(name))]
        for column in self.table.header:
            match = _USER_COLUMN.fullmatch(column.strip().lower())
            if match and column not in (self.text, self.label, self.stance, self.emotion):
                facts.append((column, re.sub(r"[\s-]+", "_", match[1]), True))
        return facts
