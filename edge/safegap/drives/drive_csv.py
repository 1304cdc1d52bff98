"""A drive as a table: a time column and a column for each signal. An empty cell is no sample."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC
from itertools import chain, repeat
from math import inf, nan
from pathlib import Path

from safegap.drives.clocks import zone_named
from safegap.drives.columns import Column, Layout, layout_of, open_table
from safegap.drives.mapping import GPS_SPEED, HEADWAY, LEAD_SPEED
from safegap.drives.options import DriveOptions
from safegap.drives.time_checks import checked
from safegap.drives.time_column import TimeColumn, time_column
from safegap.drives.vehicle_rows import chosen_vehicle, name_in, only_vehicle
from safegap.errors import DriveError
from safegap.observations import CLOCK, DRIVE, GPS, Observation, Step, TripNames, is_set
from safegap.signals import POSITION, SIGNALS
from safegap.support.tables import CsvTable, RowBatch

SLOWEST_FOR_HEADWAY_MPS = 1.0
"""At a standstill a headway says nothing of the gap."""
SECOND_CLOCK_TOLERANCE_S = 2.0
"""A second clock often has whole seconds, and its reading can be a second old."""

log = logging.getLogger(__name__)


def read_csv(path: Path, options: DriveOptions) -> Iterator[Step]:
    """On the table's own clock."""
    return stamped_rows(open_table(path, options.columns), options, from_file=True)


def stamped_rows(table: CsvTable, options: DriveOptions, from_file: bool) -> Iterator[Step]:
    layout = layout_of(table, options.columns)
    # A copy keeps all the rows, while the table goes on with those of one vehicle.
    whole = replace(layout, table=replace(table))
    if options.vehicle is not None:
        table.rows = chosen_vehicle(whole, options.vehicle, from_file)
    elif layout.mapping.vehicle:
        table.rows = only_vehicle(whole)
    clock = time_column(layout, options.zone)
    rows = chain.from_iterable(_stamped(layout, clock, _TripColumns(layout, options.zone)))
    return checked(rows, layout, clock.is_guessed)


def _stamped(layout: Layout, clock: TimeColumn, trip: "_TripColumns") -> Iterator[list[Step]]:
    """A batch of rows at a time, as a column is read far quicker than its cells one by one."""
    columns = layout.columns
    lead = _LeadSignals() if columns.keys() & {HEADWAY, LEAD_SPEED} else None
    has_position, is_empty = "latitude_deg" in columns, True
    for batch in layout.table.batches():
        is_empty, stamps_s = False, clock.read_all(batch)
        samples = _samples(columns, batch)
        if has_position:
            _drop_lost_fixes(samples)
        if lead:
            for stamp_s, values in zip(stamps_s, samples, strict=True):
                lead.add_to(stamp_s, values)
        if GPS_SPEED in columns:
            found = [_by_source(values, has_position) for values in samples]
        else:
            found = [[Observation(DRIVE, values)] for values in samples]
        steps = list(zip(stamps_s, found, strict=True))
        if trip.has_columns:
            for (stamp_s, observations), row in zip(steps, batch.rows, strict=True):
                observations += trip.changes(stamp_s, *row)
        yield steps
    layout.table.log_remarks()
    if is_empty:
        raise DriveError(f"{layout.table.path}: no rows with a time under the header")
    _tell_of_missing_values(layout)


def _samples(columns: dict[str, Column], batch: RowBatch) -> list[dict[str, float]]:
    """Each row's values. Those of the columns with no empty cell are put in all at once."""
    full = {name: values for name in columns if (values := columns[name].in_every_row(batch))}
    rows = zip(*full.values(), strict=True) if full else [()] * len(batch.rows)
    samples: list[dict[str, float]] = list(map(dict, map(zip, repeat(list(full)), rows)))
    for name, column in columns.items():
        if name not in full:
            column.add_to(name, batch, samples)
    return samples


def _drop_lost_fixes(samples: list[dict[str, float]]) -> None:
    """Loggers write the position 0, 0 when they have none."""
    for values in samples:
        if values.get("latitude_deg") == 0.0 and values.get("longitude_deg") == 0.0:
            del values["latitude_deg"], values["longitude_deg"]


