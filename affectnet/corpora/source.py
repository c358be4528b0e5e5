"""Where a corpus lives and how to read it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from affectnet.corpora.records import Split
from affectnet.errors import UserError


@dataclass(kw_only=True)
class Columns:
    """A table's column names, matched without regard to case or spacing.

    A column left as null is used if the table has it under its usual name; a named one must exist.
    """

    text: str = "text"
    label: str | None = None
    """The main label (usually `label`)."""
    stance: str | None = None
    """A stance label for each post (usually `stance`)."""
    emotion: str | None = None
    """An emotion label for each post (usually `emotion`)."""
    id: str | None = None
    """The post's id (usually `id`, `post_id` or `tweet_id`)."""
    thread: str | None = None
    """The thread or event that a post is part of (usually `thread`, `thread_id` or `conversation_id`)."""
    parent: str | None = None
    """The id of the post that it answers (usually `parent` or `parent_id`); empty for a source."""
    split: str | None = None
    """train, validation or test (usually `split`). An empty name reads no such column."""
    group: str | None = None
    """Rows with the same value here stay on one side of the split. Read only if named."""
    time: str | None = None
    """When it was posted, for a split by time. Read only if named."""
    label_separator: str | None = None
    """What separates several labels in one cell; it makes the labels multi-label."""
    extra: list[str] = field(default_factory=list)
    """Further columns to keep as text, such as a translation for a lexicon to read."""


@dataclass(kw_only=True)
class Source:
    format: str | None = None
    """The reader's name. By default the corpus's own name if a reader has it, and otherwise `table`."""
    path: str | None = None
    """A folder, a file or `hf://owner/dataset`. By default the format's folder under the data root."""
    validation_path: str | None = None
    """A table of validation rows."""
    test_path: str | None = None
    """A table of test rows."""
    subset: list[str] | None = None
    """FakeNewsNet's sites, RumourEval's platforms, PHEME's events, Facebook's pages, ISOT's `distinct` and
    `verbatim`, or a Hub dataset's configuration."""
    content: Literal["title", "article", "tweets", "speaker"] = "title"
    """FakeNewsNet and ISOT: the title, the title with its article or (FakeNewsNet) with tweets as its replies.
    LIAR: `speaker` puts the speaker, party and context before each statement."""
    columns: Columns = field(default_factory=Columns)
    encoding: str = "utf-8-sig"
    """The text encoding of a table."""

    def held_out_files(self) -> dict[Split, Path]:
        paths: dict[Split, str | None] = {"validation": self.validation_path, "test": self.test_path}
        return {split: Path(path).expanduser() for split, path in paths.items() if path}

    def refuse_held_out_files(self, corpus: Path) -> None:
        """For a reader that cannot use them: the run would be scored on other rows than the user named."""
        if split := next(iter(self.held_out_files()), None):
            raise UserError(
                f"{corpus} is not read as a table, so it takes no {split}_path. Remove that option; "
                "to score a table, use `affectnet test RUN --test_file FILE`."
            )
