"""Chooses what an export holds, checks it against `Predictor`, and writes it whole or not at all."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from safetensors import SafetensorError

from affectnet.errors import UserError, require
from affectnet.files import cannot_write
from affectnet.inference.export import huggingface
from affectnet.inference.export.bundle import EXAMPLES, example_rows, for_strangers, write_examples, write_schema
from affectnet.inference.export.card import Card
from affectnet.inference.predictor import Predictor
from affectnet.paths import exists, is_folder
from affectnet.storage.checkpoint import Checkpoint, find_checkpoint
from affectnet.storage.run_folder import RunFolder

Format = Literal["auto", "all", "pipeline", "encoder", "bundle"]

_TOLERANCE = 1e-4


@dataclass
class Exported:
    pipelines: dict[str, Path] = field(default_factory=dict)
    with_code: list[str] = field(default_factory=list)
    """The pipelines that load only with `trust_remote_code=True`."""
    encoder: Path | None = None
    bundle: Path | None = None
    obstacles: dict[str, str] = field(default_factory=dict)
    """Why each other head is not a pipeline."""
    warnings: list[str] = field(default_factory=list)
    """What to weigh before handing it on."""


def export(
    run: str | Path, output: str | Path, *, tasks: Sequence[str] | None = None, format: Format = "auto"
) -> Exported:
    """Write the heads `tasks` of a run or checkpoint into the new folder `output`, whole or not at all.

    `all` writes the bundle, with the folders `encoder` and `pipelines/<task>` beside it. `auto` is `pipeline` for
    a single head that needs nothing but a text, and otherwise `all`.
    """
    require(format in get_args(Format), f"There is no format '{format}'; choose from {', '.join(get_args(Format))}.")
    output = Path(output).expanduser()
    require(
        not exists(output) or (is_folder(output) and not any(output.iterdir())),
        f"{output} exists and is not an empty folder. Choose another --output, or remove it.",
    )
    file = find_checkpoint(run)
    checkpoint = Checkpoint.load(file)
    names = list(dict.fromkeys(tasks or checkpoint.heads))
    for name in names:
        require(name in checkpoint.heads, f"There is no head '{name}'; choose from {', '.join(checkpoint.heads)}.")
    bundle = for_strangers(checkpoint, names)
    obstacles = {name: why for name in names if (why := huggingface.obstacle(bundle, name))}
    if format != "pipeline":  # which, asked for by name, serves such a head on lone texts
        obstacles = {name: "it reads the thread" for name in names if bundle.tasks[name].context} | obstacles
    if format == "auto":
        format = "pipeline" if len(names) == 1 and not obstacles else "all"
    if format == "pipeline":
        require(len(names) == 1, f"A pipeline has one head. Choose a --task from {', '.join(names)}.")
        require(not obstacles, _no_pipeline(names[0], obstacles.get(names[0])))
    require(
        format != "encoder" or huggingface.has_transformer(bundle),
        f"{run} has no transformer to export. Use --format bundle.",
    )

    target = output.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", suffix=".partial", dir=target.parent) as beside:
            (staged := Path(beside, "export")).mkdir()
            writer = _Writer(bundle, Card.of(checkpoint, bundle, file), staged, output)
            exported = writer.write(format, names, obstacles)
            staged.replace(target)
    except (OSError, SafetensorError) as error:
        raise cannot_write(output, error if isinstance(error, OSError) else OSError(str(error))) from error
    return exported


@dataclass
class _Writer:
    bundle: Checkpoint
    card: Card
    staged: Path
    output: Path

    def write(self, format: Format, names: list[str], obstacles: dict[str, str]) -> Exported:
        exported = Exported()
        if format in ("all", "encoder") and huggingface.has_transformer(self.bundle):
            place = Path("encoder" if format == "all" else "")
            huggingface.write_encoder(self.staged / place, self.bundle)
            self._card(place, self.card.for_encoder())
            exported.encoder = self.output / place
        if format in ("all", "pipeline"):
            exported.obstacles = dict(obstacles)
            for name in (name for name in names if name not in obstacles):
                place = Path("pipelines", name) if format == "all" else Path()
                if mismatch := self._pipeline(place, name):
                    if format == "pipeline":
                        raise UserError(_no_pipeline(name, mismatch))
                    shutil.rmtree(self.staged / place)
                    exported.obstacles[name] = mismatch
                else:
                    exported.pipelines[name] = self.output / place
            exported.with_code = [name for name in exported.pipelines if huggingface.needs_code(self.bundle, name)]
        if format in ("all", "bundle"):
            predictor = Predictor(self.bundle, device="cpu", precision="32")
            self.bundle.save(RunFolder(self.staged).best)
            write_schema(self.staged, self.bundle, predictor.text_columns)
            write_examples(self.staged, example_rows(predictor))
            self._card(Path(), self.card.for_bundle(list(exported.pipelines), exported.obstacles))
            exported.bundle, exported.warnings = self.output, self.card.contents
        for name in (name for name in exported.pipelines if self.bundle.heads[name].task.context):
            exported.warnings.append(
                f"{name} was trained on threads, but its pipeline reads each text as a lone source."
            )
        return exported

    def _pipeline(self, place: Path, name: str) -> str | None:
        """Write it, then load it as a stranger would. Returns how it differs from `Predictor`, if it does."""
        folder = self.staged / place
        huggingface.write_classifier(folder, self.bundle, name)
        reference = Predictor(for_strangers(self.bundle, [name]), device="cpu", precision="32")
        texts = [post.text for post in EXAMPLES]
        expected = reference.predict(texts)
        gap = max(
            abs(own["score"] - ours[name]["probabilities"][own["label"]])
            for theirs, ours in zip(huggingface.load_pipeline(folder)(texts), expected, strict=True)
            for own in theirs
        )
        if not gap <= _TOLERANCE:
            return f"transformers' classifier gives probabilities that differ from its own by {gap:.2g}"
        rows = ({"text": text, "expected": own} for text, own in zip(texts, expected, strict=True))
        write_examples(folder, rows)
        self._card(place, self.card.for_pipeline(name))
        return None

    def _card(self, place: Path, text: str) -> None:
        (self.staged / place / "README.md").write_text(text, encoding="utf-8")


def _no_pipeline(name: str, why: str | None) -> str:
    return f"Head '{name}' cannot be a pipeline: {why}.\nThe bundle serves it: use --format bundle."
