"""Finds harsh braking, acceleration and cornering in what the vehicle senses."""

from collections import deque
from dataclasses import dataclass
from math import isnan, nan
from typing import Literal

from safegap.engine.kinematics import GRIP_MPS2
from safegap.engine.settings import HarshThresholds
from safegap.engine.warnings.speed_changes import SpeedChange, SpeedChanges
from safegap.signals import TICK_HZ

HOLD_SHARE = 0.6
"""A manoeuvre lasts while the acceleration is above this share of its threshold."""
SHORTEST_TICKS = 3
SHORTEST_CORNER_TICKS = 5
"""A pothole is over sooner than these."""
SLOWEST_CORNER_MPS = 3.0
LEAST_SPEED_CHANGE_MPS = 0.5
SPEED_LAG_S = 2.0
"""An accelerometer is believed once the speed has moved the same way, at most this much later."""
SUPPORT_MPS2 = 1.0
"""A real change of speed goes on into the stretch before or after; a GPS jump does not."""
NOISE_MEMORY = 20
NOISE_MULTIPLE = 4.0
"""A change of speed must stand this far above the recent noise of the speed."""

TILT_MEMORY_TICKS = 30.0
UNCHECKED_TILT_MEMORY_TICKS = 150.0
"""Where neither speed nor yaw rate shows what the accelerometer should read."""
LARGEST_TILT_ERROR_MPS2 = 1.0
"""A larger error counts as this much, so that a manoeuvre hardly moves the tilt."""
FIRST_TILT_TICKS = 5
STRAIGHT_MPS2 = LARGEST_TILT_ERROR_MPS2 / 2


@dataclass(slots=True)
class Manoeuvre:
    what: Literal["braking", "acceleration", "cornering"]
    measured_by: Literal["accelerometer", "speed", "yaw_rate"]
    from_s: float
    to_s: float
    speed_mps: float
    """At its start."""
    peak_mps2: float = 0.0
    reported: bool = False
    over: bool = False


class Tilt:
    """What a hill, the road's camber or a crooked mounting adds to an accelerometer's reading."""

    def __init__(self) -> None:
        self._mps2 = 0.0
        self._ticks = 0

    def removed(self, measured_mps2: float, expected_mps2: float) -> float:
        """`expected_mps2` is what other sensors make of the same acceleration, or NaN."""
        level_mps2 = measured_mps2 - self._mps2
        if expected_mps2 == expected_mps2:
            error_mps2, memory = level_mps2 - expected_mps2, TILT_MEMORY_TICKS
        else:
            error_mps2, memory = level_mps2, UNCHECKED_TILT_MEMORY_TICKS
        if abs(measured_mps2) > GRIP_MPS2:
            return level_mps2
        if self._ticks < FIRST_TILT_TICKS:
            self._ticks += 1
            self._mps2 += error_mps2 / self._ticks
            return 0.0
        if error_mps2 > LARGEST_TILT_ERROR_MPS2:
            error_mps2 = LARGEST_TILT_ERROR_MPS2
        elif error_mps2 < -LARGEST_TILT_ERROR_MPS2:
            error_mps2 = -LARGEST_TILT_ERROR_MPS2
        self._mps2 += error_mps2 / memory
        return level_mps2


class FromAccelerometer:
    """Braking and acceleration, checked against the speed where that is known."""

    def __init__(self, thresholds: HarshThresholds) -> None:
        self._thresholds = thresholds
        self._calm_mps2 = HOLD_SHARE * min(thresholds.braking_mps2, thresholds.acceleration_mps2)
        self._tilt = Tilt()
        self._speeds = deque([nan] * (TICK_HZ + 1), maxlen=TICK_HZ + 1)
        self._present: Manoeuvre | None = None
        self._unconfirmed: Manoeuvre | None = None

    def tick(self, time_s: float, measured_mps2: float, speed_mps: float) -> Manoeuvre | None:
        """Each manoeuvre is returned once, as soon as it is sure, and is then kept up to date."""
        speeds = self._speeds
        speeds.append(speed_mps)
        mps2 = nan
        if measured_mps2 == measured_mps2:
            mps2 = self._tilt.removed(measured_mps2, speed_mps - speeds[0])
        if self._present or abs(mps2) > self._calm_mps2:
            self._follow(time_s, mps2)
        return self._confirmed(time_s, self._unconfirmed) if self._unconfirmed else None

    def _follow(self, time_s: float, mps2: float) -> None:
        what: Literal["braking", "acceleration"] = "braking" if mps2 < 0 else "acceleration"
        threshold_mps2 = self._thresholds.of(what)
        present, strong = self._present, abs(mps2) > HOLD_SHARE * threshold_mps2
        if present and not (strong and present.what == what):
            present.over, present, self._present = True, None, None
        if not strong:
            return
        if present is None:
            present = Manoeuvre(what, "accelerometer", time_s, time_s, self._speeds[-2])
            self._present = present
        if _harsh(present, time_s, mps2, threshold_mps2, SHORTEST_TICKS):
            self._unconfirmed = present

    def _confirmed(self, time_s: float, found: Manoeuvre) -> Manoeuvre | None:
        gained_mps = self._speeds[-1] - found.speed_mps
        change_mps = -gained_mps if found.what == "braking" else gained_mps
        if change_mps >= LEAST_SPEED_CHANGE_MPS or isnan(change_mps):
            found.reported, self._unconfirmed = True, None
            return found
        if time_s > found.to_s + SPEED_LAG_S:
            self._unconfirmed = None
        return None


