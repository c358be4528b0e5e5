"""What lets a model score without understanding: cues that nearly decide the label."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.patches import Patch
from scipy import stats

from affectnet.analysis.corpus.cues import Cues, cues_of
from affectnet.analysis.corpus.statistics import Floats, Mask
from affectnet.analysis.corpus.study import Study
from affectnet.analysis.figures import GREY, canvas, colour, shorten
from affectnet.analysis.page import Alert, Block, Plot, Section, Table, quoted
from affectnet.data.posts import Indices

MIN_COVERAGE = 0.05
"""Of a class's rows."""
MIN_LIFT = 0.9
"""How far a cue takes the class's share from its usual level towards 100%."""
_CHANCE = 0.01
_SAMPLE = 100


@dataclass(frozen=True)
class Shortcut:
    cue: str
    kind: str
    label: int
    rows: int
    hits: int
    """Rows that have both the cue and the label."""
    accuracy: float
    """Of answering the label where the cue is, and the commonest remaining answer elsewhere."""
    survives: bool
    """Whether it still decides the label after the reader and the task's cleaning."""

    @property
    def name(self) -> str:
        return quoted(self.cue) if self.kind == "token" else shorten(self.cue, 60)


def find_shortcuts(study: Study, cues: Cues) -> list[Shortcut]:
    """The widest first. `cues` are those of the texts as read; what was published may have had more."""
    found = {(own.cue, own.label): own for own in _deciding(study, cues)}
    if study.published != study.texts:
        for own in _deciding(study, Cues.of(study.published)):
            found.setdefault((own.cue, own.label), replace(own, survives=False))
    return sorted([*found.values(), *_lengths(study)], key=lambda own: (-own.hits / study.sizes[own.label], own.cue))


