"""What every input is turned into: observations from named, declared sources."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import chain, islice
from math import nan
from typing import TypeAlias

import msgspec

from safegap.signals import POSITION, Signal

OBJECTS = "objects"
"""Stands beside the names of signals, for a source that lists the objects ahead."""


class Priority(IntEnum):
    """Of the live sources that give a signal, the one with the lowest number is used."""

    VEHICLE = 0
    PROCESS = 100
    ELM327 = 101
    GPS = 200
    MAP = 300
    CLOCK = 400


class Source(msgspec.Struct, frozen=True, cache_hash=True, omit_defaults=True):
    """A sensor, a process or a file that makes observations."""

    name: str
    priority: int = Priority.VEHICLE
    gives: tuple[str, ...] = ()
    """The signals, or OBJECTS, that it promises. It may bring others as well."""
    rate_hz: float | None = None
    """How often it promises them. With None, its rate is learnt from its observations."""
    resolution: tuple[tuple[str, float], ...] = ()
    """For each signal that comes in coarse steps, the size of a step."""


class RoadObject(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """One object ahead, measured from the middle of our front bumper. NaN is unknown."""

    identity: int
    forward_m: float
    left_m: float
    rel_speed_mps: float
    """Negative when closing."""
    forward_sd_m: float = nan
    rel_speed_sd_mps: float = nan
    """These two are standard deviations. Where the speed's is unknown, its noise is measured."""
    is_vehicle: bool = False
    """The sensor has recognised a vehicle, which a radar cannot do."""
    in_path: bool | None = None
    """Set by a sensor that sees the lane. With None, the engine decides from `left_m`."""


class TripNames(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which trip this is, and whose. None says nothing, and an empty name withdraws one."""

    trip: str | None = None
    vehicle: str | None = None
    driver: str | None = None


class Observation(msgspec.Struct, gc=False):
    """What one source found at one moment. With nothing in it, it only declares the source."""

    source: Source
    values: dict[Signal, float]
    """NaN withdraws this source's value. It never affects another source's."""
    objects: list[RoadObject] | None = None
    """Everything that the source sees ahead. An empty list means a clear road."""
    delay_s: float = 0.0
    """It was captured this long before the time of its step."""
    utc_s: float | None = None
    """The capture time in seconds since 1970, from a source with a clock that has been set."""
    names: TripNames | None = None


Step: TypeAlias = tuple[float, list[Observation]]
"""The observations that arrived at one time. Time rises strictly from step to step."""

DRIVE = Source("drive")
"""The sensors of a recorded drive that does not tell them apart."""
GPS = Source("gps", Priority.GPS, gives=(*POSITION, "speed_mps"))
CLOCK = Source("clock", Priority.CLOCK)
"""The clock of this computer, or of the logger that recorded a drive."""

EARLIEST_UTC_S = 978_307_200
LATEST_UTC_S = 4_102_444_800
"""The starts of 2001 and 2100. A clock that nobody has set starts in 1970, 1980 or 2000."""


def is_set(utc_s: float) -> bool:
    """Whether this can be the reading of a clock that somebody has set."""
    return EARLIEST_UTC_S <= utc_s < LATEST_UTC_S


def starting_with(first: list[Observation], steps: Iterable[Step]) -> Iterator[Step]:
    """The steps, with more observations at the front of the first."""
    steps = iter(steps)
    opening = ((time_s, [*first, *observations]) for time_s, observations in islice(steps, 1))
    return chain(opening, steps)
