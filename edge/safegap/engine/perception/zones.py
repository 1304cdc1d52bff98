"""The measured Safety Tolerance Zone level."""

from math import inf, nan

from safegap.engine.settings import Boundaries
from safegap.messages import LEVELS, Level
from safegap.signals import TICK_HZ

USUAL_BOUNDARIES = Boundaries()
CRAWL_MPS = 2.8
WINDOW_S = 30

# The level falls soon once the headway is clear of the boundary, and slowly while it is near it.
CLEAR_MARGIN_S = 0.1
CLEAR_HOLD_S = 1.0
NEAR_HOLD_S = 4.0

_WINDOW_TICKS = WINDOW_S * TICK_HZ
_WORST_FIRST: tuple[Level, ...] = (*reversed(LEVELS), "unknown")


def headway(speed_mps: float, gap_m: float) -> float:
    """Seconds to reach where the lead is now: infinite when the gap is, or when we crawl."""
    if speed_mps != speed_mps or gap_m != gap_m:
        return nan
    return inf if speed_mps < CRAWL_MPS else gap_m / speed_mps


def level_of(headway_s: float, boundaries: Boundaries = USUAL_BOUNDARIES) -> Level:
    if headway_s > boundaries.dangerous_s:
        return "normal"
    if headway_s < boundaries.avoidable_s:
        return "avoidable_accident"
    return "dangerous" if headway_s == headway_s else "unknown"


class Zones:
    """Rises at once, and falls only when the headway has stayed better."""

    def __init__(self, boundaries: Boundaries = USUAL_BOUNDARIES) -> None:
        self._boundaries = boundaries
        self._upper_bound_s = dict(zip(LEVELS[1:], boundaries, strict=True))
        self.level: Level = "unknown"
        self.since_s = 0.0
        self.window_level: Level = "unknown"
        """The level of the lowest headway of the last 30 s."""
        self._last_inside_s = 0.0
        self._last_near_s = 0.0
        self._ticks = 0
        self._in_window_until = dict.fromkeys(_WORST_FIRST, 0)

    def tick(self, time_s: float, headway_s: float) -> None:
        level = level_of(headway_s, self._boundaries)
        if level != self.level and not self._held(time_s, level, headway_s):
            self.level = level
            self.since_s = time_s
        if level == self.level:
            self._last_inside_s = self._last_near_s = time_s
        self._ticks += 1
        self._in_window_until[level] = self._ticks + _WINDOW_TICKS
        if level != self.window_level:
            for each in _WORST_FIRST:
                if self._in_window_until[each] > self._ticks:
                    self.window_level = each
                    break

    def _held(self, time_s: float, level: Level, headway_s: float) -> bool:
        if "unknown" in (level, self.level) or LEVELS.index(level) > LEVELS.index(self.level):
            return False
        if headway_s <= self._upper_bound_s[self.level] + CLEAR_MARGIN_S:
            self._last_near_s = time_s
        return (
            round(time_s - self._last_near_s, 3) < CLEAR_HOLD_S
            and round(time_s - self._last_inside_s, 3) < NEAR_HOLD_S
        )