class FromSpeed:
    """Braking and acceleration where nothing measures them. A stretch waits for the next one."""

    def __init__(self, thresholds: HarshThresholds) -> None:
        self._thresholds = thresholds
        self._changes = SpeedChanges()
        self._before_mps2 = self._noise_mps2 = 0.0
        self._waiting: SpeedChange | None = None
        self._present: Manoeuvre | None = None

    def tick(self, time_s: float, speed_mps: float) -> Manoeuvre | None:
        """Each manoeuvre is returned once, as soon as it is sure, and is then kept up to date."""
        after = self._changes.tick(time_s, speed_mps)
        if after is None:
            if self._present and isnan(speed_mps):
                self._present.over, self._present = True, None
            return None
        change, self._waiting = self._waiting, after
        if change is None:
            return None
        before_mps2, self._before_mps2 = self._before_mps2, change.mps2
        found = self._judge(change, before_mps2, after.mps2)
        # Only a reversal is noise: real driving keeps its direction from stretch to stretch.
        reversal_mps2 = abs(change.mps2 - before_mps2) if change.mps2 * before_mps2 < 0 else 0.0
        self._noise_mps2 += (min(reversal_mps2, GRIP_MPS2) - self._noise_mps2) / NOISE_MEMORY
        return found

    def _judge(
        self, change: SpeedChange, before_mps2: float, after_mps2: float
    ) -> Manoeuvre | None:
        what: Literal["braking", "acceleration"] = "braking" if change.mps2 < 0 else "acceleration"
        sign, mps2 = -1 if what == "braking" else 1, abs(change.mps2)
        threshold_mps2 = self._thresholds.of(what)
        least_mps2, most_mps2 = sorted((sign * before_mps2, sign * after_mps2))
        springs_back = least_mps2 < -mps2 / 2
        real = most_mps2 >= SUPPORT_MPS2 and mps2 <= GRIP_MPS2 and not springs_back
        present, strong = self._present, real and mps2 > HOLD_SHARE * threshold_mps2
        if present and not (strong and present.what == what):
            present.over, present, self._present = True, None, None
        if not strong:
            return None
        if present is None:
            present = Manoeuvre(what, "speed", change.from_s, change.to_s, change.from_mps)
            self._present = present
        present.to_s, present.peak_mps2 = change.to_s, max(present.peak_mps2, mps2)
        if sign * after_mps2 <= HOLD_SHARE * threshold_mps2:
            present.over, self._present = True, None
        if present.reported or mps2 < max(threshold_mps2, NOISE_MULTIPLE * self._noise_mps2):
            return None
        present.reported = True
        return present


class Cornering:
    """From the accelerometer, or else from speed times yaw rate."""

    def __init__(self, thresholds: HarshThresholds) -> None:
        self._threshold_mps2 = thresholds.cornering_mps2
        self._tilt = Tilt()
        self._present: Manoeuvre | None = None

    def tick(
        self, time_s: float, measured_mps2: float, turning_mps2: float, speed_mps: float
    ) -> Manoeuvre | None:
        """Each manoeuvre is returned once, as soon as it is sure, and is then kept up to date."""
        measured = measured_mps2 == measured_mps2
        # A yaw rate of the wrong sign would pass for a tilt, so only a straight road is trusted.
        expected_mps2 = 0.0 if abs(turning_mps2) < STRAIGHT_MPS2 else nan
        mps2 = self._tilt.removed(measured_mps2, expected_mps2) if measured else turning_mps2
        present = self._present
        if not abs(mps2) > HOLD_SHARE * self._threshold_mps2 or speed_mps < SLOWEST_CORNER_MPS:
            if present:
                present.over, self._present = True, None
            return None
        if present is None:
            present = self._present = Manoeuvre(
                "cornering", "accelerometer" if measured else "yaw_rate", time_s, time_s, speed_mps
            )
        if not _harsh(present, time_s, mps2, self._threshold_mps2, SHORTEST_CORNER_TICKS):
            return None
        present.reported = True
        return present


def _harsh(
    manoeuvre: Manoeuvre, time_s: float, mps2: float, threshold_mps2: float, shortest_ticks: int
) -> bool:
    """Add a tick to the manoeuvre. True if it is hard and long enough, and not yet reported."""
    manoeuvre.to_s = time_s + 1 / TICK_HZ
    if abs(mps2) <= GRIP_MPS2:
        manoeuvre.peak_mps2 = max(manoeuvre.peak_mps2, abs(mps2))
    ticks = round((manoeuvre.to_s - manoeuvre.from_s) * TICK_HZ)
    hard = manoeuvre.peak_mps2 >= threshold_mps2
    return hard and ticks >= shortest_ticks and not manoeuvre.reported
