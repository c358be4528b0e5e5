"""Where a page and its files go. Light enough to be checked before any work starts."""

from pathlib import Path

from affectnet.errors import require
from affectnet.files import read_json
from affectnet.paths import exists, is_file, is_folder

INDEX = "affectnet-files.json"
"""Lists the files that belong to the page. Nothing else in its folder is ever removed."""

_MARK = b'<meta name="generator" content="affectnet '


def files_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}_files")


def listed_files(page: Path) -> list[Path]:
    folder = files_folder(page)
    try:
        return [folder / Path(name).name for name in read_json(folder / INDEX)["files"]]
    except OSError, ValueError, KeyError:
        return []


def check_destination(page: Path, overwrite: bool = False) -> None:
    """Refuse to write over anything but an earlier page."""
    require(
        page.suffix.lower() == ".html" and not is_folder(page), f"--output must be a file that ends in .html: {page}"
    )
    folder = files_folder(page)
    require(is_folder(folder) or not exists(folder), f"{folder} is in the way of the page's files. Change --output.")
    if overwrite:
        return
    cure = "Choose another --output, or add --overwrite."
    if is_file(page) and page.stat().st_size:
        with page.open("rb") as file:
            require(_MARK in file.read(512), f"{page} exists and is not a page of affectnet's. {cure}")
    if is_folder(folder) and any(folder.iterdir()):
        require(exists(folder / INDEX), f"{folder} exists and does not hold a page's files. {cure}")
