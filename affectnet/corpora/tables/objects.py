"""Files whose rows name their own cells: JSON Lines, JSON arrays and Parquet."""

import glob
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from datasets.io.parquet import ParquetDatasetReader

from affectnet.corpora.tables.delimited import read_lines
from affectnet.corpora.tables.headers import FENCES, Reader
from affectnet.errors import UserError

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def open_json(path: Path, encoding: str) -> tuple[list[str], Reader]:
    # Objects may leave keys out, so only a pass over all of them gives the header.
    empty = {key: None for _, item in _objects(path, encoding) for key in item}
    return list(empty), lambda: ((line, empty | item) for line, item in _objects(path, encoding))


def _objects(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of a JSON Lines file by line, or of one JSON array (which is read whole) by position."""

    def lines() -> Iterator[str]:
        return ("\n" if line.startswith(FENCES) else line for line in read_lines(path, encoding))

    items: Iterable[tuple[int, Any]]
    if next(filter(str.strip, lines()), "").lstrip().startswith("["):
        items = enumerate(_parse("".join(lines()), path, 1), 1)
    else:
        items = ((line, _parse(text, path, line)) for line, text in enumerate(lines(), 1) if text.strip())
    for line, item in items:
        if not isinstance(item, dict):
            raise UserError(f'{path}, line {line}: each row must be an object, such as {{"text": "..."}}.')
        yield line, item


def _parse(text: str, path: Path, line: int) -> Any:
    try:
        value = json.loads(text.rstrip())
        if _SURROGATE_ESCAPE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        half = f"\\u{ord(error.object[error.start]):04x}"
        raise UserError(f"{path}, line {line}: {half} is half of an emoji that was cut in two. Delete it.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path}, line {line + getattr(error, 'lineno', 1) - 1}: not valid JSON ({getattr(error, 'msg', error)}). "
            "Write one object on each line, or one array of objects."
        ) from error
    return value


def open_parquet(path: Path) -> tuple[list[str], Reader]:
    with _reading_parquet(path):
        # Unlike `load_dataset`, the reader never calls the Hub.
        dataset = ParquetDatasetReader(glob.escape(str(path.absolute())), streaming=True).read()

    def read() -> Iterator[tuple[int, dict[str, Any]]]:
        with _reading_parquet(path):
            yield from enumerate(dataset_rows(dataset), 1)

    return list(dataset.features), read


@contextmanager
def _reading_parquet(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        reason = " ".join(str(error).split())
        raise UserError(f"{path} is not a readable Parquet file ({reason}). Write or copy it again.") from error


def dataset_rows(dataset: Any) -> Iterator[dict[str, Any]]:
    """The rows of a `datasets` dataset, converted a batch at a time, which is many times faster."""
    for batch in dataset.with_format("arrow").iter(batch_size=1000):
        yield from batch.to_pylist()
