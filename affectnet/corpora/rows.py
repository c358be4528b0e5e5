"""The one table reader: delimited text, Excel, JSON Lines and Parquet, streamed as rows of named cells."""

import glob
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from affectnet.corpora import delimited
from affectnet.corpora.delimited import Record
from affectnet.errors import UserError

HEADER_SEARCH_LINES = 50


@dataclass(slots=True)
class Row:
    line: int
    """Where it starts in the file, for messages."""
    cells: dict[str, Any]
    """A value, as the file has it, for every name in the header."""
    number: int = 0
    """Its place among the rows, from 1."""


@dataclass(frozen=True)
class Table:
    """Each iteration reads the file afresh, a row at a time."""

    path: Path
    header: list[str]
    read: Callable[[], Iterable[tuple[int, dict[str, Any]]]]

    def __iter__(self) -> Iterator[Row]:
        for number, (line, cells) in enumerate(self.read(), 1):
            yield Row(line, cells, number)

    def find(self, *names: str) -> str | None:
        """The header's spelling of the first of these names that it has, whatever the case and spacing."""
        for name in names:
            if name in self.header:
                return name
            for column in self.header:
                if _column_key(column) == _column_key(name):
                    return column
        return None

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            raise _missing_columns(self.path, names[:1], self.header)
        return column

    def where(self, row: Row) -> str:
        return f"{self.path}, line {row.line}"


def open_table(path: Path, *, expect: Sequence[str], encoding: str = "utf-8-sig") -> Table:
    """Open a table that has the `expect`ed columns. They also tell its header from the titles above."""
    if not path.is_file():
        problem = "is a folder; name a table file in it" if path.is_dir() else "does not exist"
        raise UserError(f"{path} {problem}.")
    match Path(path.name.lower().removesuffix(".gz")).suffix:
        case ".xlsx" | ".xlsm":
            table = _open_workbook(path, expect)
        case ".jsonl" | ".ndjson" | ".json":
            table = _open_json(path, encoding)
        case ".parquet" | ".pq":
            table = _open_parquet(path)
        case ".xls" | ".ods" | ".numbers" | ".zip" as suffix:
            raise UserError(f"{path}: {suffix} files are not read. Save the table as .xlsx or .csv.")
        case _:
            table = _open_delimited(path, expect, encoding)
    if not _is_header(table.header, expect):
        raise _missing_columns(path, expect, table.header)
    return table


def open_headerless(path: Path, header: Sequence[str], *, quoted: bool, encoding: str, separator: str = "\t") -> Table:
    """Open a delimited file whose columns and quoting its makers have documented."""

    def read() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, cells in delimited.read_records(path, encoding, separator, quoted=quoted):
            if len(cells) == len(header):
                yield line, dict(zip(header, cells, strict=True))
            elif not _is_blank(cells):
                raise UserError(
                    f"{path}, line {line}: expected {len(header)} cells separated by {separator!r}, "
                    f"found {len(cells)}. Use the file as it was published."
                )

    return Table(path, list(header), read)


