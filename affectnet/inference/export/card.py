"""The model cards of an export, filled from the run. They hold no path and no row of its data."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from affectnet import __version__
from affectnet.files import read_json
from affectnet.inference.export.bundle import LOCAL, holds_training_words, licences
from affectnet.inference.export.credits import credit
from affectnet.inference.export.huggingface import has_transformer, needs_code
from affectnet.inference.export.tokenizer import ENTITIES_LIMIT
from affectnet.paths import exists
from affectnet.storage.checkpoint import Checkpoint
from affectnet.storage.run_folder import RunFolder

_PURPOSE = (
    "**This model judges wording and reactions. It does not check facts.** A calm lie can pass and an excited truth "
    "can be flagged, so use it to decide what a person reads first, and never as a verdict on a post or its author."
)
_CLEANINGS = {
    "social": "links become `http`, handles `@user`, and HTML entities are decoded",
    "arabic": "only Arabic words are kept, without diacritics, stop words and the names of outlets",
    "none": "links become `http`",
}
_PIPELINE = """```python
from transformers import pipeline

classify = pipeline("text-classification", "THIS_FOLDER", top_k=None, truncation=True{more})
classify(["Crowds flee as the dam gives way"])
```"""
_ENCODER = """```python
from transformers import AutoModel, AutoTokenizer

tokenizer, model = AutoTokenizer.from_pretrained("THIS_FOLDER"), AutoModel.from_pretrained("THIS_FOLDER")
states = model(**tokenizer(["Crowds flee as the dam gives way"], return_tensors="pt")).last_hidden_state
```"""
_BUNDLE = """```python
from affectnet import Post, Predictor

predictor = Predictor.load("THIS_FOLDER")
predictor.predict(["Crowds flee as the dam gives way"])
predictor.predict_threads([[Post("1", "The bridge is down"), Post("2", "I just drove over it", parent="1")]])
```"""


@dataclass(frozen=True)
class Card:
    bundle: Checkpoint
    config: dict[str, Any]
    metrics: dict[str, Any]
    heads: list[str]
    """All that the run had. They share one encoder, so the data of each has shaped it."""

    @classmethod
    def of(cls, checkpoint: Checkpoint, bundle: Checkpoint, file: Path) -> Self:
        """A run's scores are those of its best checkpoint, and of no other."""
        run = RunFolder(file.parent)
        metrics = read_json(run.metrics) if file == run.best and exists(run.metrics) else {}
        return cls(bundle, checkpoint.config or {}, metrics, list(checkpoint.heads))

    @property
    def contents(self) -> list[str]:
        """What the bundle holds besides weights, which may not be free to pass on."""
        lines = [f"The bundle holds content under other terms. {terms}" for terms in licences(self.bundle)]
        if holds_training_words(self.bundle):
            lines.append(
                "The bundle holds a scikit-learn classifier, which can keep the words of its training texts "
                "and, if it is an SVM or a forest, traces of single rows."
            )
        return lines

    def for_pipeline(self, name: str) -> str:
        task = self.bundle.heads[name].task
        use = [
            f"The tokenizer cleans raw text as training did: {self._cleaning(name)}.",
            f"Keep `truncation=True`: the model was trained on at most {self.bundle.max_length} tokens.",
            "`examples.jsonl` has made-up texts with the probabilities to expect.",
        ]
        if has_code := needs_code(self.bundle, name):
            use.append("`trust_remote_code` runs `modeling_affectnet.py`: no stock class fits this head.")
        if task.multi_label:
            use.append("Give the likeliest label, and any other above its entry in `thresholds` in `config.json`.")
        limits = [ENTITIES_LIMIT] * (task.cleaning != "none")
        if task.context:
            limits.append(
                "It was trained and scored on threads, but here it reads each text as a source with no replies. "
                "**The scores above do not hold for that.** For threads, use affectnet's bundle."
            )
        header = {"library_name": "transformers", "pipeline_tag": "text-classification"}
        code = _PIPELINE.format(more=", trust_remote_code=True" * has_code)
        return self._render(f"{_text(name)}: {task.head} classifier", header, [code, _list(use)], [name], limits)

    def for_encoder(self) -> str:
        cleanings = "; or ".join(dict.fromkeys(map(self._cleaning, self.bundle.heads)))
        use = [
            "This is the fine-tuned encoder alone. It has no head and no trained pooler, so it classifies nothing.",
            f"The heads below read it with `{self.bundle.encoder.pooling}` pooling.",
            f"The tokenizer is the original one. Training first cleaned each text: {cleanings}.",
        ]
        header = {"library_name": "transformers", "pipeline_tag": "feature-extraction"}
        return self._render("Encoder", header, [_ENCODER, _list(use)], list(self.bundle.heads), [])

    def for_bundle(self, pipelines: Sequence[str], obstacles: dict[str, str]) -> str:
        use = [
            f"It needs affectnet {__version__} or later, and no network or other file.",
            "`schema.json` describes a row and its predictions. `examples.jsonl` has made-up rows with the "
            "predictions to expect in float32.",
            *(f"`pipelines/{name}` loads in `transformers.pipeline` without affectnet." for name in pipelines),
            *(f"`{name}` needs the bundle: {why}." for name, why in obstacles.items()),
        ]
        heads = list(self.bundle.heads)
        return self._render(", ".join(map(_text, heads)), {}, [_BUNDLE, _list(use)], heads, self.contents)

    def _render(self, title: str, header: dict[str, Any], use: list[str], heads: list[str], limits: list[str]) -> str:
        base = self.bundle.pretrained.name
        on_hub = has_transformer(self.bundle) and base != LOCAL
        header = {**header, "tags": ["affectnet"], **({"base_model": base} if on_hub else {})}
        general = [
            "Scores come from one run, on held-out rows of the training corpora. Expect less on other events, "
            "outlets, languages and years: a model can learn topics and house styles in place of the labels.",
            "Nothing here measures whether it errs more for some dialects, groups or political views.",
        ]
        if not self.bundle.is_classical:
            general.append(f"The encoder reads only the first {self.bundle.max_length} tokens of a post.")
            general.append(
                f"The terms of the corpora and of {base if on_hub else 'the base encoder'} may bind its use."
            )
        blocks = [
            f"---\n{yaml.safe_dump(header, sort_keys=False)}---",
            f"# {title}",
            f"{f'Fine-tuned from {base}. ' * on_hub}Exported by affectnet {__version__}.",
            _PURPOSE,
            *("## Use", *use),
            *("## Heads", self._heads(heads)),
            *("## Scores", *self._scores(heads)),
            *("## Training data", *self._data()),
            *("## Limits", _list([*limits, *general])),
        ]
        return "\n\n".join(blocks) + "\n"

    def _cleaning(self, name: str) -> str:
        task = self.bundle.heads[name].task
        more = [", blocked phrases are removed"] * bool(task.blocklist) + [", all is lower-cased"] * task.lowercase
        return _CLEANINGS[task.cleaning] + "".join(more)

    def _heads(self, names: list[str]) -> str:
        def row(name: str) -> list[str]:
            task, links = self.bundle.heads[name].task, self.bundle.heads[name].links
            reads = ["the thread" if task.context else "the text", *(task.features.pools if task.features else ())]
            kind = task.head + ", multi-label" * task.multi_label
            temperature = "none" if task.temperature == 1 else f"{task.temperature:.2f}"
            return [name, kind, ", ".join(task.labels), ", ".join([*reads, *links]), temperature]

        return _table(["Head", "Kind", "Labels", "Reads", "Temperature (applied)"], map(row, names))

    def _scores(self, names: list[str]) -> list[str]:
        def row(name: str, own: dict[str, Any]) -> list[str]:
            split = "test" if "test" in own else "validation"
            figures = [own[split].get(key) for key in ("accuracy", "macro_f1", "ece")]
            figures += [own["baselines"].get(key, {}).get("macro_f1") for key in ("majority", "tfidf")]
            return [name, split, f"{own[split]['n']:,}", *("-" if x is None else f"{x:.3f}" for x in figures)]

        scored = {name: self.metrics[name] for name in names if name in self.metrics}
        if not scored:
            return ["None came with this checkpoint. Export a finished run's folder to include them."]
        columns = ["Head", "Split", "n", "Accuracy", "Macro-F1", "ECE", "Majority's macro-F1", "TF-IDF's macro-F1"]
        blocks = [_table(columns, (row(name, own) for name, own in scored.items()))]
        for name, own in scored.items():
            if seen := own.get("test", own.get("validation", {})).get("seen_in_training"):
                blocks.append(f"The model or an ancestor was trained on {seen:,} of the rows that scored `{name}`.")
        if self.config.get("data", {}).get("keep_leaks"):
            blocks.append("Training kept rows that repeat held-out rows, so these scores are inflated.")
        return blocks

    def _data(self) -> list[str]:
        data = self.config.get("data", {"tasks": {}})

        def row(name: str) -> list[str]:
            if name not in data["tasks"]:
                return [name, "not recorded", "-", "-", "-"]
            corpus = data["tasks"][name]["corpus"] or name
            format = data["corpora"].get(corpus, {}).get("format") or corpus
            count = self.metrics.get(name, {}).get("train", {}).get("n")
            return [name, *credit(format), "-" if count is None else f"{count:,}"]

        table = _table(["Head", "Corpus", "Makers", "Terms", "Training examples"], map(row, self.heads))
        inherited = "It was fine-tuned from an earlier affectnet model, whose data and terms are not listed here."
        return [table, inherited] if self.config.get("init_from") else [table]


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_text, row))} |" for row in (columns, ["---"] * len(columns), *rows))


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _text(text: str) -> str:
    """Labels are users' text, and must not become markup."""
    return re.sub(r"[\\`*<>\[\]|&~$]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
