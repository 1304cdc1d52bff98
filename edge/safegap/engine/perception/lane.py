"""Following our place in the lane: a Kalman filter on offset and lateral speed."""

from math import inf, sqrt

from safegap.engine.perception.noise import NoiseMeter
from safegap.engine.scene import LanePosition

STEERING_M2PS3 = 0.1
"""How fast the variance of the lateral speed grows."""
FIRST_SPEED_MPS = 0.5
GATE_M = 0.4
GATE_SIGMAS = 4.0
"""Beyond the gate, one measurement is a glitch and two in a row are another lane."""
LONGEST_PAUSE_S = 0.8
USUAL_WIDTH_M = 3.5
WIDTH_MEMORY = 60.0


class LaneTracker:
    def __init__(self) -> None:
        self.lane: LanePosition | None = None
        self._noise = NoiseMeter(first_guess=0.05, floor=0.02)
        self._time_s = -inf
        self._width_m, self._widths = USUAL_WIDTH_M, 0.0
        self._glitched = False
        self._covariance = (0.0, 0.0, 0.0)

    def measure(self, time_s: float, offset_m: float, width_m: float) -> LanePosition:
        lane, dt = self.lane, time_s - self._time_s
        if width_m == width_m:
            if self._widths < WIDTH_MEMORY:
                self._widths += 1.0
            self._width_m += (width_m - self._width_m) / self._widths
        if lane is None or dt > LONGEST_PAUSE_S:
            return self._start(time_s, offset_m)
        if dt <= 0.0:
            return lane
        oo, os, ss = self._covariance
        steering = STEERING_M2PS3 * dt
        oo += dt * (2.0 * os + dt * (ss + steering / 3.0))
        os += dt * (ss + steering * 0.5)
        ss += steering
        expected_m = lane.offset_m + lane.lateral_mps * dt
        surprise, variance = offset_m - expected_m, oo + self._noise.variance
        if abs(surprise) > GATE_M + GATE_SIGMAS * sqrt(variance):
            if self._glitched:
                return self._start(time_s, offset_m)
            self._glitched = True
            return lane
        offset_gain, speed_gain = oo / variance, os / variance
        self._covariance = (oo - offset_gain * oo, os - offset_gain * os, ss - speed_gain * os)
        self._noise.add(time_s, offset_m)
        self._time_s, self._glitched = time_s, False
        self.lane = LanePosition(
            expected_m + offset_gain * surprise,
            lane.lateral_mps + speed_gain * surprise,
            self._width_m,
            sqrt(self._noise.variance),
            lane.since_s,
        )
        return self.lane

    def _start(self, time_s: float, offset_m: float) -> LanePosition:
        self._time_s, self._glitched = time_s, False
        self._covariance = (self._noise.variance, 0.0, FIRST_SPEED_MPS**2)
        self._noise.interrupt()
        self.lane = LanePosition(offset_m, 0.0, self._width_m, sqrt(self._noise.variance), time_s)
        return self.lane