def _by_source(values: dict[str, float], maps_position: bool) -> list[Observation]:
    fix = {name: values.pop(name) for name in POSITION if name in values}
    # Without a fix, apps write a speed of zero.
    speed_mps = values.pop(GPS_SPEED, None)
    if speed_mps is not None and (fix or speed_mps or not maps_position):
        fix["speed_mps"] = speed_mps
    return [Observation(source, each) for source, each in ((DRIVE, values), (GPS, fix)) if each]


def _tell_of_missing_values(layout: Layout) -> None:
    path, empty = layout.table.path, []
    for name, column in layout.columns.items():
        if column.implausible:
            log.warning(
                "%s: %d values of %s are outside %g to %g and were left out; is the unit right?",
                *(path, column.implausible, name, column.spec.low, column.spec.high),
            )
        elif not column.has_values:
            empty.append(name)
    if len(empty) == len(layout.columns):
        raise DriveError(f"{path}: no row has a value of {' or '.join(layout.columns)}")
    for name in sorted(empty) if layout.mapping_path else ():
        log.warning("%s: no row has a value of %s", path, name)


class _LeadSignals:
    """The gap from a headway, and the relative speed from the lead's own."""

    def __init__(self) -> None:
        self._speed_mps, self._speed_s = nan, -inf

    def add_to(self, stamp_s: float, values: dict[str, float]) -> None:
        if (speed_mps := values.get("speed_mps", values.get(GPS_SPEED))) is not None:
            self._speed_mps, self._speed_s = speed_mps, stamp_s
        headway_s, lead_mps = values.pop(HEADWAY, None), values.pop(LEAD_SPEED, None)
        if abs(stamp_s - self._speed_s) > SIGNALS["speed_mps"].lifetime_s:
            return
        if headway_s is not None and self._speed_mps >= SLOWEST_FOR_HEADWAY_MPS:
            gap_m = min(headway_s * self._speed_mps, SIGNALS["lead_gap_m"].high)
            values.setdefault("lead_gap_m", gap_m)
        if lead_mps is not None:
            values.setdefault("lead_rel_speed_mps", lead_mps - self._speed_mps)


class _TripColumns:
    """The columns that name the trip, the vehicle and the driver, and the one that tells UTC."""

    def __init__(self, layout: Layout, zone: str | None) -> None:
        mapping = layout.mapping
        self._names = {
            field: layout.position(heading)
            for field in TripNames.__struct_fields__
            if (heading := getattr(mapping, field))
        }
        self._told: dict[str, str] = {}
        self._clock: TimeColumn | None = None
        self._utc_at, self._utc_cell, self._ahead_s = 0, "", inf
        if mapping.utc:
            self._utc_at = layout.position(mapping.utc)
            # Torque's column is in the phone's zone, which it may name by letters that we refuse.
            own_zone = UTC if layout.mapping_path else zone_named(zone)
            self._clock = TimeColumn(layout.table, self._utc_at, own_zone)
        self._has_warned = False
        self.has_columns = bool(self._names or self._clock)

    def changes(self, stamp_s: float, line: int, cells: list[str]) -> list[Observation]:
        names = {}
        for field, position in self._names.items():
            name = name_in(cells[position])
            # A trip's number is not its name, as other files have that number too.
            if name and name != self._told.get(field) and not (field == "trip" and name.isdigit()):
                names[field] = self._told[field] = name
        utc_s = self._utc_s(stamp_s, line, cells)
        if not names and utc_s is None:
            return []
        return [Observation(CLOCK, {}, utc_s=utc_s, names=TripNames(**names) if names else None)]

    def _utc_s(self, stamp_s: float, line: int, cells: list[str]) -> float | None:
        if self._clock is None or cells[self._utc_at] == self._utc_cell:
            return None
        self._utc_cell = cells[self._utc_at]
        try:
            utc_s = self._clock.read(line, cells)
        except DriveError as error:
            if not self._has_warned:
                log.warning("%s; UTC is not taken from such rows", error)
            self._has_warned = True
            return None
        if utc_s is None or not is_set(utc_s):
            return None
        if abs(utc_s - stamp_s - self._ahead_s) <= SECOND_CLOCK_TOLERANCE_S:
            return None
        self._ahead_s = utc_s - stamp_s
        return utc_s
