"""Finds jolts in every accelerometer sample, since an impact can be over between two ticks."""

from copy import copy
from math import inf, nan

from safegap.engine.kinematics import GRIP_MPS2
from safegap.engine.perception.acceleration import HARDEST_MPS2, Acceleration
from safegap.engine.perception.latest import Sample
from safegap.engine.scene import Jolt
from safegap.units import GRAVITY_MPS2

ALONG = "accel_long_mps2"
AXES = (ALONG, "accel_lat_mps2")
JOLT_MPS2 = 1.25 * GRAVITY_MPS2
LONGEST_SAMPLE_S = 0.1
"""One sample stands for the time since the one before, up to this long."""
LONGEST_PAUSE_S = 0.25
"""Hard samples this close together add up."""
LEAST_CHANGE_MPS = 1.2
"""A pothole shakes the sensor hard, but leaves the vehicle's velocity nearly as it was."""
IMPACT_LASTS_S = 3.0
"""What follows within this time is part of the same impact."""


class Jolts:
    def __init__(self) -> None:
        self.latest: Jolt | None = None
        self.speed_mps = nan
        """At the last tick."""

    def add(self, time_s: float, since_s: float, sample: Sample, mps2: float) -> None:
        """`since_s` is when the sample before it was captured."""
        # An accelerometer in the wrong unit would turn every stop into a crash.
        if abs(mps2) < JOLT_MPS2 or sample.aside or not sample.spec.allows(mps2):
            return
        sample_s = min(max(time_s - since_s, 0), LONGEST_SAMPLE_S)
        if self.latest and _includes(self.latest, time_s):
            jolt = copy(self.latest)  # Earlier scenes still refer to it, so it must not change.
        else:
            changes_mps = dict.fromkeys(AXES, 0.0)
            jolt = Jolt(sample.source, time_s - sample_s, time_s, self.speed_mps, changes_mps)
        jolt.peak_mps2 = max(jolt.peak_mps2, abs(mps2))
        # A rebound, or a second sensor, can raise the peak but adds no change of velocity.
        if sample.source == jolt.source and time_s <= jolt.to_s + LONGEST_PAUSE_S:
            before_mps = jolt.changes_mps[sample.signal]
            jolt.several_samples |= before_mps != 0
            jolt.changes_mps = jolt.changes_mps | {sample.signal: before_mps + mps2 * sample_s}
            jolt.to_s = time_s
            by_tyres_mps = GRIP_MPS2 * (time_s - jolt.from_s)
            jolt.beyond_tyres |= jolt.change_mps >= max(by_tyres_mps, LEAST_CHANGE_MPS)
        self.latest = jolt


def _includes(jolt: Jolt, time_s: float) -> bool:
    """Whether a hard sample at this time belongs to it."""
    if jolt.beyond_tyres and jolt.change_mps >= LEAST_CHANGE_MPS:
        return time_s <= jolt.to_s + IMPACT_LASTS_S
    return time_s <= jolt.from_s + LONGEST_PAUSE_S


class Axis:
    """One axis of one source's accelerometer."""

    def __init__(self, sample: Sample, jolts: Jolts, acceleration: Acceleration) -> None:
        self._sample, self._jolts, self._acceleration = sample, jolts, acceleration
        self._captured_s = inf

    def offer(self, time_s: float, mps2: float, delay_s: float) -> None:
        taken = self._sample.offer(time_s, mps2, delay_s)
        if abs(mps2) > HARDEST_MPS2:
            self._jolts.add(time_s - delay_s, self._captured_s, self._sample, mps2)
            if taken and self._sample.signal == ALONG:
                self._acceleration.note_impact(time_s)
        self._captured_s = time_s - delay_s
