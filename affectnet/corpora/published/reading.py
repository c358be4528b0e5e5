"""What the readers of published corpora share: finding their files, and checking labels and subsets."""

from collections.abc import Collection, Sequence
from pathlib import Path

from affectnet.corpora.labels import label_key
from affectnet.corpora.tables.cells import cell_text
from affectnet.corpora.tables.rows import Row, Table
from affectnet.errors import UserError
from affectnet.paths import is_file

MAX_DEPTH = 6


def search(folder: Path, *names: str) -> Path | None:
    """The shallowest entry with one of these names: archives unpack with or without folders of their own."""
    for depth in range(MAX_DEPTH):
        for name in names:
            if found := min(folder.glob("*/" * depth + name), default=None):
                return found
    return None


def find_file(folder: Path, *names: str) -> Path:
    if is_file(folder) and folder.name in names:
        return folder
    found = search(folder, *names)
    if found is None:
        raise UserError(
            f"{folder} has no {' or '.join(names)}. Unpack the corpus there, correct the path, "
            "or see `affectnet data download --help`."
        )
    return found


def known_label(table: Table, row: Row, column: str, labels: Collection[str]) -> str:
    """The one of `labels` that the cell spells."""
    value = cell_text(row.cells[column])
    for label in labels:
        if label_key(label) == label_key(value):
            return label
    raise UserError(f"{table.where(row)}: unknown label {value[:40]!r}; expected one of {', '.join(labels)}.")


def chosen_subset(subset: Sequence[str] | None, choices: Sequence[str], path: Path) -> list[str]:
    """The names among `choices` that `subset` asks for, in any case; all of them by default."""
    by_case = {choice.casefold(): choice for choice in choices}
    for name in subset or ():
        if name.casefold() not in by_case:
            raise UserError(f"{path} has no subset {name!r}. Set `subset` to some of: {', '.join(choices)}.")
    return list(dict.fromkeys(by_case[name.casefold()] for name in subset or choices))
