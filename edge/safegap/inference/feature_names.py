"""What a model can ask for: `lead_room` is a quantity now, `lead_room.min.30` over a window.

NaN is unknown. Apart from the signals themselves, a quantity whose name starts with `accel`,
`lane`, `lead` or `limit` is unknown without that sensor.
"""

from functools import lru_cache
from typing import NamedTuple

from safegap.errors import ModelError, suggest

SUMMARIES = ("mean", "std", "min", "max", "median", "change")
"""A window's statistics, then its newest value less its oldest."""
LONGEST_WINDOW_S = 3600


class Fast(NamedTuple):
    """Ten times a second."""

    speed_mps: float
    accel_long_mps2: float
    accel_lat_mps2: float
    headway_s: float
    lane_offset_m: float
    lead_room: float
    """The headway, with a clear road as 4 s."""
    lead_last_room: float
    """The headway when a lead was last seen."""
    lead_close: float
    lead_blinks: float
    """1 when the lead has just appeared or gone."""
    speed_growth: float
    """Our acceleration as a share of our speed."""
    lead_level: float
    lead_level_age: float
    lead_projected: float
    """The headway in 5 s, should it go on changing as in the last second."""
    lead_last_gap: float
    lead_seen_for: float
    """Negative for how long there has been none."""
    lead_since_close: float
    lead_since_near: float
    """Seconds since the headway was `avoidable_accident`, and since it was `dangerous` or worse."""
    lead_in_2_s: float
    lead_ahead: float
    """The headway in 2 and in 3.5 s, by both vehicles' speeds and accelerations."""
    lead_opening: float
    lead_speed_growth: float
    """The lead's relative speed and its acceleration, as shares of our speed."""
    lead_projection_error: float
    """How far `lead_in_2_s` has been out lately."""
    lead_entry_errors: float
    """How many such errors `lead_ahead` lies above `avoidable_accident`."""
    lead_margin: float
    lead_margin_in_2_s: float
    lead_margin_ahead: float
    """How far the headway is from leaving the present level, now and as projected."""
    lead_margin_errors: float
    """`lead_margin` over `lead_projection_error`."""
    lead_level_changes: float
    """How many a minute, lately."""


class Slow(NamedTuple):
    """Once a second, from that second's means, so that a sensor's rate and noise matter little."""

    speed: float
    speed_swing: float
    """How fast the speed changes, up or down."""
    speed_jerk: float
    limit_excess: float
    accel_surge: float
    """Longitudinal acceleration, apart from its slow tilt."""
    accel_step: float
    accel_shake: float
    """Its deviation within the second."""
    accel_jitter: float
    """Its mean change from tick to tick."""
    lead_headway: float
    lead_following: float
    """The headway, only behind a vehicle."""
    lead_pressure: float
    lead_tailgating: float
    lane_changes: float
    lane_position: float
    """The offset, away from lane changes and so 5 s late, like all that follow."""
    lane_distance: float
    lane_edge: float
    lane_share: float
    """How much of the way to the nearer line the car's centre is."""
    lane_drift: float
    lane_long_drift: float
    lane_swerve: float


QUANTITIES = (*Fast._fields, *Slow._fields)


class Feature(NamedTuple):
    quantity: str
    summary: str = ""
    seconds: int = 0


@lru_cache(maxsize=1024)
def parse_feature(name: str) -> Feature:
    quantity, *window = name.split(".")
    if quantity not in QUANTITIES:
        raise ModelError(f"no feature '{name}'{suggest(quantity, QUANTITIES)}")
    match window:
        case []:
            return Feature(quantity)
        case [summary, seconds] if summary in SUMMARIES and seconds.isdecimal():
            if len(seconds) < 10 and 0 < int(seconds) <= LONGEST_WINDOW_S:
                return Feature(quantity, summary, int(seconds))
    raise ModelError(
        f"no feature '{name}': expected QUANTITY.SUMMARY.SECONDS, with one of "
        f"{', '.join(SUMMARIES)} and 1 to {LONGEST_WINDOW_S} s"
    )
