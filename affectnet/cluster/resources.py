"""What a job asks of Slurm."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from affectnet.errors import UserError, require
lazy from affectnet.experiments.config import parse_yaml

Options = dict[str, str | None]
"""sbatch's long options, without their dashes. A switch has no value."""

_COUNTS = ("nodes", "gpus_per_node", "tasks_per_node", "cpus_per_task")
_OWN_FLAGS = {
    "nodes": "--nodes",
    "ntasks": "--tasks_per_node",
    "ntasks-per-node": "--tasks_per_node",
    "gpus": "--gpus_per_node",
    "gpus-per-task": "--gpus_per_node",
    "time": "--time",
}
_TIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")


@dataclass(frozen=True, kw_only=True)
class Resources:
    nodes: int = 1
    gpus_per_node: int = 1
    tasks_per_node: int | None = None
    """For CPU jobs. A GPU job has one task for each GPU."""
    cpus_per_task: int | None = None
    partition: str | None = None
    account: str | None = None
    time: str | None = None
    """The limit for one turn, in any of Slurm's forms. A longer run requeues itself."""
    sbatch: Options = field(default_factory=dict)
    """Any other options."""
    setup: tuple[str, ...] = ()
    """Shell lines that run first, such as `module load cuda`."""

    def __post_init__(self) -> None:
        for key in ("nodes", "tasks_per_node", "cpus_per_task"):
            require(getattr(self, key) is None or getattr(self, key) > 0, f"--{key} must be above 0.")
        require(self.gpus_per_node >= 0, "--gpus_per_node must not be negative.")
        require(
            not self.gpus_per_node or self.tasks_per_node in (None, self.gpus_per_node),
            "A GPU job runs one task for each GPU. Drop --tasks_per_node, or add --gpus_per_node 0 for a CPU job.",
        )
        require(
            self.time is None or _TIME.fullmatch(self.time),
            f"--time cannot be '{self.time}'; it takes minutes, hours:minutes:seconds or days-hours.",
        )
        for name in self.sbatch:
            require(re.fullmatch(r"[a-z][a-z0-9-]+", name), f"--sbatch takes a long option, as in mem=64G: '{name}'.")
            require(name not in _OWN_FLAGS, f"Use {_OWN_FLAGS.get(name)} in place of the sbatch option '{name}'.")

    @property
    def ranks_per_node(self) -> int:
        return self.gpus_per_node or self.tasks_per_node or 1

    @property
    def warning(self) -> int:
        """Seconds before the limit at which to save and requeue: five minutes, but at most a quarter of the job."""
        limit = _seconds(self.time) if self.time else 0
        return min(300, max(limit, 60) // 4) if limit else 120

    def options(self) -> Options:
        asked = {
            "nodes": self.nodes,
            "ntasks-per-node": self.ranks_per_node,
            "gpus-per-node": None if "gpu" in (self.sbatch.get("gres") or "") else self.gpus_per_node,
            "cpus-per-task": self.cpus_per_task,
            "partition": self.partition,
            "account": self.account,
            "time": self.time,
            "signal": f"USR1@{self.warning}",
            "open-mode": "append",  # or a requeue would empty the log
        }
        options: Options = {name: str(value) for name, value in asked.items() if value}
        return options | ({} if "no-requeue" in self.sbatch else {"requeue": None}) | self.sbatch


def read_cluster(path: Path) -> dict[str, Any]:
    """A cluster's file, as arguments for `Resources`."""
    try:
        tree = parse_yaml(path.expanduser().read_bytes(), str(path)) or {}
    except OSError as error:
        raise UserError(f"Cannot read the cluster file {path}: {error.strerror}.") from error
    require(isinstance(tree, dict), f"{path} must hold settings such as `partition: gpu`.")
    return {key: _setting(key, value, path) for key, value in tree.items() if value is not None}


def _setting(key: str, value: Any, path: Path) -> Any:
    names = [field.name for field in fields(Resources)]
    require(key in names, f"{path} has the unknown setting '{key}'. Known: {', '.join(names)}.")
    if key == "sbatch":
        require(
            isinstance(value, dict) and all(isinstance(own, str | None) for own in value.values()),
            f"{path}: sbatch must map options to values, as in `mem: 64G`.",
        )
        return {str(name): None if own == "true" else own for name, own in value.items() if own != "false"}
    if key == "setup":
        lines = value if isinstance(value, list) else [value]
        require(
            all(isinstance(line, str) for line in lines), f"{path}: setup must be shell lines; quote any with ': '."
        )
        return tuple(lines)
    require(isinstance(value, str) and (key not in _COUNTS or value.isdecimal()), f"{path}: {key} cannot be '{value}'.")
    return int(value) if key in _COUNTS else value


def _seconds(time: str) -> int:
    """Slurm reads M, M:S and H:M:S, but D-H, D-H:M and D-H:M:S."""
    days, _, clock = time.rpartition("-")
    parts = [int(part) for part in clock.split(":")]
    units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    return int(days or 0) * 86400 + sum(part * unit for part, unit in zip(parts, units, strict=False))
