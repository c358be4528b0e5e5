"""An Excel workbook's table as records."""

import logging
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

lazy import openpyxl

from affectnet.corpora.limits import HEADER_SEARCH_LINES
from affectnet.corpora.tables.headers import Record, Records, is_header, missing_columns
from affectnet.errors import UserError

_log = logging.getLogger(__name__)

_DAMAGE = (BadZipFile, EOFError, KeyError, NotImplementedError, OSError, ParseError, zlib.error)


def find_records(path: Path, expect: Sequence[str]) -> Records:
    """Those of the first sheet that has the expected columns, from its header on."""
    starts: dict[str, int] = {}
    first: list[Any] = []
    with _workbook(path) as book:
        for sheet in book.worksheets:
            for line, cells in islice(_records(sheet, 1), HEADER_SEARCH_LINES):
                if is_header(cells, expect):
                    starts[sheet.title] = line
                    break
                if len(first) < 2:
                    first = [cell for cell in cells if cell != ""] or first
    if not starts:
        raise missing_columns(path, expect, first)
    name, *others = starts
    if others and expect:
        _log.warning(f"{path}: only the sheet {name!r} is read, not {', '.join(map(repr, others))}.")

    def read() -> Iterator[Record]:
        with _workbook(path) as book:
            yield from _records(book[name], starts[name])

    return read


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles, which we do not read.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            yield book
    except (*_DAMAGE, openpyxl.utils.exceptions.InvalidFileException) as error:
        raise UserError(f"{path} is not an Excel workbook ({error}). Save it again as .xlsx.") from error


def _records(sheet: Any, start: int) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
    for line, values in enumerate(sheet.iter_rows(min_row=start, values_only=True), start):
        # Excel escapes a carriage return, and openpyxl leaves it so.
        cells = [value.replace("_x000D_", "\r") if isinstance(value, str) else value for value in values]
        while cells and cells[-1] is None:
            cells.pop()
        yield line, ["" if cell is None else cell for cell in cells]
