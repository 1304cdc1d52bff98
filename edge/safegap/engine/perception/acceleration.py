"""Our own acceleration, from an accelerometer or from speed, and each checked by the other."""

from math import inf, isnan, nan

from safegap.engine.perception.latest import Candidates, Sample

BASE_S = 0.9
"""Long enough that whole km/h steps do not read as braking; short enough for 1 Hz sources."""
HARDEST_MPS2 = 11.0
"""Tyres give no more. Beyond it an accelerometer feels an impact, and a speed has jumped."""
HARDEST_DERIVED_MPS2 = 2.0
"""What comes from speed alone is late and may be a glitch, which would read as the lead braking."""
JUMP_MPS = 1.5
TILT_MEMORY_TICKS = 80.0
IMPACT_S = 1.0
STILL_S = 1.0
"""An accelerometer whose value is older than this is no evidence against a speed."""

# The accelerometer is compared with the change in speed whenever that is clear.
CLEAR_MPS2 = 0.6
COMPARED_TICKS = 25
SLOWLY_COMPARED_TICKS = 100
"""A slow speed, such as a GPS's, also lags, and so disagrees more often."""
SMOOTHING_TICKS = 6.0
REVERSED_RATIO = -0.3
LARGEST_RATIO = 2.5


class Acceleration:
    def __init__(self, speeds: Candidates, accelerometers: Candidates) -> None:
        self._speeds, self._accelerometers = speeds, accelerometers
        self._followed: Sample | None = None
        self._history: list[tuple[float, float]] = []
        self._base: tuple[float, float] | None = None
        """The times and speeds of the last BASE_S, and the one before them."""
        self.derived_mps2 = nan
        self.felt_mps2 = nan
        """From an accelerometer whose value keeps changing, without its tilt."""
        self._impact_s = self._changed_s = self._speed_changed_s = -inf
        self._measured_mps2 = nan
        self._tilt_mps2 = self._smoothed_mps2 = 0.0
        self._ratio = 1.0

    def own_mps2(self, time_s: float) -> float:
        """What the lead's tracker should allow for; zero when unknown."""
        if sample := self._accelerometers.best(time_s):
            mps2, limit = sample.value - self._tilt_mps2, HARDEST_MPS2
        else:
            mps2, limit = self.derived_mps2, HARDEST_DERIVED_MPS2
        if -limit <= mps2 <= limit:
            return mps2
        return limit if mps2 > 0 else -limit if mps2 < 0 else 0.0

    def note_impact(self, time_s: float) -> None:
        self._impact_s = time_s

    def felt_impact(self, time_s: float) -> bool | None:
        """None without a working accelerometer."""
        if time_s - self._impact_s < IMPACT_S:
            return True
        return False if time_s - self._changed_s < STILL_S else None

    def tick(self, time_s: float) -> None:
        self._derive(time_s)
        self.felt_mps2 = nan
        for sample in self._accelerometers:
            if time_s <= sample.expires_s:
                self._check(time_s, sample)
                break

    def _derive(self, time_s: float) -> None:
        speed, history = self._speeds.best(time_s), self._history
        # Two sources differ by an offset, which is no acceleration.
        if speed is None or speed is not self._followed:
            self._followed = speed
            self._start_again()
            return
        now_s, now_mps = speed.time_s, speed.value
        if history:
            then_s, then_mps = history[-1]
            if then_s == now_s:
                return
            if now_mps != then_mps:
                self._forget_jump(now_s, now_s - then_s, abs(now_mps - then_mps))
        history.append((now_s, now_mps))
        while now_s - history[0][0] >= BASE_S:
            self._base = history.pop(0)
        if self._base:
            then_s, then_mps = self._base
            self.derived_mps2 = (now_mps - then_mps) / (now_s - then_s)

    def _forget_jump(self, time_s: float, elapsed_s: float, step_mps: float) -> None:
        """A step that tyres cannot give is a glitch in the speed, and no acceleration."""
        changed_s, self._speed_changed_s = self._speed_changed_s, time_s
        if step_mps <= JUMP_MPS:
            return
        # A logger may have been repeating a slower source's speed.
        elapsed_s = max(elapsed_s, min(time_s - changed_s, 1.0))
        if step_mps > JUMP_MPS + HARDEST_MPS2 * elapsed_s:
            self._start_again()

    def _start_again(self) -> None:
        self._history.clear()
        self._base, self.derived_mps2 = None, nan

    def _check(self, time_s: float, sample: Sample) -> None:
        mps2, derived_mps2 = sample.value, self.derived_mps2
        if mps2 != self._measured_mps2:
            self._changed_s = -inf if isnan(self._measured_mps2) or sample.aside else time_s
            self._measured_mps2 = mps2
        if not abs(mps2) < HARDEST_MPS2:
            return
        mps2 -= self._tilt_mps2
        if time_s - self._changed_s < STILL_S:
            self.felt_mps2 = mps2
        self._smoothed_mps2 += (mps2 - self._smoothed_mps2) / SMOOTHING_TICKS
        if not abs(derived_mps2) < HARDEST_MPS2:
            return
        # A hill or a tilted accelerometer would read as the lead braking.
        self._tilt_mps2 += (mps2 - derived_mps2) / TILT_MEMORY_TICKS
        if abs(derived_mps2) > CLEAR_MPS2:
            self._compare(sample, self._smoothed_mps2 / derived_mps2)

    def _compare(self, sample: Sample, ratio: float) -> None:
        slow = self._followed is None or self._followed.period_s > BASE_S / 2
        self._ratio += (ratio - self._ratio) / (SLOWLY_COMPARED_TICKS if slow else COMPARED_TICKS)
        if 0 < self._ratio < LARGEST_RATIO - 0.5:
            sample.aside = ""
        elif self._ratio < REVERSED_RATIO:
            sample.aside = "its sign is opposite to the change in speed"
        elif self._ratio > LARGEST_RATIO:
            sample.aside = "it is far larger than the change in speed"