def cell_text(value: Any) -> str:
    """A cell as it would be typed: nothing for a missing value, `1` for 1.0, `true` for a boolean."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how pandas writes a missing value.
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def _column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def _is_header(cells: Sequence[Any], expect: Sequence[str]) -> bool:
    keys = {_column_key(cell_text(cell)) for cell in cells}
    return any(keys) and all(_column_key(name) in keys for name in expect)


def _is_blank(cells: Iterable[Any]) -> bool:
    return not "".join(map(cell_text, cells)).strip()


def _missing_columns(path: Path, expect: Sequence[str], found: Sequence[Any]) -> UserError:
    if _is_blank(found):
        return UserError(f"{path} is empty.")
    missing = [name for name in expect if not _is_header(found, [name])]
    shown = ", ".join(repr(cell_text(cell)[:40]) for cell in found[:20])
    hint = "--encoding utf-16" if "\\x00" in shown else "an option such as --text_column"
    return UserError(
        f"{path} has no column named {' or '.join(map(repr, missing))}; it has {shown}. "
        f"Correct its header, or use {hint}."
    )


def _open_grid(path: Path, records: Callable[[], Iterator[Record]]) -> Table:
    """A table whose first record is its header."""
    line, first = next(records())
    header = [cell_text(cell) for cell in first]
    while header and not header[-1].strip():
        header.pop()
    seen: set[str] = set()
    for index, name in enumerate(header):
        key = name.strip().casefold()
        if key in seen and key:
            raise UserError(f"{path}, line {line}: two columns are named {name.strip()!r}. Rename one.")
        if key in seen:
            header[index] = f"column {index + 1}"
        seen.add(key)

    def read() -> Iterator[tuple[int, dict[str, Any]]]:
        width, padded_width = len(header), 0
        for line, cells in islice(records(), 1, None):
            # In a file of one column, a quoted empty cell is how an empty text is written.
            if not cells or (width > 1 and _is_blank(cells)):
                continue
            # Some programs end every row with a separator. In one row alone, it means shifted cells.
            padded_width = padded_width or max(len(first), len(cells))
            if len(cells) > width and (len(cells) > padded_width or not _is_blank(cells[width:])):
                raise UserError(
                    f"{path}, line {line}: {len(cells)} cells under a header of {width}. "
                    "Name every column, and put a text that holds the separator in double quotes."
                )
            if len(cells) < width:
                cells += [""] * (width - len(cells))
            yield line, dict(zip(header, cells, strict=False))

    return Table(path, header, read)


def _open_delimited(path: Path, expect: Sequence[str], encoding: str) -> Table:
    first: list[str] = []
    for skip, line in enumerate(islice(delimited.read_lines(path, encoding), HEADER_SEARCH_LINES)):
        if line.lstrip('"').lower().startswith("sep="):
            continue
        splits = {separator: delimited.split_line(line, separator) for separator in delimited.SEPARATORS}
        matches = [separator for separator, cells in splits.items() if _is_header(cells, expect)]
        if matches:
            separator = max(matches, key=lambda separator: len(splits[separator]))
            if len(splits[separator]) == 1:
                separator = delimited.NO_SEPARATOR
            quoted = delimited.is_quoted(path, encoding, separator, skip)
            spaced = 0 < line.count(separator) == line.count(separator + " ")
            records = partial(delimited.read_records, quoted=quoted, skip=skip, spaced=spaced)
            return _open_grid(path, partial(records, path, encoding, separator))
        if len(first) < 2:  # A line of one cell is more likely a title than the header.
            first = max(first, *splits.values(), key=len)
    raise _missing_columns(path, expect, first)


def _open_workbook(path: Path, expect: Sequence[str]) -> Table:
    """The first sheet that has the expected columns."""
    with _workbook(path) as book:
        sheets = [sheet.title for sheet in book.worksheets]
    first: list[Any] = []
    for sheet in sheets:
        for line, cells in islice(_sheet_records(path, sheet, 1), HEADER_SEARCH_LINES):
            if _is_header(cells, expect):
                return _open_grid(path, partial(_sheet_records, path, sheet, line))
            if len(first) < 2:
                first = [cell for cell in cells if cell != ""] or first
    raise _missing_columns(path, expect, first)


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles, which we do not read.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (BadZipFile, KeyError, OSError, openpyxl.utils.exceptions.InvalidFileException) as error:
        raise UserError(f"{path} is not an Excel workbook ({error}). Save it again as .xlsx.") from error
    with closing(book):
        yield book


def _sheet_records(path: Path, name: str, start: int) -> Iterator[Record]:
    with _workbook(path) as book:
        sheet = book[name]
        sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
        for line, values in enumerate(sheet.iter_rows(min_row=start, values_only=True), start):
            cells = list(values)
            while cells and cells[-1] is None:
                cells.pop()
            yield line, ["" if cell is None else cell for cell in cells]


def _open_json(path: Path, encoding: str) -> Table:
    # Objects may leave keys out, so only a pass over all of them gives the header.
    empty = {key: None for _, item in _json_objects(path, encoding) for key in item}
    return Table(path, list(empty), lambda: ((line, empty | item) for line, item in _json_objects(path, encoding)))


def _json_objects(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of a JSON Lines file by line, or of one JSON array (which is read whole) by position."""
    lines = partial(delimited.read_lines, path, encoding)
    items: Iterable[tuple[int, Any]]
    if next(filter(str.strip, lines()), "").lstrip().startswith("["):
        items = enumerate(_parse_json("".join(lines()), path, 1), 1)
    else:
        items = ((line, _parse_json(text, path, line)) for line, text in enumerate(lines(), 1) if text.strip())
    for line, item in items:
        if not isinstance(item, dict):
            raise UserError(f'{path}, line {line}: each row must be an object, such as {{"text": "..."}}.')
        yield line, item


def _parse_json(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        raise UserError(
            f"{path}, line {line + error.lineno - 1}: not valid JSON ({error.msg}). "
            "Write one object on each line, or one array of objects."
        ) from error


def _open_parquet(path: Path) -> Table:
    from datasets.io.parquet import ParquetDatasetReader

    try:
        # Unlike `load_dataset`, the reader never calls the Hub.
        dataset = ParquetDatasetReader(glob.escape(str(path.absolute())), streaming=True).read()
    except (ValueError, OSError) as error:
        raise UserError(f"{path} is not a readable Parquet file ({error}).") from error
    return Table(path, list(dataset.features), lambda: enumerate(dataset_rows(dataset), 1))


def dataset_rows(dataset: Any) -> Iterator[dict[str, Any]]:
    """The rows of a `datasets` dataset, converted a batch at a time, which is many times faster."""
    for batch in dataset.with_format("arrow").iter(batch_size=1000):
        yield from batch.to_pylist()
