"""A page of sections, written as one HTML file with no scripts and no links to other files.

    page = Page("Title", "One line about it", [Section("Scores", ["A paragraph.", Table(...), Plot(...)])])
    page.write(Path("scores.html"))  # and scores_files/, with each table as CSV and each figure as PDF and PNG

Every string is shown as text, never as markup.
"""

import base64
import csv
import io
import logging
import math
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from affectnet import __version__
from affectnet.analysis.destination import INDEX, check_destination, files_folder, listed_files
from affectnet.analysis.figures import render, shorten
from affectnet.files import cannot_write, replacing, write_json
from affectnet.inference.output import as_text
from affectnet.paths import exists

_log = logging.getLogger(__name__)


@dataclass
class Table:
    name: str
    """Of its file."""
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    """Strings, numbers or None. The page rounds the numbers, and the file does not."""
    caption: str = ""
    shown: int = 20
    """Rows on the page; the file has them all. With 0 the page only names the file."""
    shown_columns: int | None = None
    """Likewise; by default all."""


@dataclass
class Plot:
    name: str
    figure: Figure
    """From `figures.canvas`."""
    caption: str = ""


@dataclass
class Span:
    """A piece of a quoted text. The pieces are joined as they are, so they hold their own spaces."""

    text: str
    colour: str | None = None
    """`#rrggbb`, to highlight it."""
    strength: float = 0.6
    """From 0 to 1."""
    note: str = ""
    """Shown under the pointer."""
    tag: str = ""
    """Shown after it in small type, so that colour is not the only clue."""


@dataclass
class Quote:
    spans: Sequence[Span]
    heading: str = ""


@dataclass
class Legend:
    """What the highlights mean."""

    spans: Sequence[Span]


@dataclass
class Heading:
    text: str


@dataclass
class Alert:
    """Something that the reader must not miss."""

    text: str


@dataclass
class Bullets:
    lines: Sequence[str]


type Block = str | Table | Plot | Quote | Legend | Heading | Alert | Bullets
"""A plain string is a paragraph."""


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Page:
    title: str
    subtitle: str = ""
    sections: list[Section] = field(default_factory=list)

    @property
    def blocks(self) -> list[Block]:
        return [*section.blocks for section in self.sections]

    @property
    def tables(self) -> dict[str, Table]:
        return {block.name: block for block in self.blocks if isinstance(block, Table)}

    def write(self, path: Path | str, overwrite: bool = False) -> None:
        """An earlier page at `path` is replaced, with its files. Anything else there needs `overwrite`."""
        path = Path(path)
        check_destination(path, overwrite)
        files: dict[str, bytes] = {}
        stems: dict[int, str] = {}
        for block in self.blocks:
            if isinstance(block, Table | Plot):
                contents = {"csv": _csv(block)} if isinstance(block, Table) else render(block.figure)
                stems[id(block)] = stem = _free_stem(block.name, next(iter(contents)), files)
                files |= {f"{stem}.{suffix}": content for suffix, content in contents.items()}
        html = _TEMPLATES.get_template("page.html.jinja").render(
            page=self,
            version=__version__,
            folder=files_folder(path).name,
            stem=lambda block: stems[id(block)],
            png=lambda block: base64.b64encode(files[f"{stems[id(block)]}.png"]).decode(),
        )
        if exists(path):
            _log.info(f"Replacing {path}.")
        try:
            _store(path, html.encode(errors="replace"), files)
        except OSError as error:
            raise cannot_write(path, error) from error


def _store(path: Path, html: bytes, files: dict[str, bytes]) -> None:
    """All is on disk before the earlier page is touched, and a page is there only while its files are."""
    folder = files_folder(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".page.", suffix=".partial", dir=path.parent) as name:
        staged = Path(name)
        for file_name, content in {**files, "page": html}.items():
            with replacing(staged / file_name, "wb") as file:
                file.write(content)
        write_json(staged / INDEX, {"generator": "affectnet", "files": list(files)})
        path.unlink(missing_ok=True)
        for old in listed_files(path):
            old.unlink(missing_ok=True)
        if files:
            folder.mkdir(exist_ok=True)
            for file_name in (INDEX, *files):
                (staged / file_name).replace(folder / file_name)
        (staged / "page").replace(path)


def _free_stem(name: str, suffix: str, taken: dict[str, bytes]) -> str:
    """Names may hold a user's labels."""
    stem = base = re.sub(r"\W+", "-", name.lower()).strip("-")[:50] or "unnamed"
    count = 1
    while f"{stem}.{suffix}" in taken:
        count += 1
        stem = f"{base}-{count}"
    return stem


def _csv(table: Table) -> bytes:
    csv.writer(text := io.StringIO()).writerows(
        [as_text(cell) if isinstance(cell, str) else "" if _is_missing(cell) else cell for cell in row]
        for row in (table.columns, *table.rows)
    )
    return text.getvalue().encode("utf-8-sig", errors="replace")  # without the mark, Excel garbles Arabic


def _is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, Real) and math.isnan(cell))


def show(cell: Any) -> str:
    """A value as the page prints it."""
    if _is_missing(cell):
        return "–"
    if isinstance(cell, bool) or not isinstance(cell, Real):
        return str(cell)
    size = abs(float(cell))
    form = ",.0f" if isinstance(cell, Integral) or size >= 1000 else ".1e" if 0 < size < 0.001 else ".3f"
    return format(float(cell), form).replace("-", "−")


def quoted(text: str, limit: int = 40) -> str:
    """A user's text inside an English sentence, fenced off so that Arabic does not reorder the words around it."""
    return f"“{shorten(text, limit)}”" if text.isascii() else f"“\u2068{shorten(text, limit)}\u2069”"


def _numeric_columns(table: Table) -> list[bool]:
    """Those that are set flush right: numbers, and strings such as `0.71 [0.68, 0.74]` or `12%`."""
    rows, numeric = table.rows[: table.shown], re.compile(r"[-+−–\d\s.,%/±\[\]()<e]*")
    return [all(numeric.fullmatch(show(row[column])) for row in rows) for column in range(len(table.columns))]


def _direction(text: str) -> str:
    """A browser goes by the first letter, which in an Arabic tweet is often that of a handle or a link."""
    kinds = Counter(map(unicodedata.bidirectional, re.sub(r"@\w+|https?://\S+", "", text[:1000])))
    return "rtl" if kinds["AL"] + kinds["R"] > kinds["L"] else "auto"


def _tint(span: Span) -> str:
    red, green, blue = bytes.fromhex((span.colour or "").removeprefix("#"))
    return f"rgba({red},{green},{blue},{0.6 * min(max(span.strength, 0), 1):.2f})"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("affectnet.analysis", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"show": show, "tint": _tint, "numeric": _numeric_columns, "kind": lambda b: type(b).__name__}
_TEMPLATES.filters["direction"] = _direction
