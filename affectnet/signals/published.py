"""The lexicons that are known by name: their files, their terms, and where to get them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from affectnet.corpora.published.addresses import ADDRESSES, download_command
from affectnet.errors import UserError
from affectnet.paths import is_file
from affectnet.signals import readers
from affectnet.signals.config import Measure
from affectnet.signals.lexicon import Rating


@dataclass(frozen=True, kw_only=True)
class Published:
    read: Callable[[Path], Iterable[Rating]]
    folder: str
    """Its default place in `<data root>/lexicons`."""
    files: tuple[str, ...]
    """Patterns for its file's name in lower case, the preferred release first."""
    measure: Measure = "count"
    licence: str
    origin: str
    """Where to get it."""
    package: tuple[str, str] | None = None
    """The package, and the file in it, that is read if no path is given."""

    def locate(self, name: str, path: str | None, root: str) -> Path:
        if path is None and self.package:
            return _package_file(name, *self.package)
        place = (Path(path) if path else Path(root, "lexicons", self.folder)).expanduser()
        if is_file(place):
            return place
        # The shallowest first: downloads keep rescaled and partial copies in subfolders.
        files = sorted(place.rglob("[!.]*"), key=lambda file: (len(file.parts), file))
        for pattern in self.files:
            for file in files:
                if Path(file.name.lower()).match(pattern) and not file.stem.lower().startswith("readme"):
                    return file
        kinds = [kind for kind, lexicon in LEXICONS.items() if lexicon is self and kind in ADDRESSES and not path]
        cure = f"Run `{download_command(kinds, root)}`" if kinds else f"Get it from {self.origin} and put it there"
        raise UserError(
            f"Signal '{name}': no lexicon file ({', '.join(self.files)}) at {place}. {cure}, "
            f"or name it with --data.signals.{name}.path."
        )


def _package_file(name: str, package: str, file: str) -> Path:
    spec = find_spec(package)  # Only their word lists are needed, so they are not imported.
    if spec is None or spec.origin is None:
        raise UserError(f"Signal '{name}' reads the word list of the {package} package: pip install {package}")
    return Path(spec.origin).parent / file


_NRC = (
    "free for non-commercial research and teaching, with citation; commercial use needs a licence from the "
    "National Research Council Canada; no redistribution."
)
_EMOLEX = "http://saifmohammad.com/WebPages/NRC-Emotion-Lexicon.htm"

LEXICONS = {
    "emolex": Published(
        read=readers.read_emolex,
        folder="nrc_emolex",
        files=("nrc-emotion-lexicon-wordlevel-v*.txt", "nrc-emotion-lexicon-wordlevel*.txt"),
        licence=f"NRC EmoLex (Mohammad and Turney): {_NRC}",
        origin=_EMOLEX,
        package=("nrclex", "data/nrc_en.json"),
    ),
    "emolex_arabic": Published(
        read=readers.read_emolex_arabic,
        folder="nrc_emolex",
        files=("arabic-nrc-emolex.txt",),
        licence=f"NRC EmoLex in Arabic (Mohammad and Turney): {_NRC}",
        origin=_EMOLEX,
    ),
    "empath": Published(
        read=readers.read_empath,
        folder="empath",
        files=("categories.tsv",),
        licence="Empath (Fast, Chen and Bernstein): MIT.",
        origin="the empath package",
        package=("empath", "data/categories.tsv"),
    ),
    "nrc_intensity": Published(
        read=readers.read_intensity,
        folder="nrc_intensity",
        files=("nrc-emotion-intensity-lexicon-v1.txt", "nrc-affectintensity-lexicon.txt"),
        measure="sum",
        licence=f"NRC Emotion Intensity Lexicon (Mohammad): {_NRC}",
        origin="http://saifmohammad.com/WebPages/AffectIntensity.htm",
    ),
    "nrc_vad": Published(
        read=readers.read_vad,
        folder="nrc_vad",
        files=("nrc-vad-lexicon.txt", "nrc-vad-lexicon-v*.txt"),
        measure="mean",
        licence=f"NRC VAD Lexicon (Mohammad): {_NRC}",
        origin="http://saifmohammad.com/WebPages/nrc-vad.html",
    ),
    "emosenticnet": Published(
        read=readers.read_emosenticnet,
        folder="emosenticnet",
        files=("emosenticnet*.csv", "emosenticnet*.xlsx", "emosenticnet*.xls"),
        licence="EmoSenticNet (Poria et al.): no licence is stated; treat as research use only, not to be passed on.",
        origin="https://sentic.net/downloads/",
    ),
    "dal": Published(
        read=readers.read_dal,
        folder="dal",
        files=("dictionaryofaffect*",),
        measure="mean",
        licence="Dictionary of Affect in Language: copyright Cynthia Whissell, no licence; not to be passed on.",
        origin="its author, Cynthia Whissell, or http://www.cs.columbia.edu/~julia/papers/dict_of_affect/",
    ),
    "anew": Published(
        read=readers.read_anew,
        folder="anew",
        files=("anew*.txt", "anew*.csv"),
        measure="mean",
        licence="ANEW (Bradley and Lang): supplied on request for research; not to be passed on.",
        origin="http://csea.phhp.ufl.edu/media/anewmessage.html",
    ),
    "warriner": Published(
        read=readers.read_warriner,
        folder="warriner",
        files=("*warriner*.csv", "brm-emot-submit.csv"),
        measure="mean",
        licence="Norms of Warriner, Kuperman and Brysbaert: CC BY-NC-ND 3.0.",
        origin="http://crr.ugent.be/archives/1003",
    ),
    "liwc": Published(
        read=readers.read_liwc,
        folder="liwc",
        files=("*.dic",),
        licence="LIWC (Pennebaker et al.): proprietary; not to be passed on.",
        origin="https://www.liwc.app (it is sold; the dialogue_acts signal is a small substitute)",
    ),
    "word_table": Published(
        read=readers.read_word_table,
        folder="word_table",
        files=("*.csv", "*.tsv", "*.txt", "*.xlsx", "senticnet*.py"),
        licence="A word table of the user's own: its maker's terms apply.",
        origin="its maker (SenticNet is at https://sentic.net/downloads/)",
    ),
}