def _deciding(study: Study, cues: Cues) -> Iterator[Shortcut]:
    totals = np.diff(cues.present.indptr)
    common = np.flatnonzero(totals >= max(2, MIN_COVERAGE * study.sizes.min()))
    hits = cues.present[:, common].T @ study.members.astype(np.float64)
    for index, label in np.argwhere(_decides(study, hits, totals[common], len(common))).tolist():
        name, rows = cues.names[common[index]], cues.rows(int(common[index]))
        sample = [study.spec.clean(study.texts[row]) for row in rows[:: -(-len(rows) // _SAMPLE)]]
        # Cleaning writes every link as this word.
        left = sum(("http" if name == " a link" else name) in cues_of(text) for text in sample)
        kind = "habit" if name.startswith(" ") else "token"
        yield _shortcut(study, name.strip(), kind, label, len(rows), hits[index], 2 * left > len(sample))


def _decides(study: Study, hits: Floats, rows: Indices, tries: int) -> Mask:
    """(cues, classes). Of many cues some are pure by chance, so each must pass Fisher's test, after Bonferroni."""
    usual = study.sizes / len(study.texts)
    passed = (hits >= MIN_COVERAGE * study.sizes) & (hits >= rows[:, None] * (usual + MIN_LIFT * (1 - usual)))
    cue, label = np.nonzero(passed)
    p = stats.hypergeom.sf(hits[cue, label] - 1, len(study.texts), study.sizes[label], rows[cue])
    passed[cue, label] = p * tries * len(study.tested) < _CHANCE
    return np.asarray(passed)


def _shortcut(study: Study, cue: str, kind: str, label: int, rows: int, hits: Floats, survives: bool) -> Shortcut:
    accuracy = np.nan if study.spec.multi_label else (hits[label] + (study.sizes - hits).max()) / len(study.texts)
    return Shortcut(cue, kind, int(label), int(rows), int(hits[label]), accuracy, survives)


def _lengths(study: Study) -> Iterator[Shortcut]:
    """The widest range of short texts, and of long ones, that belongs to one class."""
    cuts = np.unique(np.quantile(study.lengths, np.linspace(0, 1, 51), method="lower"))
    short = study.lengths <= cuts[:, None]
    for words, sides in {"at most": short, "more than": ~short}.items():
        hits, rows = np.array([study.members[side].sum(axis=0) for side in sides], float), sides.sum(axis=1)
        if pairs := np.argwhere(_decides(study, hits, rows, 2 * len(cuts))).tolist():
            cut, label = max(pairs, key=lambda pair: 2 * hits[pair[0], pair[1]] - rows[pair[0]])
            yield _shortcut(study, f"{words} {cuts[cut]} words", "length", label, rows[cut], hits[cut], True)


def shortcut_section(study: Study, cues: Cues) -> Section:
    found = find_shortcuts(study, cues)
    rule = (
        f"A shortcut is a token, a habit of formatting or a length that is in at least {MIN_COVERAGE:.0%} of a class's "
        "rows and almost never outside it. A model can learn it in place of the task."
    )
    blocks: list[Block] = [rule if found else f"None was found. {rule}", *_warnings(study, found), *_groups(study)]
    if found:
        blocks.append(_figure(study, found))
    rows = [
        (
            *(own.cue, own.kind, study.classes[own.label], own.rows, own.hits / own.rows),
            *(own.hits / study.sizes[own.label], own.accuracy, "yes" if own.survives else "no"),
        )
        for own in found
    ]
    columns = ("cue", "kind", "class", "rows", "precision", "recall", "accuracy", "reaches a model")
    caption = (
        "Each cue as a classifier by itself, on all rows; always answering the largest class has an accuracy of "
        f"{study.sizes.max() / len(study.texts):.3f}. The last column is no if the reader or the cleaning removes it."
    )
    return Section("Shortcuts", [*blocks, Table("shortcuts", columns, rows, caption if found else "", shown=15)])


def _warnings(study: Study, found: list[Shortcut]) -> Iterator[Alert]:
    for survives, fate in {True: "a model will see", False: "the reader or the cleaning removes"}.items():
        if own := [shortcut for shortcut in found if shortcut.survives == survives]:
            first, label = own[0], own[0].label
            tags_first = sorted(own[1:], key=lambda other: other.cue[0] not in "[(")
            others = [shortcut.name for shortcut in tags_first[:5]]
            yield Alert(
                f"Shortcuts that {fate}: {len(own):,}. The widest is {first.name}, in {first.hits:,} of "
                f"{study.sizes[label]:,} {quoted(study.classes[label])} rows and {first.rows - first.hits:,} others."
                + (f" Among the rest: {', '.join(others)}." if others else "")
            )


def _groups(study: Study) -> Iterator[Alert]:
    counts: dict[str | None, Floats] = defaultdict(lambda: np.zeros(len(study.classes)))
    for group, labels in zip(study.groups, study.members, strict=True):
        counts[group] += labels
    known, blind = sum(float(own.max()) for own in counts.values()), float(study.sizes.max())
    if len(study.texts) >= 10 * len(counts) and known - blind > max(len(study.texts) - blind, 1) / 2:
        yield Alert(
            f"The event or group alone gives the label of {known / len(study.texts):.0%} of the rows (the largest "
            f"class has {blind / len(study.texts):.0%}), so the classes' differences may be those of their topics."
        )


def _figure(study: Study, found: list[Shortcut]) -> Plot:
    found = found[:15]
    with canvas(0.75 + 0.19 * len(found)) as (figure, (axes,)):
        for label in dict.fromkeys(own.label for own in found):
            shares = {y: 100 * own.hits / study.sizes[label] for y, own in enumerate(found) if own.label == label}
            bars = axes.barh(list(shares), list(shares.values()), 0.7, color=colour(label), ec=colour(label), lw=0.8)
            for y, bar in zip(shares, bars, strict=True):
                bar.set_fill(found[y].survives)
        for y, own in enumerate(found):
            note = f"{own.hits:,} of {own.rows:,}"
            axes.annotate(note, (100 * own.hits / study.sizes[own.label], y), (3, -0.5), textcoords="offset points")
            axes.texts[-1].set(va="center", size=7)
        names = [f"\u200e“{shorten(own.cue)}”" if own.kind == "token" else shorten(own.cue, 34) for own in found]
        axes.set_yticks(range(len(found)), names)
        axes.set(xlim=(0, 100), ylim=(len(found) - 0.4, -0.6), xlabel="share of the class's rows that have it (%)")
        keys = {shorten(study.classes[own.label]): Patch(color=colour(own.label)) for own in found}
        if not all(own.survives for own in found):
            keys["removed before training"] = Patch(fc="white", ec=GREY)
        figure.legend(keys.values(), keys.keys(), loc="outside upper center", ncols=4)
    return Plot(
        "shortcuts", figure, "The widest shortcuts. Beside each: how many of the rows with it are in its class."
    )
