"""Computes the quantities that windows are kept of."""

from collections import deque
from collections.abc import Sequence
from itertools import filterfalse
from math import dist, fsum, inf, isnan, nan, sqrt
from operator import sub

from safegap.engine.perception.lane import USUAL_WIDTH_M
from safegap.engine.perception.zones import CLEAR_MARGIN_S, CRAWL_MPS
from safegap.engine.prediction.projection import (
    AHEAD,
    OPEN_ROAD_S,
    SOON,
    ProjectionError,
    opening_mps,
)
from safegap.engine.scene import Scene
from safegap.engine.settings import Boundaries
from safegap.inference.feature_names import Fast, Slow
from safegap.messages import LEVELS
from safegap.signals import TICK_HZ

LONGEST_MEMORY_S = 120.0
PROJECTED_S = 5.0
CHANGES_KEPT = 1 - 1 / (60 * TICK_HZ)
"""Each tick, which gives the rate of changes of level a memory of a minute."""
FOLLOWING_S = 2.5
PRESSING_S = 1.2
TAILGATING_S = 0.55
STRONGEST_MPS2 = 1.5
"""One pothole must not outweigh half a minute of driving."""
TILT_MEMORY_S = 5
LANE_JUMP_M = 1.2
LANE_CHANGE_S = 5
EDGE_M = 0.5

_RANK = {level: float(rank) for rank, level in enumerate(LEVELS)}
BASIC = Fast._fields.index("speed_growth")
"""So many of `Fast` are worked out at every tick. The others are worked out when asked for."""
_ROOM = Fast._fields.index("lead_room")
_NO_LEAD_SENSOR = (nan,) * (len(Fast._fields) - BASIC - 1)


class FastQuantities:
    def __init__(self, boundaries: Boundaries) -> None:
        self._dangerous_s, self._avoidable_s = dangerous_s, avoidable_s = boundaries
        self._bands_s = {
            "normal": (dangerous_s, inf),
            "dangerous": (avoidable_s, dangerous_s + CLEAR_MARGIN_S),
            "avoidable_accident": (-inf, avoidable_s + CLEAR_MARGIN_S),
        }
        self._error = ProjectionError()
        self._level = "unknown"
        self._changes, self._ticks = 0.0, float(10 * TICK_HZ)
        self._room_s = self._gap_m = nan
        self._rooms = deque([nan] * (TICK_HZ + 1), maxlen=TICK_HZ + 1)
        self._soon_s = self._error_s = nan
        self._seen = False
        self._seen_changed_s = self._close_s = self._near_s = -inf

    def tick(self, scene: Scene) -> tuple[float, ...]:
        """The first BASIC of `Fast`."""
        signals, headway_s = scene.signals, scene.headway_s
        seen = headway_s < inf
        room_s = OPEN_ROAD_S if headway_s > OPEN_ROAD_S else headway_s
        self._rooms.append(room_s if seen else nan)
        if headway_s != headway_s:
            last_room_s = close = blinks = nan
        else:
            blinks = 0.0 if seen is self._seen else 1.0
            close = 1.0 if room_s < self._avoidable_s else 0.0
            self._follow(scene, room_s, seen)
            last_room_s = self._room_s
        return (
            signals["speed_mps"],
            signals["accel_long_mps2"],
            signals["accel_lat_mps2"],
            headway_s if seen else nan,
            signals["lane_offset_m"],
            room_s,
            last_room_s,
            close,
            blinks,
        )

    def _follow(self, scene: Scene, room_s: float, seen: bool) -> None:
        time_s, level = scene.time_s, scene.level
        if seen is not self._seen:
            self._seen, self._seen_changed_s = seen, time_s
        if room_s < self._avoidable_s:
            self._close_s = time_s
        if room_s <= self._dangerous_s:
            self._near_s = time_s
        self._soon_s = SOON.headway_s(scene, room_s)
        if seen:
            self._room_s, self._gap_m = room_s, scene.signals["lead_gap_m"]
            self._error_s = self._error.tick(room_s, self._soon_s)
        else:
            self._error_s = self._error.tick(nan, nan)
        self._changes *= CHANGES_KEPT
        self._ticks = CHANGES_KEPT * self._ticks + 1.0
        if level != self._level:
            self._changes += self._level != "unknown"
            self._level = level

    def others(self, scene: Scene) -> tuple[float, ...]:
        """The rest of `Fast`, for the scene of the last tick."""
        time_s, lead, seen = scene.time_s, scene.lead, self._seen
        speed_mps = max(scene.signals["speed_mps"], CRAWL_MPS)
        speed_growth = scene.own_accel_mps2 / speed_mps
        if isnan(scene.headway_s):
            return speed_growth, *_NO_LEAD_SENSOR
        room_s = min(scene.headway_s, OPEN_ROAD_S)
        soon_s, ahead_s, error_s = self._soon_s, AHEAD.headway_s(scene, room_s), self._error_s
        opening = growth = nan
        if lead and lead.confirmed:
            opening, growth = opening_mps(lead) / speed_mps, lead.accel_mps2 / speed_mps
        unchanged_s = min(time_s - self._seen_changed_s, LONGEST_MEMORY_S)
        low_s, high_s = self._bands_s[scene.level]
        margin_s = min(room_s - low_s, high_s - room_s)
        return (
            speed_growth,
            _RANK[scene.level],
            min(time_s - scene.level_since_s, LONGEST_MEMORY_S),
            room_s + PROJECTED_S * (room_s - self._rooms[0]) if seen else nan,
            self._gap_m,
            unchanged_s if seen else -unchanged_s,
            min(time_s - self._close_s, LONGEST_MEMORY_S),
            min(time_s - self._near_s, LONGEST_MEMORY_S),
            soon_s,
            ahead_s,
            opening,
            growth,
            error_s,
            (ahead_s - self._avoidable_s) / error_s,
            margin_s,
            min(soon_s - low_s, high_s - soon_s),
            min(ahead_s - low_s, high_s - ahead_s),
            margin_s / error_s,
            60 * TICK_HZ * self._changes / self._ticks,
        )


