"""A row for each tick, for researchers: its columns, and writing it as CSV or Parquet."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from safegap.analysis.measures import deceleration_to_avoid_mps2, time_to_collision_s
from safegap.drives.timeline import Timeline
from safegap.errors import ConfigError
from safegap.inference.contracts import BEHAVIOURS
from safegap.messages import LEVELS, Message, State
from safegap.signals import SIGNALS
from safegap.support.files import drafting
from safegap.support.tables import as_text

Row: TypeAlias = list[str | float | None]

FORMAT = "safegap-table-1"
"""It fills the first column, which gives the version and tells our own output from other files."""
TEXT_COLUMNS = (
    "format",
    "drive",
    "trip",
    "vehicle",
    "driver",
    "utc",
    "level",
    "behaviour",
    "alerts",
)
NUMBER_COLUMNS = (
    "time_s",
    "source_time_s",
    "headway_s",
    "time_to_collision_s",
    "deceleration_to_avoid_mps2",
    "dwell_s",
    "dwell_low_s",
    "dwell_high_s",
    *(f"forecast_{level}" for level in LEVELS),
    *(f"behaviour_{label}" for label in BEHAVIOURS),
    *SIGNALS,
)
COLUMNS = (*TEXT_COLUMNS, *NUMBER_COLUMNS)
PARQUET_GROUP_ROWS = 20_000


def row_of(state: State, drive: str, source_time_s: float) -> Row:
    """In the order of COLUMNS. None is unknown."""
    zone, behaviour = state.stz, state.behaviour
    measures = time_to_collision_s(state), deceleration_to_avoid_mps2(state)
    return [
        *(FORMAT, drive, state.trip, state.vehicle, state.driver, state.utc),
        *(zone.level, behaviour.label, " ".join(alert.kind for alert in state.alerts)),
        *(state.time_s, source_time_s, zone.headway_s),
        *(value and round(value, 3) for value in measures),
        *(zone.dwell_s, *(zone.dwell_interval_s or (None, None))),
        *map((zone.forecast or {}).get, LEVELS),
        *map((behaviour.probabilities or {}).get, BEHAVIOURS),
        *state.signals.values(),
    ]


def with_rows_written(
    messages: Iterable[Message], write: Callable[[Row], object], drive: str, timeline: Timeline
) -> Iterator[Message]:
    for message in messages:
        if isinstance(message, State):
            write(row_of(message, drive, timeline.stamp_at(message.time_s)))
        yield message


@contextmanager
def table_writer(
    path: Path, force: bool, inputs: Sequence[Path | None]
) -> Iterator[Callable[[Row], object]]:
    writers = {".csv": _csv_writer, ".parquet": _parquet_writer}
    if path.suffix.lower() not in writers:
        raise ConfigError(f"--table {path}: the name must end in .csv or .parquet")
    with (
        drafting(path, FORMAT.encode(), force, inputs) as draft,
        writers[path.suffix.lower()](draft) as write,
    ):
        yield write


@contextmanager
def _csv_writer(path: Path) -> Iterator[Callable[[Row], object]]:
    def write(row: Row) -> None:
        texts = [as_text(str(cell or "")) for cell in row[: len(TEXT_COLUMNS)]]
        writer.writerow([*texts, *row[len(TEXT_COLUMNS) :]])

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        yield write


@contextmanager
def _parquet_writer(path: Path) -> Iterator[Callable[[Row], object]]:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    def write(row: Row) -> None:
        rows.append(row)
        if len(rows) == PARQUET_GROUP_ROWS:
            flush()

    def flush() -> None:
        if rows:
            writer.write_table(pyarrow.table(list(zip(*rows, strict=True)), schema=schema))
            rows.clear()

    rows: list[Row] = []
    schema = pyarrow.schema(
        (name, pyarrow.string() if name in TEXT_COLUMNS else pyarrow.float64()) for name in COLUMNS
    )
    # The first column stays uncompressed, so that FORMAT can be seen near the start of the file.
    with ParquetWriter(path, schema, compression=dict.fromkeys(COLUMNS[1:], "zstd")) as writer:
        yield write
        flush()
