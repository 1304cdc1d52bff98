"""Writing a drive as an export."""

import base64
import csv
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, TextIO

import msgspec

from safegap.drives.export_format import COLUMN, MARK, NAMES, Packed, checksum, shifted
from safegap.engine.scene import Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.ticks import SAME_TIME_S, TickLoop
from safegap.engine.trip import Trip
from safegap.observations import Step, TripNames
from safegap.recording.steps import pack_steps
from safegap.signals import SIGNALS
from safegap.support.tables import as_text

LONGEST_CELL = 30_000
"""Excel keeps 32,767 characters."""
BATCH_SCENES = 50
"""Fewer than the engine takes, since the steps of a whole batch wait in memory."""


class _Row(NamedTuple):
    time_s: float
    signals: list[str]
    utc: str
    names: TripNames
    steps: list[Step]


def write_export(steps: Iterable[Step], file: TextIO, settings: WarningSettings | None) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["time_s", *SIGNALS, "utc", *NAMES, COLUMN])
    stored_settings = msgspec.json.encode(settings) if settings else b""
    for row in _rows(steps, settings or WarningSettings()):
        numbers = {n: float(cell) for n, cell in zip(SIGNALS, row.signals, strict=True) if cell}
        relative = [
            (time_s, [shifted(each, numbers, row.utc, -1) for each in observations])
            for time_s, observations in row.steps
        ]
        packed = Packed(checksum(row.time_s, numbers), pack_steps(relative), stored_settings)
        stored_settings = b""
        text = base64.b64encode(_compressed(msgspec.msgpack.encode(packed))).decode()
        names = [as_text(getattr(row.names, field) or "") for field in NAMES]
        for start in range(0, len(text), LONGEST_CELL):
            piece = text[start : start + LONGEST_CELL]
            cell = f"{MARK}{'+' if start + len(piece) < len(text) else ':'}{piece}"
            writer.writerow([row.time_s, *row.signals, row.utc, *names, cell])


def _compressed(data: bytes) -> bytes:
    """Setting up zlib's usual tables takes far longer than compressing a row."""
    compressor = zlib.compressobj(1, wbits=12, memLevel=4)
    return compressor.compress(data) + compressor.flush()


def _rows(steps: Iterable[Step], settings: WarningSettings) -> Iterator[_Row]:
    """Each row waits for the next, as the steps after the last tick go with the last row."""
    waiting: deque[Step] = deque()

    def kept(step: Step) -> Step:
        waiting.append(step)
        return step

    def row_of(time_s: float, signals: list[str], trip: Trip) -> _Row:
        taken = []
        while waiting and waiting[0][0] <= time_s + SAME_TIME_S:
            taken.append(waiting.popleft())
        return _Row(time_s, signals, trip.utc(time_s) or "", trip.names, taken)

    loop, held = TickLoop(settings), None
    for scene in chain.from_iterable(loop.batches(map(kept, steps), BATCH_SCENES)):
        if scene.is_tick:
            if held:
                yield held
            held = row_of(scene.time_s, signal_cells(scene), scene.trip)
    if held:
        yield held._replace(steps=[*held.steps, *waiting])
    elif waiting:
        yield row_of(loop.time_s, [""] * len(SIGNALS), loop.perception.trip)


def signal_cells(scene: Scene) -> list[str]:
    return [f"{value:.10g}" if value == value else "" for value in scene.signals.values()]