class SlowQuantities:
    def __init__(self) -> None:
        self._ticks: list[tuple[float, ...]] = []
        self._speeds = deque([nan] * 5, maxlen=5)
        self._accel_mps2 = self._tilt_mps2 = nan
        self._lane = _LaneKeeping()

    def tick(self, scene: Scene, fast: tuple[float, ...]) -> None:
        signals = scene.signals
        self._ticks.append(
            (
                signals["speed_mps"],
                signals["accel_long_mps2"] if scene.accel_measured else nan,
                fast[_ROOM],
                signals["lane_offset_m"],
                signals["lane_width_m"],
            )
        )

    def second(self, scene: Scene) -> Slow:
        speeds, along, rooms, offsets, widths = map(_known, zip(*self._ticks, strict=True))
        self._ticks.clear()
        self._speeds.append(speed := _mean(speeds))
        oldest, _, middle, _, _ = self._speeds
        room_s = _mean(rooms)
        return Slow(
            speed,
            abs(speed - middle) / 2,
            abs(speed - 2 * middle + oldest) / 2,
            speed - scene.signals["speed_limit_mps"],
            *self._accelerations(along),
            room_s,
            room_s if room_s < FOLLOWING_S else nan,
            max(PRESSING_S - room_s, 0.0),
            _above(TAILGATING_S, room_s),
            *self._lane.second(scene.time_s, offsets, _mean(widths)),
        )

    def _accelerations(self, ticks: Sequence[float]) -> tuple[float, float, float, float]:
        """None of them depends on the accelerometer's tilt."""
        mps2, before = _mean(ticks), self._accel_mps2
        self._accel_mps2 = mps2
        tilt_mps2 = mps2 if isnan(before) else self._tilt_mps2
        self._tilt_mps2 = tilt_mps2 + (mps2 - tilt_mps2) / TILT_MEMORY_S
        return (
            min(abs(mps2 - self._tilt_mps2), STRONGEST_MPS2),
            min(abs(mps2 - before), STRONGEST_MPS2),
            dist(ticks, [mps2] * len(ticks)) / sqrt(len(ticks)) if ticks else nan,
            _mean([*map(abs, map(sub, ticks[1:], ticks))]),
        )


class _LaneKeeping:
    """Overtaking is not weaving, so the seconds on both sides of a lane change are left out."""

    def __init__(self) -> None:
        self._offset_m, self._offset_s = nan, -inf
        self._changed_s = -inf
        self._waiting = deque([(nan, nan)] * LANE_CHANGE_S)
        self._kept = deque([nan] * 5, maxlen=5)

    def second(
        self, time_s: float, offsets: Sequence[float], width_m: float
    ) -> tuple[float, float, float, float, float, float, float, float]:
        if offsets:
            recent = time_s - self._offset_s <= LANE_CHANGE_S + 1
            before = (self._offset_m if recent else offsets[0], *offsets)
            if max(map(abs, map(sub, offsets, before))) > LANE_JUMP_M:
                self._changed_s = time_s
            self._offset_m, self._offset_s = offsets[-1], time_s
        self._waiting.append((_mean(offsets), width_m))
        offset_m, width_m = self._waiting.popleft()
        if time_s - self._changed_s <= 2 * LANE_CHANGE_S:
            offset_m = nan
        kept = self._kept
        kept.append(offset_m)
        return (
            float(self._changed_s == time_s) if offsets else nan,
            offset_m,
            abs(offset_m),
            _above(abs(offset_m), EDGE_M),
            2 * abs(offset_m) / (USUAL_WIDTH_M if isnan(width_m) else width_m),
            abs(offset_m - kept[-2]),
            abs(offset_m - kept[-4]),
            abs(offset_m - 2 * kept[-3] + kept[-5]),
        )


def _known(values: Sequence[float]) -> Sequence[float]:
    return [*filterfalse(isnan, values)] if isnan(sum(values)) else values


def _mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values) if values else nan


def _above(value: float, bound: float) -> float:
    return nan if isnan(value - bound) else float(value > bound)
