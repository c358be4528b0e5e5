"""DataModules for the published corpora, for use with a plain `pytorch_lightning.Trainer`.

Each takes the data root, a `seed`, and any other field of `DataConfig` as a keyword.
"""

from pathlib import Path
from typing import Any, Literal

from affectnet.data.config import CorpusConfig, DataConfig, TaskConfig
from affectnet.data.datamodule import MultiTaskDataModule


class _PublishedDataModule(MultiTaskDataModule):
    def __init__(self, root: str | Path, tasks: dict[str, TaskConfig], seed: int = 0, **settings: Any) -> None:
        super().__init__(DataConfig(root=str(root), tasks=tasks, **settings), seed)


class PolitiFactDataModule(_PublishedDataModule):
    """LIAR's statements or Popat's claims, with six ratings or binary."""

    def __init__(
        self,
        root: str | Path = "data",
        corpus: Literal["liar", "popat"] = "liar",
        target: Literal["rating", "binary"] | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(root, {corpus: TaskConfig(target=target)}, **settings)


class FakeNewsNetDataModule(_PublishedDataModule):
    """Fake and real news from PolitiFact, GossipCop or both."""

    def __init__(
        self,
        root: str | Path = "data",
        sites: list[str] | None = None,
        content: Literal["title", "article", "tweets"] = "title",
        **settings: Any,
    ) -> None:
        corpora = {"fakenewsnet": CorpusConfig(subset=sites, content=content)}
        super().__init__(root, {"fakenewsnet": TaskConfig()}, corpora=corpora, **settings)


class RumourEvalDataModule(_PublishedDataModule):
    """The stance of each post and the veracity of each thread."""

    def __init__(
        self,
        root: str | Path = "data",
        year: Literal[2017, 2019] = 2019,
        targets: tuple[str, ...] = ("stance", "veracity"),
        **settings: Any,
    ) -> None:
        tasks = {target: TaskConfig(corpus=f"rumoureval{year}", target=target) for target in targets}
        super().__init__(root, tasks, **settings)


class ArabicRumorDataModule(_PublishedDataModule):
    """Arabic rumour events with their replies, or ArCOV19's single tweets, with the Arabic clean-up."""

    def __init__(
        self, root: str | Path = "data", corpus: Literal["events", "arcov19"] = "arcov19", **settings: Any
    ) -> None:
        super().__init__(root, {corpus: TaskConfig(cleaning="arabic")}, **settings)
