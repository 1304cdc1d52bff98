"""A sensor's noise, measured from its own output, so that no filter needs tuning to a sensor."""

from math import nan

MEMORY = 30.0
LARGEST_SURPRISE = 12.0
"""One wild value raises the variance only so far."""


class NoiseMeter:
    """Compares each value with the straight line through its neighbours."""

    __slots__ = ("_before", "_before_s", "_count", "_floor", "_last", "_last_s", "variance")

    def __init__(self, first_guess: float, floor: float) -> None:
        self.variance = first_guess**2
        self._floor = floor**2
        self._count = 1.0
        self._before = self._before_s = self._last = self._last_s = nan

    def add(self, time_s: float, value: float, scale: float = 1.0) -> None:
        """`variance` is in units of `scale` squared."""
        share = (self._last_s - self._before_s) / (time_s - self._before_s)
        bend = (self._last - self._before - share * (value - self._before)) / scale
        if bend == bend:
            seen = bend * bend / (2.0 * (1.0 - share + share * share)) + self._floor
            limit = LARGEST_SURPRISE * self.variance
            if self._count < MEMORY:
                self._count += 1.0
            self.variance += ((seen if seen < limit else limit) - self.variance) / self._count
        self._before, self._before_s = self._last, self._last_s
        self._last, self._last_s = value, time_s

    def interrupt(self) -> None:
        """The next value is of another object, seen by the same sensor."""
        self._last = self._last_s = self._before_s = nan


class WanderMeter:
    """Spots a camera whose gap drifts smoothly, which no filter can tell from a real manoeuvre.

    Such a gap makes the lead seem to surge as often as to brake, and at speed real cars cannot
    surge. Braking is never counted, so a real emergency cannot make the sensor look bad.
    """

    SURGE_MPS2 = 1.5
    CLEAN_MPS = 0.6
    """A larger speed error explains a larger surge by plain noise."""
    AT_SPEED_MPS = 10.0
    CHANCE_MPS2 = 0.02
    FULL_DOUBT_MPS2 = 0.05
    MEMORY_S = 240.0

    def __init__(self) -> None:
        self.doubt = 0.0
        """From 0, trusted, to 1."""
        self._excess_mps2 = 0.0
        self._watched_s = 5.0

    def add(self, dt: float, accel_mps2: float, speed_error_mps: float, speed_mps: float) -> None:
        if speed_mps > self.AT_SPEED_MPS:
            excess_mps2 = 0.0
            if accel_mps2 > self.SURGE_MPS2:
                explained_mps2 = self.SURGE_MPS2 * max(1.0, speed_error_mps / self.CLEAN_MPS)
                excess_mps2 = min(max(accel_mps2 - explained_mps2, 0.0), 3.0)
            if self._watched_s < self.MEMORY_S:
                self._watched_s = min(self._watched_s + dt, self.MEMORY_S)
            self._excess_mps2 += (excess_mps2 - self._excess_mps2) * dt / self._watched_s
            share = (self._excess_mps2 - self.CHANCE_MPS2) / self.FULL_DOUBT_MPS2
            self.doubt = min(share, 1.0) if share > 0.0 else 0.0
