"""The weights-only checkpoint that is handed on, the schema of its inputs and outputs, and examples of both."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from affectnet.corpora.records import Post
from affectnet.corpora.twitter import POST_COUNTS
from affectnet.data.task import TaskSpec
from affectnet.files import write_json, write_json_lines
from affectnet.inference.predictor import Predictor
from affectnet.inference.signals import with_links
from affectnet.models.pretrained import Pretrained
from affectnet.paths import exists
from affectnet.storage.checkpoint import Checkpoint

LOCAL = "local"
"""In place of the name of an encoder that was read from disk."""

EXAMPLES = [
    Post("1", "BREAKING: crowds flee as the dam gives way!! https://example.org/dam"),
    Post("2", "The council published its budget for next year &amp; opened it to comments."),
    Post("3", "عاجل: إغلاق الجسر الكبير بعد أمطار غزيرة"),
    Post("4", "They are hiding it from you: the old bridge has collapsed"),
    Post("5", "@someone is that true? I am so scared", parent="4"),
    Post("6", "No, I drove over it ten minutes ago.", parent="5"),
]
"""Made up, so that no row of anyone's data is handed on."""


def for_strangers(checkpoint: Checkpoint, heads: Iterable[str]) -> Checkpoint:
    """Only what these heads compute with: no config, paths, optimiser or hashes of the training rows."""
    needed = with_links(checkpoint, heads)
    kept = {name: head for name, head in checkpoint.heads.items() if name in needed}
    dropped = checkpoint.heads.keys() - needed
    signals = {*head.task.features.pools for head in kept.values() if head.task.features}
    prefixes = tuple(f"network.heads.{name}." for name in dropped)
    return Checkpoint(
        pretrained=checkpoint.pretrained if checkpoint.is_classical else _pathless(checkpoint.pretrained),
        encoder=checkpoint.encoder,
        max_length=checkpoint.max_length,
        heads=kept,
        signals={name: _signal(state) for name, state in checkpoint.signals.items() if name in signals},
        state_dict={
            key: value
            for key, value in checkpoint.state_dict.items()
            if not (key in dropped or key.startswith(prefixes))
        },
        trained_on=checkpoint.trained_on.new_empty(0),
    )


def licences(checkpoint: Checkpoint) -> list[str]:
    """The terms of each lexicon and classifier inside it, however deep."""

    def found() -> Iterator[str]:
        for name, state in checkpoint.signals.items():
            if "entries" in state:
                yield state["licence"]
            elif state["kind"] == "model":
                yield f"The classifier behind the signal '{name}': its own terms apply."
                yield from licences(Checkpoint.from_plain(state["model"])) if state["heads"] else ()

    return list(dict.fromkeys(found()))


def holds_training_words(checkpoint: Checkpoint) -> bool:
    """A scikit-learn classifier keeps its vocabulary, and an SVM or a forest also traces of single rows."""
    inner = (Checkpoint.from_plain(state["model"]) for state in checkpoint.signals.values() if state.get("heads"))
    return checkpoint.is_classical or any(map(holds_training_words, inner))


def example_rows(predictor: Predictor) -> list[dict[str, Any]]:
    """Rows that `affectnet predict` reads, each with the predictions that are `expected` of it."""
    columns = [dict.fromkeys(predictor.text_columns, post.text) for post in EXAMPLES]
    posts = [replace(post, meta={"columns": own}) for post, own in zip(EXAMPLES, columns, strict=True)]
    scores = predictor.predict_threads([*([post] for post in posts[:3]), posts[3:]])
    return [
        {"id": post.id, "parent": post.parent, "text": post.text, **own, "expected": score}
        for post, own, score in zip(posts, columns, (*thread for thread in scores), strict=True)
    ]


def write_examples(folder: Path, rows: Iterable[dict[str, Any]]) -> None:
    write_json_lines(folder / "examples.jsonl", rows)


def write_schema(folder: Path, bundle: Checkpoint, text_columns: list[str]) -> None:
    """Two JSON Schemas: that of a row to score, and that of its `predictions`."""

    def text(description: str, **more: Any) -> dict[str, Any]:
        return {"type": "string", "description": description, **more}

    row: dict[str, Any] = {
        "text": text(f"The raw text. The encoder reads {bundle.max_length} tokens of it."),
        "id": text("Needed only for threads."),
        "parent": text("The id of the post that it answers; null for a source.", type=["string", "null"]),
        "thread": text("Needed only for a thread with several sources."),
    } | {name: text("A text that a signal reads in place of `text`.") for name in text_columns}
    kinds = {state["kind"] for state in bundle.signals.values()}
    if kinds & {"structure", "content"}:
        row |= {name: {"type": "number"} for name in POST_COUNTS}
        row["has_media"] = {"type": "boolean"}
    if "user" in kinds:
        row["user"] = {"type": "object", "description": "The author, under the names of Twitter's API v1.1."}
        row["time"] = text("When it was posted, for the account's age. Give `predict` --time_column.")
    results = {name: _result(head.task) for name, head in bundle.heads.items()}
    write_json(folder / "schema.json", {"input": _object(row, ["text", *text_columns]), "output": _object(results)})


def _result(task: TaskSpec) -> dict[str, Any]:
    label = {"enum": list(task.labels)}
    probabilities = _object({name: {"type": "number", "minimum": 0, "maximum": 1} for name in task.labels})
    prediction = {"type": "array", "items": label} if task.multi_label else label
    return _object({"prediction": prediction, "probabilities": probabilities})


def _object(properties: dict[str, Any], required: list[str] | None = None) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required or list(properties)}


def _signal(state: dict[str, Any]) -> dict[str, Any]:
    if state["kind"] != "model":
        return state
    if state["heads"]:
        return state | {"model": for_strangers(Checkpoint.from_plain(state["model"]), state["heads"]).to_plain()}
    pretrained = _pathless(Pretrained(**state["model"]["pretrained"]))
    plain = {key: getattr(pretrained, key) for key in state["model"]["pretrained"]}
    return state | {"model": state["model"] | {"pretrained": plain}}


def _pathless(pretrained: Pretrained) -> Pretrained:
    """A config makes every path absolute, so a name of the Hub's form is the Hub's."""
    on_hub = re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", pretrained.name) and not exists(Path(pretrained.name))
    architecture = {key: own for key, own in json.loads(pretrained.architecture).items() if key != "_name_or_path"}
    return replace(pretrained, name=pretrained.name if on_hub else LOCAL, architecture=json.dumps(architecture))
