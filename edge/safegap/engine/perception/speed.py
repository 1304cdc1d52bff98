"""Checks each source's speed against physics, the accelerometer, the position and the others."""

from collections import deque
from math import inf, isnan, nan

from safegap.engine.perception.acceleration import HARDEST_MPS2, Acceleration
from safegap.engine.perception.freezing import DRIVING_MPS, FROZEN, FreezeWatch
from safegap.engine.perception.latest import Latest, Sample
from safegap.engine.perception.position import PositionSpeed
from safegap.observations import Priority, Source
from safegap.signals import SIGNALS, TICK_HZ

HIGHEST_MPS = float(SIGNALS["speed_mps"].high)
POSITIONS = Source("speed from position", Priority.GPS + 60)
"""Stands in while a speed is set aside."""

# A step that no vehicle can make.
JUMP_MPS = 3.0
LONGEST_UPDATE_S = 0.3
"""A logger may have been repeating a slow source's speed for this long."""
BRIDGED_S = 1.5
LIVE_CHANGES = 3
"""A speed that changes this often after its jump is working, at its new value."""
UNFELT_S = 30.0
"""If an accelerometer did not feel the jump, it takes this long as well."""

# A speed that holds while the accelerometer feels it change.
SLOPE_MPS2 = 0.7
STRONGEST_MPS2 = 4.0
UNSEEN_MPS = 4.0
UNSEEN_S = 2.5

# Speeds that disagree.
APART_MPS = 2.0
APART_SHARE = 0.2
AGREED_SHARE = 0.1
COMPARED_S = 4.0
LAG_S = 1.5
TRAVELLING_MPS = 4.0
"""A standing receiver's position wanders more slowly than this."""

JUMPED = "it jumped faster than a vehicle can"
UNSEEN = "it stays the same while the accelerometer feels it change"


