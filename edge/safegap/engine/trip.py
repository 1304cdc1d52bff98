"""What every message says about its trip: its names, and the time in UTC."""

from math import inf

from msgspec import Struct
from msgspec.structs import asdict, replace

from safegap.messages import utc_text
from safegap.observations import Observation, TripNames, is_set

CLOCK_TOLERANCE_S = 0.5
"""Clock readings arrive with varying delays. Following each would make UTC run backwards."""


class Trip(Struct, frozen=True, gc=False):
    names: TripNames = TripNames()
    start_utc_s: float = inf
    clock_priority: float = inf

    def utc(self, time_s: float) -> str | None:
        return utc_text(self.start_utc_s + time_s) if self.start_utc_s < inf else None

    def after(self, time_s: float, observation: Observation) -> "Trip":
        """The trip with this observation's names and clock reading."""
        trip, priority = self, observation.source.priority
        if observation.names is not None:
            given = asdict(observation.names).items()
            names = {field: name or None for field, name in given if name is not None}
            trip = replace(trip, names=replace(trip.names, **names))
        utc_s = observation.utc_s
        if utc_s is None or not is_set(utc_s) or priority > self.clock_priority:
            return trip
        start_utc_s = utc_s - (time_s - observation.delay_s)
        if abs(start_utc_s - self.start_utc_s) <= CLOCK_TOLERANCE_S:
            start_utc_s = self.start_utc_s
        return Trip(trip.names, start_utc_s, priority)
