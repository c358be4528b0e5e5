"""Lexicon files, as their makers publish them, to ratings. A file of another layout gives none."""

import ast
import csv
import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from affectnet.corpora.tables.cells import cell_text
from affectnet.corpora.tables.rows import open_table
from affectnet.errors import UserError, require
from affectnet.signals.lexicon import Rating

_VAD = ("valence", "arousal", "dominance")
_WORD_HEADERS = ("word", "words", "term", "concept", "concepts", "entry", "lemma", "token")
_ARABIC = re.compile("[\u0621-\u064a]")


def read_emolex(path: Path) -> Iterator[Rating]:
    """nrclex's JSON, the English `word, category, 0|1` lines, or a translation with a column for each category."""
    if path.suffix == ".json":
        try:
            words = json.loads(path.read_bytes())
            yield from ((word, category, 1.0) for word, categories in words.items() for category in categories)
        except (ValueError, AttributeError, TypeError) as error:
            raise UserError(f"{path} is not a JSON object of words and their emotions ({error}).") from error
        return
    rows = _rows(path, "\t")
    if rows and len(rows[0]) > 3 and rows[0][0].lower() == "english word":
        yield from _flags(rows[0][1:-1], [[row[-1], *row[1:-1]] for row in rows[1:]])
    else:
        yield from ((row[0], row[1], 1.0) for row in rows if row[2:] == ["1"])


def read_emolex_arabic(path: Path) -> Iterator[Rating]:
    return (rating for rating in read_emolex(path) if _ARABIC.search(rating[0]))


def read_empath(path: Path) -> Iterator[Rating]:
    return ((word, row[0], 1.0) for row in _rows(path, "\t") for word in dict.fromkeys(row[1:]))


def read_intensity(path: Path) -> Iterator[Rating]:
    for word, first, second in (row for row in _rows(path, "\t") if len(row) == 3):
        for emotion, cell in ((first, second), (second, first)):  # The releases differ in their order.
            if (score := _number(cell)) is not None and emotion.isalpha():
                yield word, emotion, score


def read_vad(path: Path) -> Iterator[Rating]:
    """With or without a header. A translation stands beside the English word, before or after the scores."""
    for row in _rows(path, "\t"):
        if len(row) == 5:
            row = row[1:] if _number(row[4]) is not None else [row[4], *row[1:4]]
        if len(row) == 4 and row[0] != "NO TRANSLATION":
            yield from _scores(row[0], _VAD, row[1:])


def read_emosenticnet(path: Path) -> Iterator[Rating]:
    header, *rows = _rows(path) or [[]]
    columns = ["sadness" if name.lower() == "sad" else name for name in header[1:]]
    return ((word, column, 1.0) for word, column, _ in _flags(columns, rows))  # A few flags are written 2 or 10.


def read_dal(path: Path) -> Iterator[Rating]:
    columns = ("pleasantness", "activation", "imagery")
    for word, *cells in filter(None, map(str.split, _lines(path))):
        # It writes an apostrophe as a star, and a rating that it lacks as zero.
        yield from (rating for rating in _scores(word.replace("*", "'"), columns, cells) if rating[2])


def read_anew(path: Path) -> Iterator[Rating]:
    """The first of its three tables: the ratings of men and of women alone follow those of all subjects."""
    seen = set()
    for row in _rows(path, "\t") if path.suffix.lower() != ".csv" else _rows(path):
        if len(row) >= 8 and row[0] not in seen:
            seen.add(row[0])
            yield from _scores(row[0], _VAD, row[2:8:2])


def read_warriner(path: Path) -> Iterator[Rating]:
    header, *rows = _rows(path) or [[]]
    for row in (dict(zip(header, row, strict=False)) for row in rows):
        yield from _scores(row.get("Word", ""), _VAD, [row.get(f"{letter}.Mean.Sum", "") for letter in "VAD"])


