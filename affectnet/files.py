"""Writing files whole or not at all, and naming them by their content."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from affectnet.errors import UserError
from affectnet.paths import is_file


@contextmanager
def replacing(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """Write beside `path`, sync and rename, so that a crash or a full disk leaves the old file whole."""
    partial = path.with_name(f".{secrets.token_hex(4)}.{path.name}.partial")  # two writers must not share one
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open(mode, **text) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
            _sync_folder(path.parent)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def _sync_folder(folder: Path) -> None:
    """A rename outlasts a power cut only once its folder is synced. Some file systems cannot do that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def cannot_write(path: Path, error: OSError) -> UserError:
    return UserError(
        f"Cannot write {path}: {error.strerror or error}. Nothing that was saved before is harmed. "
        "Free some space or fix the folder's permissions, then run the same command again."
    )


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def write_json_lines(path: Path, rows: Iterable[Any]) -> None:
    with replacing(path) as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def digest(values: Iterable[Any]) -> str:
    """A name for a sequence of JSON values."""
    summary = hashlib.sha256()
    for value in values:
        summary.update(json.dumps(value, sort_keys=True, default=str).encode())
    return summary.hexdigest()[:32]


def digest_files(path: Path, pattern: str = "*") -> str:
    """A name for a file's content, or for the names and contents of the files below a folder."""
    if is_file(path):
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    files = sorted(
        (Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names),
        key=str,
    )
    start = len(str(path))
    return digest((str(file)[start:], digest_files(file)) for file in files if file.match(pattern))
