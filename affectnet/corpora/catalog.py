"""The readers by name, and where each looks under the data root."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from affectnet.corpora.events import read_events
from affectnet.corpora.published.addresses import ADDRESSES, download_command
from affectnet.corpora.published.arabic import read_arcov19, read_austr, read_emotional_tone
from affectnet.corpora.published.balanced_emotions import PARTS as EMOTION_PARTS
from affectnet.corpora.published.balanced_emotions import read_balanced_emotions
from affectnet.corpora.published.fakenewsnet import read_fakenewsnet
from affectnet.corpora.published.goemotions import read_goemotions
from affectnet.corpora.published.isear import read_isear
from affectnet.corpora.published.news import (
    FALSE_INFORMATION_PARTS,
    read_clickbait,
    read_false_information,
    read_isot,
    read_unreliable_news,
)
from affectnet.corpora.published.origins import ORIGINS
from affectnet.corpora.published.pheme import read_pheme
from affectnet.corpora.published.politifact import read_liar, read_popat
from affectnet.corpora.published.reactions import read_facebook_reactions
from affectnet.corpora.published.reading import MAX_DEPTH
from affectnet.corpora.published.rumoureval import read_rumoureval2017, read_rumoureval2019
from affectnet.corpora.records import Corpus
from affectnet.corpora.source import Source
from affectnet.corpora.tables.corpus import read_hub, read_table
from affectnet.errors import UserError, require
from affectnet.paths import exists, is_file, is_folder

HUB = "hf://"
SAMPLE = Path(__file__).parent.parent / "sample" / "threads.csv"


@dataclass(frozen=True)
class Format:
    read: Callable[[Path, Source], Corpus]
    folder: str | None = None
    """Its usual place under the data root."""
    parts: tuple[str, ...] = ()
    """For a corpus built from others, their folders. Its own path is the folder above them: the data root."""


FORMATS = {
    "liar": Format(read_liar, "liar"),
    "popat": Format(read_popat, "politifact_popat"),
    "fakenewsnet": Format(read_fakenewsnet, "fakenewsnet"),
    "rumoureval2017": Format(read_rumoureval2017, "rumoureval2017"),
    "rumoureval2019": Format(read_rumoureval2019, "rumoureval2019"),
    "pheme": Format(read_pheme, "pheme"),
    "goemotions": Format(read_goemotions, "goemotions"),
    "arcov19": Format(read_arcov19, "arabic_arcov19_rumors"),
    "austr": Format(read_austr, "arabic_austr"),
    "emotional_tone": Format(read_emotional_tone, "arabic_emotional_tone"),
    "isot": Format(read_isot, "isot"),
    "clickbait": Format(read_clickbait, "clickbait"),
    "unreliable_news": Format(read_unreliable_news, "unreliable_news"),
    "false_information": Format(read_false_information, parts=FALSE_INFORMATION_PARTS),
    "isear": Format(read_isear, "isear"),
    "balanced_emotions": Format(read_balanced_emotions, parts=tuple(EMOTION_PARTS)),
    "facebook_reactions": Format(read_facebook_reactions, "facebook_reactions"),
    "events": Format(read_events, "arabic_events"),
    "sample": Format(read_table, str(SAMPLE)),
    "table": Format(read_table),
}


def format_name(name: str, source: Source) -> str:
    chosen = source.format or (name if name in FORMATS else "table")
    if chosen not in FORMATS:
        raise UserError(f"data.corpora.{name}.format is '{chosen}'; choose one of {', '.join(FORMATS)}.")
    return chosen


def format_of(name: str, source: Source) -> Format:
    return FORMATS[format_name(name, source)]


def is_on_hub(source: Source) -> bool:
    return (source.path or "").startswith(HUB)


def locate(name: str, source: Source, root: str) -> Path:
    """The folder or file of the corpus called `name`."""
    published = format_name(name, source)
    entry = FORMATS[published]
    if source.path:
        path = Path(source.path).expanduser()
    elif entry.folder or entry.parts:
        path = Path(root).expanduser() / (entry.folder or "")
    else:
        known = ", ".join(key for key, value in FORMATS.items() if value.folder or value.parts)
        raise UserError(f"Unknown corpus '{name}'. Set data.corpora.{name}.path, or choose one of {known}.")
    elsewhere = f"set --data_root or --data.corpora.{name}.path"
    if missing := [part for part in entry.parts if not _holds_anything(path / part)]:
        raise UserError(
            f"Corpus '{name}' is built from the folders {', '.join(entry.parts)}, and {path} lacks "
            f"{', '.join(missing)}.\nRun `{download_command(missing, path)}`, or {elsewhere}."
        )
    if _holds_anything(path):
        return path
    if published in ADDRESSES:
        place = path.parent if path.name == entry.folder else root
        cure = f"Run `{download_command([published], place)}`, or {'check the path' if source.path else elsewhere}."
    elif published in ORIGINS and not source.path:
        cure = f"Get it from {ORIGINS[published].page}. Then put it there, or {elsewhere}."
    else:
        cure = "Check the path."
    raise UserError(f"Corpus '{name}' is not at {path}. {cure}")


def _holds_anything(path: Path) -> bool:
    return any(path.glob("*")) if is_folder(path) else exists(path)


def files_of(name: str, source: Source, root: str) -> list[Path]:
    """Every file or folder on disk that the corpus is read from. All of them exist."""
    paths = []
    if not is_on_hub(source):
        path = locate(name, source, root)
        paths = [path / part for part in format_of(name, source).parts] or [path]
    for split, file in source.held_out_files().items():
        if not exists(file):
            raise UserError(f"There is no file {file}. Check data.corpora.{name}.{split}_path.")
        paths.append(file)
    return paths


def read_corpus(name: str, source: Source, root: str = ".") -> Corpus:
    if is_on_hub(source):
        return read_hub(str(source.path).removeprefix(HUB), source)
    read, path = format_of(name, source).read, locate(name, source, root)
    require(source.content != "speaker" or read is read_liar, f"Corpus '{name}': only LIAR has the content `speaker`.")
    if read not in (read_table, read_events):
        source.refuse_held_out_files(path)
    return read(path, source)


def recognise(path: Path) -> str:
    """The name of the format that a file or folder is in. A missing folder is known by its name."""
    for name, entry in FORMATS.items():
        if path.name == entry.folder and not is_file(path):
            return name
    if not is_folder(path):
        return "table"
    markers = {name: ORIGINS[name].markers for name in FORMATS if name in ADDRESSES}
    for level in ("*/" * depth for depth in range(MAX_DEPTH)):
        found = [name for name, own in markers.items() if any(any(path.glob(level + marker)) for marker in own)]
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise UserError(f"Cannot tell which corpus {path} holds. Give --format: one of {', '.join(FORMATS)}.")