def read_liwc(path: Path) -> Iterator[Rating]:
    """Numbered categories between two `%` lines, then each entry with its numbers.

    Rules about context are not followed: `<of>131/125` counts as 125, and `(to) like` is left out.
    """
    names, section = {}, 0
    for number, line in enumerate(map(str.strip, _lines(path)), 1):
        if line == "%":
            section += 1
        elif section == 1 and len(cells := line.split()) > 1:
            names[cells[0].lstrip("0")] = cells[1].lower()
        elif section > 1 and line:
            entry, *rest = re.split(r"\t" if "\t" in line else r" (?=\d)", line, maxsplit=1)
            codes = re.sub(r"[(<][^)>]*[)>]\d*/?", " ", "".join(rest)).split() if "(" not in entry else []
            for code in codes:
                require(code.lstrip("0") in names, f"{path}, line {number}: category {code} is not in its header.")
                yield entry.strip(), names[code.lstrip("0")], 1.0


def read_word_table(path: Path) -> Iterator[Rating]:
    """A word and its emotions; a word, an emotion and a score; a column for each emotion; or SenticNet's source."""
    if path.suffix == ".py":
        yield from _read_senticnet(path)
        return
    rows = [row for row in _rows(path) if len(row) > 1]
    header = rows.pop(0) if _has_header(rows) else []
    if header and all(not cell or _number(cell) is not None for row in rows for cell in row[1:]):
        yield from _flags(header[1:], rows)
        return
    for word, *cells in rows:
        scores = [score for cell in cells if (score := _number(cell)) is not None] or [1.0]
        require(len(scores) == 1, f"{path}: {word!r} has several scores. Add a header that names their columns.")
        tags = [tag for cell in cells if _number(cell) is None for tag in re.split("[,;|]", cell) if tag.strip()]
        yield from ((word, tag.strip().lstrip("#").lower(), scores[0]) for tag in tags if scores[0])


def _read_senticnet(path: Path) -> Iterator[Rating]:
    """The mood tags and polarity label of each `senticnet['concept'] = [...]` line. The file is never run."""
    for line in _lines(path):
        if match := re.fullmatch(r"senticnet\[(['\"])(.+?)\1\] = (\[.*\])\s*", line):
            try:
                cells = [str(cell) for cell in ast.literal_eval(match[3])]
            except ValueError, SyntaxError:  # Some releases leave an apostrophe unescaped.
                cells = [cell.strip(" '\"") for cell in match[3][1:-1].split(",")]
            tags = [cell[1:] for cell in cells if cell.startswith("#")]
            tags += [cell for cell in cells[6:7] if cell in ("positive", "negative")]
            yield from ((match[2], tag, 1.0) for tag in tags)


def _has_header(rows: list[list[str]]) -> bool:
    if not rows or any(_number(cell) is not None for cell in rows[0][1:]):
        return False
    above_numbers = any(_number(cell) is not None for row in rows[1:2] for cell in row[1:])
    return above_numbers or rows[0][0].lower() in _WORD_HEADERS


def _flags(columns: Sequence[str], rows: list[list[str]]) -> Iterator[Rating]:
    for word, *cells in rows:
        for column, cell in zip(columns, cells, strict=False):
            if score := _number(cell):
                yield word, column.lower(), score


def _scores(word: str, columns: Sequence[str], cells: Sequence[str]) -> list[Rating]:
    """Nothing unless each column has a number, which passes over headers and preambles."""
    scores = [score for cell in cells if (score := _number(cell)) is not None]
    if not len(scores) == len(cells) == len(columns):
        return []
    return [(word, column, score) for column, score in zip(columns, scores, strict=True)]


def _number(cell: str) -> float | None:
    try:
        number = float(cell)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _rows(path: Path, separator: str | None = None) -> list[list[str]]:
    if path.suffix.lower() in (".xlsx", ".xls"):
        table = open_table(path, expect=())
        rows = [table.header, *([cell_text(cell) for cell in row.cells.values()] for row in table)]
    else:
        lines = [line for line in _lines(path) if line.strip()]
        separator = separator or next((sign for sign in "\t,;" if sign in "".join(lines[:1])), " ")
        try:
            rows = list(csv.reader(lines, delimiter=separator, quotechar=None if separator == "\t" else '"'))
        except csv.Error as error:
            raise UserError(f"{path} is not a table of words ({error}). Use the file as it was published.") from error
    return [[cell.strip() for cell in row] for row in rows]


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
