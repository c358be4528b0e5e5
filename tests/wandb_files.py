"""Read back what the W&B client writes offline. It ships no reader of its own."""

import json
import struct
from dataclasses import dataclass, field

from wandb.proto.wandb_internal_pb2 import Record, RunRecord

BLOCK, HEADER = 32768, struct.Struct("<IHB")
WHOLE, LAST_PIECE = 1, 4


@dataclass
class Segment:
    """What one start of the client logged."""

    run: RunRecord | None = None
    config: dict = field(default_factory=dict)
    summary: dict = field(default_factory=dict)
    history: list = field(default_factory=list)
    kinds: set = field(default_factory=set)


def read_segments(folder):
    return [_read(path) for path in sorted(folder.glob("wandb/offline-run-*/run-*.wandb"))]


def _read(path):
    segment = Segment()
    for record in _records(path.read_bytes()):
        segment.kinds.add(kind := record.WhichOneof("record_type"))
        if kind == "run":
            segment.run, segment.config = record.run, _values(record.run.config.update)
        elif kind == "history":
            segment.history.append(_values(record.history.item))
        elif kind == "summary":
            segment.summary |= _values(record.summary.update)
    return segment


def _records(data):
    """LevelDB's log format: no piece of a record crosses the end of a block."""
    position, pieces = 7, []
    while position + HEADER.size <= len(data):
        if (room := -position % BLOCK) < HEADER.size:
            position += room
        if position + HEADER.size > len(data):
            return
        _, size, kind = HEADER.unpack_from(data, position)
        position += HEADER.size + size
        if position > len(data):  # the writer was killed
            return
        pieces.append(data[position - size : position])
        if kind in (WHOLE, LAST_PIECE):
            yield Record.FromString(b"".join(pieces))
            pieces = []


def _values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}
