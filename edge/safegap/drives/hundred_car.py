"""An event file of the 100-Car Naturalistic Driving Study, `HundredCar_Public_N.txt`."""

from collections.abc import Iterator, Sequence
from math import cos, inf, isfinite, nan, sin
from pathlib import Path

from safegap.drives.number_rows import NumberRow, read_number_rows
from safegap.observations import DRIVE, Observation, RoadObject, Step
from safegap.units import FOOT_M, GRAVITY_MPS2, MPH

SYNC_HZ = 10
SLOTS = 7
# The columns, counted from 0. Each of the radar's four has one for every slot.
SYNC, SPEED, YAW_RATE, LATERAL, LONGITUDINAL = 1, 4, 6, 8, 9
TRACK_ID, RANGE, RANGE_RATE, AZIMUTH = 20, 34, 48, 62
BRAKE, TURN_SIGNAL = 77, 78
TURNS = {0.0: 0.0, 1.0: 1.0, 2.0: -1.0, 3.0: 0.0}

_OWN = [SYNC, SPEED, YAW_RATE, LATERAL, LONGITUDINAL, BRAKE, TURN_SIGNAL]
_TRACK = (TRACK_ID, RANGE, RANGE_RATE, AZIMUTH)
_COLUMNS = _OWN + [first + slot for slot in range(SLOTS) for first in _TRACK]
_TRACK_STARTS = range(len(_OWN), len(_COLUMNS), len(_TRACK))


def read_event(path: Path) -> Iterator[Step]:
    """Time is the sync column over 10, which the study's event table refers to."""
    for row in read_rows(path, _COLUMNS):
        yield row[0] / SYNC_HZ, [Observation(DRIVE, _values(row), _objects(row))]


def read_rows(path: Path, columns: Sequence[int] = range(TURN_SIGNAL + 1)) -> Iterator[NumberRow]:
    """NaN is a missing value. A row that does not advance the sync column is dropped."""
    last_sync, at = -inf, columns.index(SYNC)
    for rows in read_number_rows(path, columns, time_at=at, separator=","):
        for row in rows:
            if row[at] > last_sync:
                last_sync = row[at]
                yield row


def _values(row: NumberRow) -> dict[str, float]:
    _, mph, yaw_rate_dps, lateral_g, longitudinal_g, brake, turn = own = row[: len(_OWN)]
    values = {
        "speed_mps": mph * MPH,
        "yaw_rate_dps": yaw_rate_dps,
        "accel_lat_mps2": lateral_g * GRAVITY_MPS2,
        "accel_long_mps2": longitudinal_g * GRAVITY_MPS2,
        "brake": brake,
        "turn_signal": TURNS.get(turn, nan),
    }
    if isfinite(sum(own)) and turn in TURNS:
        return values
    return {signal: value for signal, value in values.items() if value == value}


def _objects(row: NumberRow) -> list[RoadObject] | None:
    if not isfinite(row[_TRACK_STARTS[0]]):
        return None
    objects = []
    for start in _TRACK_STARTS:
        if row[start] > 0.0:
            identity, range_ft, rate_ftps, azimuth = row[start : start + len(_TRACK)]
            if range_ft > 0.0 and isfinite(identity + range_ft + rate_ftps + azimuth):
                range_m = range_ft * FOOT_M
                forward_m, left_m = range_m * cos(azimuth), -range_m * sin(azimuth)
                objects.append(RoadObject(int(identity), forward_m, left_m, rate_ftps * FOOT_M))
    return objects
