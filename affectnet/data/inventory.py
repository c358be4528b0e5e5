"""The corpora and lexicons that are known by name, and whether a data root has them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from affectnet.corpora.catalog import FORMATS
from affectnet.corpora.published.addresses import ADDRESSES
from affectnet.corpora.published.balanced_emotions import PARTS
from affectnet.corpora.published.origins import ORIGINS, Origin
from affectnet.corpora.published.reading import search
from affectnet.corpora.source import Source
from affectnet.errors import UserError
from affectnet.signals.published import LEXICONS

_WORDS = {
    "emolex": "6,468",
    "emolex_arabic": "5,198",
    "empath": "7,643",
    "nrc_intensity": "5,961",
    "nrc_vad": "19,971",
    "emosenticnet": "13,175",
    "dal": "8,743",
    "anew": "1,034",
    "warriner": "13,915",
}
_CITATIONS = {
    **dict.fromkeys(("emolex", "emolex_arabic"), "Mohammad and Turney, Computational Intelligence 2013"),
    "empath": "Fast, Chen and Bernstein, CHI 2016",
    "nrc_intensity": "Mohammad, LREC 2018",
    "nrc_vad": "Mohammad, ACL 2018",
    "emosenticnet": "Poria et al., IEEE Intelligent Systems 2013",
    "dal": "Whissell, Psychological Reports 2009",
    "anew": "Bradley and Lang, 1999",
    "warriner": "Warriner, Kuperman and Brysbaert, Behavior Research Methods 2013",
    "liwc": "Pennebaker et al.",
}


@dataclass(frozen=True)
class Resource:
    """A corpus or a lexicon, at its place under one data root."""

    name: str
    origin: Origin
    folder: Path
    parts: tuple[Resource, ...] = ()
    """The corpora that it is built from."""

    @property
    def is_public(self) -> bool:
        return self.name in ADDRESSES or bool(self.parts)

    @property
    def state(self) -> Literal["present", "incomplete", "missing"]:
        """At a glance: no file is read."""
        if self.parts:
            states = {part.state for part in self.parts}
            return states.pop() if len(states) == 1 else "incomplete"
        if self._is_found():
            return "present"
        return "incomplete" if any(self.folder.glob("*")) else "missing"

    def count_rows(self, folder: Path) -> int:
        """The posts or words that its reader finds in `folder`."""
        if lexicon := LEXICONS.get(self.name):
            return len({word for word, _, _ in lexicon.read(lexicon.locate(self.name, str(folder), ""))})
        if entry := FORMATS.get(self.name):
            return sum(len(thread.posts) for thread in entry.read(folder, Source()).threads)
        return sum(1 for _ in PARTS[self.name](folder, Source.encoding))

    def _is_found(self) -> bool:
        if self.name not in LEXICONS:
            return bool(search(self.folder, *self.origin.markers))
        try:
            return bool(LEXICONS[self.name].locate(self.name, None, str(self.folder.parent.parent)))
        except UserError:
            return False


def list_resources(root: str | Path) -> dict[str, Resource]:
    root = Path(root).expanduser()
    resources: dict[str, Resource] = {}
    for name, origin in ORIGINS.items():
        entry = FORMATS.get(name)
        parts = tuple(resources[part] for part in entry.parts) if entry else ()
        resources[name] = Resource(name, origin, root / ((entry.folder or "") if entry else name), parts)
    for name, citation in _CITATIONS.items():
        lexicon = LEXICONS[name]
        origin = Origin(
            task="lexicon",
            size=f"{_WORDS[name]} words" if name in _WORDS else "by edition",
            licence=lexicon.licence.partition(": ")[2].rstrip("."),
            citation=citation,
            page=lexicon.origin,
        )
        resources[name] = Resource(name, origin, root / "lexicons" / lexicon.folder)
    return resources
