"""Which of a corpus's items a task learns from, and under which label names."""

from collections.abc import Iterator

from affectnet.corpora.labels import label_key
from affectnet.corpora.records import Corpus, Post, Thread
from affectnet.data.config import TaskConfig
from affectnet.data.task import TaskSpec
from affectnet.errors import UserError, require


class Labelling:
    """A task's view of one target of its corpus."""

    def __init__(self, task: str, config: TaskConfig, corpus: Corpus) -> None:
        require(corpus.targets, f"Task '{task}': its table has no label column. Name it with --label_column.")
        self.target = config.target or next(iter(corpus.targets))
        require(
            self.target in corpus.targets,
            f"data.tasks.{task}.target is '{self.target}'; its corpus has {', '.join(corpus.targets)}.",
        )
        self._task = task
        target = corpus.targets[self.target]
        if config.labels is None:  # otherwise a slip in the map shows as an unknown label
            self._check_map(target.labels, config.label_map)
        mapping = {label_key(old): new for old, new in config.label_map.items()}
        renamed = {old: new for old in target.labels if (new := mapping.get(label_key(old), old)) is not None}
        spellings = {label_key(name): name for name in reversed(renamed.values())}
        labels = tuple(config.labels or dict.fromkeys(spellings[label_key(name)] for name in renamed.values()))
        require(len(labels) > 1, f"Task '{task}' needs at least two labels, but has {list(labels)}.")
        positions = {label_key(name): position for position, name in enumerate(labels)}
        self._position = {old: positions.get(label_key(new)) for old, new in renamed.items()}

        head = config.head or target.head
        has_replies = any(post.parent is not None for thread in corpus.threads for post in thread.posts)
        require(
            head != "credibility" or target.head == head or not has_replies,
            f"Task '{task}': its labels are on posts, so its head must be stance or emotion.",
        )
        self.spec = TaskSpec(
            head=head,
            labels=labels,
            multi_label=target.multi_label,
            context=config.context and has_replies and head != "emotion",
            cleaning=config.cleaning or "social",
            blocklist=tuple(config.blocklist),
            lowercase=config.lowercase,
        )

    def examples(self, thread: Thread) -> Iterator[tuple[int, list[int]]]:
        """Each example's place in the thread, and its labels' positions. A thread's label sits on its source."""
        for place, post in enumerate(thread.posts):
            names = post.labels.get(self.target) or (thread.labels.get(self.target) if place == 0 else None)
            if kept := [self._place(name, post) for name in names or () if name in self._position]:
                yield place, kept

    def _place(self, name: str, post: Post) -> int:
        position = self._position[name]
        if position is None:
            raise UserError(
                f"Task '{self._task}': row {post.id} has the unknown label '{name}'; the labels are "
                f"{', '.join(self.spec.labels)}. Correct it, or translate it with --label_map."
            )
        return position

    def _check_map(self, labels: tuple[str, ...], label_map: dict[str, str | None]) -> None:
        known = set(map(label_key, labels))
        for old in label_map:
            require(
                label_key(old) in known,
                f"Task '{self._task}': label_map names '{old}', but the labels are {', '.join(labels)}.",
            )