class SpeedWatch:
    """One source's speed."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.contradiction = ""
        """From the position or another speed."""
        self._freeze = FreezeWatch(shortest_s=3.0, fine=0.05)
        self._believed = self._reported = nan
        self._changed_s, self._jumped_s = -inf, inf
        self._changes = 0
        self._unseen_mps = 0.0
        self._history: deque[tuple[float, float]] = deque(maxlen=40)

    def take(self, time_s: float, mps: float, delay_s: float, acceleration: Acceleration) -> None:
        sample = self.sample
        if mps != self._reported and 0.0 <= mps <= HIGHEST_MPS:
            step_mps = abs(mps - self._believed)
            if step_mps > JUMP_MPS and self._is_jump(time_s, step_mps, acceleration):
                self._jumped_s = min(self._jumped_s, time_s)
                self._changes += 1
            else:
                self._believe(time_s, mps)
            self._reported, self._unseen_mps = mps, 0.0
        if mps == self._reported:
            mps = self._believed
        sample.offer(time_s, mps, delay_s)

    def _is_jump(self, time_s: float, step_mps: float, acceleration: Acceleration) -> bool:
        felt = acceleration.felt_impact(time_s)
        if felt or time_s > self.sample.expires_s:
            return False
        if self._changes >= LIVE_CHANGES and (felt is None or time_s > self._jumped_s + UNFELT_S):
            return False
        if not self._believed:  # Many sources say zero until they know better.
            return False
        if self._jumped_s < inf:
            # It is back when it leaps towards where it was.
            return step_mps > abs(self._reported - self._believed) - JUMP_MPS
        # A simulated speed has no noise, and may step as it likes.
        if felt is None and not self._freeze.noisy:
            return False
        elapsed_s = max(
            time_s - self.sample.time_s, min(time_s - self._changed_s, LONGEST_UPDATE_S)
        )
        return step_mps > JUMP_MPS + HARDEST_MPS2 * elapsed_s

    def _believe(self, time_s: float, mps: float) -> None:
        self._believed, self._changed_s = mps, time_s
        self._jumped_s, self._changes = inf, 0

    def tick(self, time_s: float, accel_mps2: float) -> None:
        """`accel_mps2` is NaN unless a live accelerometer measures it."""
        sample, freeze = self.sample, self._freeze
        if sample.time_s != freeze.time_s:
            freeze.add(sample.time_s, self._reported, self._reported > DRIVING_MPS)
        if abs(accel_mps2) > SLOPE_MPS2:
            excess_mps2 = min(abs(accel_mps2) - SLOPE_MPS2, STRONGEST_MPS2)
            if abs(self._unseen_mps) < UNSEEN_MPS:
                self._unseen_mps += (excess_mps2 if accel_mps2 > 0 else -excess_mps2) / TICK_HZ
        if time_s - self._jumped_s > BRIDGED_S:
            sample.aside = JUMPED
        elif abs(self._unseen_mps) >= UNSEEN_MPS and sample.time_s - self._changed_s > UNSEEN_S:
            sample.aside = UNSEEN
        else:
            sample.aside = FROZEN if freeze.frozen else self.contradiction

    def remember(self, time_s: float) -> None:
        self._history.append((time_s, nan if time_s > self.sample.expires_s else self._reported))

    def extremes(self, since_s: float) -> tuple[float, float]:
        """The lowest and highest reported speed; NaN unless it has been there all the time."""
        speeds = [mps for time_s, mps in self._history if time_s >= since_s]
        if len(speeds) < 3 or isnan(sum(speeds)):
            return nan, nan
        return min(speeds), max(speeds)

    def compare(self, since_s: float, low: float, high: float, name: str) -> None:
        """Judge it by a speed that is known to have stayed between `low` and `high`."""
        own_low, own_high = self.extremes(since_s)
        ratio = (own_low + own_high) / max(low + high, 1e-9)
        if _apart(own_low, own_high, low, high):
            if low > TRAVELLING_MPS and not self.contradiction:
                self.contradiction = f"it is {ratio:.2f} times the speed from {name}"
        elif abs(ratio - 1) < AGREED_SHARE and low > TRAVELLING_MPS:
            self.contradiction, self._unseen_mps = "", 0.0
            self._believe(self._changed_s, self._reported)
        elif max(high, own_high) < APART_MPS and not self.contradiction:
            self._unseen_mps = 0.0
            self._believe(self._changed_s, self._reported)


def _apart(low: float, high: float, other_low: float, other_high: float) -> bool:
    between = max(low - other_high, other_low - high)
    return between > APART_MPS + APART_SHARE * max(low, other_low)


class SpeedChecks:
    def __init__(self, latest: Latest) -> None:
        self._latest = latest
        self._watches: list[SpeedWatch] = []
        self._latitudes = latest.candidates["latitude_deg"]
        self._position = PositionSpeed(self._latitudes, latest.candidates["longitude_deg"])
        self._by_position_mps = nan
        self._compared_s = -inf

    def watch(self, source: Source) -> SpeedWatch:
        watch = SpeedWatch(self._latest.sample(source, "speed_mps"))
        self._watches.append(watch)
        self._watches.sort(key=lambda each: each.sample.source.priority)
        return watch

    def tick(self, time_s: float, accel_mps2: float) -> None:
        watches = self._watches
        if self._latitudes and not isnan(mps := self._position.tick(time_s)):
            self._by_position_mps = mps
        if time_s >= self._compared_s + 1.0 and (self._latitudes or len(watches) > 1):
            self._compared_s = time_s
            self._compare(time_s)
        for watch in watches:
            watch.tick(time_s, accel_mps2)
            if watch.sample.aside and self._latitudes.best(time_s):
                self._latest.sample(POSITIONS, "speed_mps").offer(time_s, self._by_position_mps)

    def _compare(self, time_s: float) -> None:
        for watch in self._watches:
            watch.remember(time_s)
        by_position = self._position.steady()
        since_s = by_position[0] - LAG_S if by_position else time_s - COMPARED_S
        live = [(watch, watch.extremes(since_s)) for watch in self._watches]
        live = [(watch, ends) for watch, ends in live if not isnan(ends[0])]
        if len(live) > 1 and not any(_apart(*live[0][1], *ends) for _, ends in live[1:]):
            # Speeds that agree outvote the position.
            for (watch, _), (other, ends) in zip(live, [*live[1:], live[0]], strict=True):
                watch.compare(since_s, *ends, other.sample.source.name)
        elif by_position:
            for watch, _ in live:
                watch.compare(since_s, by_position[1], by_position[2], "the position")
        elif len(live) > 1:
            # With nothing to decide between them, believe the best one that still changes.
            best, ends = next((each for each in live if each[1][0] < each[1][1]), live[0])
            for watch, _ in live:
                if watch is not best and not best.sample.aside:
                    watch.compare(since_s, *ends, best.sample.source.name)
