"""Fetching corpora and lexicons. A folder gets its name only once it is whole and its rows are counted."""

import logging
from collections.abc import Callable, Sequence
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

from affectnet import __version__
from affectnet.corpora.published.addresses import ADDRESSES
from affectnet.corpora.published.unpacking import ARCHIVES, MAX_BYTES, unpack
from affectnet.data.inventory import Resource, list_resources
from affectnet.errors import UserError, require
from affectnet.files import cannot_write
from affectnet.paths import exists

_log = logging.getLogger(__name__)

Progress = Callable[[str, int, int | None], None]
"""Is told a file's name, its bytes so far and, if the server says, its size."""

TIMEOUT_SECONDS = 60


def download(
    names: Sequence[str], root: str | Path, *, mirror: str | None = None, progress: Progress = lambda *_: None
) -> list[Path]:
    """Put each corpus or lexicon in its folder under `root`, and return the folders. One that is there is only checked.

    Args:
        mirror: An address that has the same files as `<mirror>/<name>/<file>`.
    """
    require(not mirror or "://" in mirror, f"--mirror must be an address, such as https://{mirror} or file://{mirror}.")
    resources = list_resources(root)
    by_folder = {resource.folder.name: resource for resource in resources.values() if not resource.parts}
    wanted: dict[str, Resource] = {}
    for name in names:
        resource = resources.get(name) or by_folder.get(name)
        if resource is None:
            raise UserError(f"Nothing is called '{name}'. Choose from {', '.join(resources)}.")
        require(
            resource.is_public or resource.state == "present",
            f"{name} has no public download. Get it from {resource.origin.page}, and put it in {resource.folder}.",
        )
        wanted |= {part.name: part for part in resource.parts or [resource]}
    for resource in wanted.values():
        if not resource.is_public:
            _log.info(f"{resource.name} is already present.")
        elif resource.state == "missing":
            _install(resource, mirror, progress)
        else:
            _check_existing(resource)
    return [resource.folder for resource in wanted.values()]


def _check_existing(resource: Resource) -> None:
    cure = "Nothing was changed. To download it, move that folder away."
    require(resource.state == "present", f"{resource.folder} is not empty, but lacks {resource.name}'s files. {cure}")
    rows = resource.count_rows(resource.folder)
    require(
        ADDRESSES[resource.name].accepts(rows), f"{resource.folder} has {_against_expected(resource, rows)}. {cure}"
    )
    _log.info(f"{resource.name} is already in {resource.folder}: {rows:,} rows.")


def _install(resource: Resource, mirror: str | None, progress: Progress) -> None:
    name, folder, address = resource.name, resource.folder.resolve(), ADDRESSES[resource.name]
    _log.info(f"{name} ({resource.origin.citation}). Terms: {resource.origin.licence}.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{folder.name}.partial-", dir=folder.parent) as scratch:
            staged = Path(scratch, folder.name)
            rows = _stage(resource, staged, mirror, progress)
            if not address.accepts(rows):
                aside = folder.with_name(f"{folder.name}.unchecked")
                if not exists(aside):
                    staged.rename(aside)
                raise UserError(
                    f"The download of {name} has {_against_expected(resource, rows)}, so scores on it may not "
                    f"compare with others.\nTo use it all the same, rename {aside} to {folder.name}."
                )
            staged.rename(folder)  # This fails if the folder has meanwhile been filled.
    except OSError as error:
        raise cannot_write(folder, error) from error
    _log.info(f"{name} is in {folder}: {rows:,} rows.")


def _stage(resource: Resource, staged: Path, mirror: str | None, progress: Progress) -> int:
    """Fetch and unpack every file, and count the rows."""
    address = ADDRESSES[resource.name]
    staged.mkdir()
    try:
        for file, url in address.files.items():
            is_archive = file.endswith(ARCHIVES) and not address.packed
            path = (staged.parent if is_archive else staged) / file
            _fetch(f"{mirror.rstrip('/')}/{resource.name}/{file}" if mirror else url, path, progress)
            if is_archive:
                unpack(path, staged)
        return resource.count_rows(staged)
    except UserError as error:
        raise UserError(
            f"{error}\nNothing of {resource.name} was kept. Try again, or get it from {resource.origin.page} "
            f"and unpack it in {resource.folder}."
        ) from error


def _fetch(url: str, path: Path, progress: Progress) -> None:
    _log.info(f"Fetching {url}")
    request = Request(url, headers={"User-Agent": f"affectnet/{__version__}", "Accept": "*/*"})
    try:
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response, path.open("wb") as file:
            size = int(response.headers.get("Content-Length") or 0) or None
            while chunk := response.read(2**16):
                file.write(chunk)
                require(file.tell() <= MAX_BYTES, f"{url} is larger than {MAX_BYTES:,} bytes.")
                progress(path.name, file.tell(), size)
            require(size in (None, file.tell()), f"{url} broke off after {file.tell():,} of {size or 0:,} bytes.")
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(f"Cannot download {url}: {' '.join(str(error).split())}.") from error


def _against_expected(resource: Resource, rows: int) -> str:
    address = ADDRESSES[resource.name]
    return f"{rows:,} rows where {'' if address.exact else 'at least '}{address.rows:,} are published"
