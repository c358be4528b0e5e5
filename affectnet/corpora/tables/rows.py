"""The one table reader: delimited text, Excel, JSON Lines and Parquet, streamed as rows of named cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from affectnet.corpora.tables import delimited, dialects, workbook
from affectnet.corpora.tables.cells import is_blank
from affectnet.corpora.tables.headers import Reader, column_key, is_header, missing_columns, name_cells
from affectnet.corpora.tables.objects import open_json, open_parquet
from affectnet.errors import UserError
from affectnet.paths import is_file, is_folder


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
    read: Reader

    def __iter__(self) -> Iterator[Row]:
        for number, (line, cells) in enumerate(self.read(), 1):
            yield Row(line, cells, number)

    def find(self, *names: str) -> str | None:
        """The header's spelling of the first of these names that it has, whatever the case and spacing."""
        for name in names:
            if name in self.header:
                return name
            for column in self.header:
                if column_key(column) == column_key(name):
                    return column
        return None

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            raise missing_columns(self.path, names[:1], self.header)
        return column

    def where(self, row: Row) -> str:
        return f"{self.path}, line {row.line}"


def open_table(path: Path, *, expect: Sequence[str], encoding: str = "utf-8-sig") -> Table:
    """Open a table that has the `expect`ed columns. They also tell its header from the titles above."""
    if not is_file(path):
        problem = "is a folder; name a table file in it" if is_folder(path) else "does not exist"
        raise UserError(f"{path} {problem}.")
    match Path(path.name.lower().removesuffix(".gz")).suffix:
        case ".xlsx" | ".xlsm":
            header, read = name_cells(path, workbook.find_records(path, expect))
        case ".jsonl" | ".ndjson" | ".json":
            header, read = open_json(path, encoding)
        case ".parquet" | ".pq":
            header, read = open_parquet(path)
        case ".xls" | ".ods" | ".numbers" | ".zip" as suffix:
            raise UserError(f"{path}: {suffix} files are not read. Save the table as .xlsx or .csv.")
        case _:
            header, read = name_cells(path, dialects.find_records(path, expect, encoding))
    if not is_header(header, expect):
        raise missing_columns(path, expect, header)
    return Table(path, header, read)


def open_headerless(path: Path, header: Sequence[str], *, quoted: bool, encoding: str, separator: str = "\t") -> Table:
    """Open a delimited file whose columns and quoting its makers have documented."""

    def read() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, cells in delimited.read_records(path, encoding, separator, quoted=quoted):
            if len(cells) == len(header):
                yield line, dict(zip(header, cells, strict=True))
            elif not is_blank(cells):
                raise UserError(
                    f"{path}, line {line}: expected {len(header)} cells separated by {separator!r}, "
                    f"found {len(cells)}. Use the file as it was published."
                )

    return Table(path, list(header), read)
