"""The readers by name, and where each looks under the data root."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from affectnet.corpora.arabic import read_arcov19, read_austr, read_emotional_tone
from affectnet.corpora.events import read_events
from affectnet.corpora.fakenewsnet import read_fakenewsnet
from affectnet.corpora.goemotions import read_goemotions
from affectnet.corpora.pheme import read_pheme
from affectnet.corpora.politifact import read_liar, read_popat
from affectnet.corpora.records import Corpus
from affectnet.corpora.rumoureval import read_rumoureval2017, read_rumoureval2019
from affectnet.corpora.source import Source
from affectnet.corpora.table import read_hub, read_table
from affectnet.errors import UserError

HUB = "hf://"
SAMPLE = Path(__file__).parent.parent / "sample" / "threads.csv"


@dataclass(frozen=True)
class Format:
    read: Callable[[Path, Source], Corpus]
    folder: str | None = None
    """Its usual place under the data root."""
    marker: str | None = None
    """A file or folder name that gives the format away."""


FORMATS = {
    "liar": Format(read_liar, "liar", "valid.tsv"),
    "popat": Format(read_popat, "politifact_popat", "politifact.tsv"),
    "fakenewsnet": Format(read_fakenewsnet, "fakenewsnet", "*_fake.csv"),
    "rumoureval2017": Format(read_rumoureval2017, "rumoureval2017", "semeval2017-task8-dataset"),
    "rumoureval2019": Format(read_rumoureval2019, "rumoureval2019", "rumoureval-2019-training-data"),
    "pheme": Format(read_pheme, "pheme", "pheme-rnr-dataset"),
    "goemotions": Format(read_goemotions, "goemotions", "emotions.txt"),
    "arcov19": Format(read_arcov19, "arabic_arcov19_rumors", "ArCOV19*"),
    "austr": Format(read_austr, "arabic_austr", "AuSTR*"),
    "emotional_tone": Format(read_emotional_tone, "arabic_emotional_tone", "Emotional-Tone*"),
    "events": Format(read_events, "arabic_events"),
    "sample": Format(read_table, str(SAMPLE)),
    "table": Format(read_table),
}


def format_of(name: str, source: Source) -> Format:
    chosen = source.format or (name if name in FORMATS else "table")
    if chosen not in FORMATS:
        raise UserError(f"data.corpora.{name}.format is '{chosen}'; choose one of {', '.join(FORMATS)}.")
    return FORMATS[chosen]


def is_on_hub(source: Source) -> bool:
    return (source.path or "").startswith(HUB)


def locate(name: str, source: Source, root: str) -> Path:
    """The folder or file of the corpus called `name`."""
    folder = format_of(name, source).folder
    if source.path:
        path, cure = Path(source.path).expanduser(), "Check the path."
    elif folder:
        path = Path(root).expanduser() / folder
        cure = f"Put it there, or set --data_root or --data.corpora.{name}.path."
    else:
        known = ", ".join(key for key, value in FORMATS.items() if value.folder)
        raise UserError(f"Unknown corpus '{name}'. Set data.corpora.{name}.path, or choose one of {known}.")
    if not path.exists():
        raise UserError(f"Corpus '{name}' is not at {path}. {cure}")
    return path


def read_corpus(name: str, source: Source, root: str = ".") -> Corpus:
    if is_on_hub(source):
        return read_hub(str(source.path).removeprefix(HUB), source)
    return format_of(name, source).read(locate(name, source, root), source)


def recognise(path: Path) -> str:
    """The name of the format that a file or folder is in."""
    if not path.is_dir():
        return "table"
    for name, entry in FORMATS.items():
        if path.name == entry.folder:
            return name
    found = [
        name
        for name, entry in FORMATS.items()
        if entry.marker and any(any(path.glob(level + entry.marker)) for level in ("", "*/"))
    ]
    if len(found) != 1:
        raise UserError(f"Cannot tell which corpus {path} holds. Give --format: one of {', '.join(FORMATS)}.")
    return found[0]
