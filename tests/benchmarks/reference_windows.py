"""Window statistics on river."""

from collections import deque
from math import inf, nan
from statistics import median

from river import stats, utils

from safegap.engine.windows import ROUNDING_VARIANCE


def river_statistics(length):
    """Variance, which carries the mean, then minimum, maximum and median."""
    variance = utils.Rolling(stats.Var, length, ddof=0)
    return (
        variance,
        stats.RollingMin(length),
        stats.RollingMax(length),
        stats.RollingQuantile(0.5, length),
    )


class RiverWindow:
    """safegap's Window, on river. river has no notion of a gap, so NaN is kept from it."""

    def __init__(self, length, in_order=True):
        self.length, self.in_order = length, in_order
        self._values = deque([nan] * length, maxlen=length)
        self._spread = stats.Var(ddof=0)
        _, self._low, self._high, self._median = river_statistics(length)
        self.count = 0

    def extend(self, values):
        for value in values:
            self._push(value)

    def _push(self, value):
        leaving = self._values[0]
        self._values.append(value)
        if leaving == leaving:
            self.count -= 1
            if self.count:
                self._spread.revert(leaving)
            else:
                self._spread = stats.Var(ddof=0)
        if value == value:
            self.count += 1
            self._spread.update(value)
        if self.in_order:
            if value == value:
                self._median.update(value)
            self._low.update(value if value == value else inf)
            self._high.update(value if value == value else -inf)

    @property
    def summaries(self):
        return *self._statistics(), self._values[-1] - self._values[0]

    def _statistics(self):
        if not self.count:
            return (nan,) * 5
        # river's reverted sums leave a residue where a model expects zero.
        mean, variance = self._spread.mean.get(), self._spread.get()
        std = variance**0.5 if variance > ROUNDING_VARIANCE else 0.0
        if not self.in_order:
            return round(mean, 12), std, nan, nan, nan
        low, high = self._low.get(), self._high.get()
        if low == high:
            return low, 0.0, low, low, low
        whole = self.count == self.length
        middle = self._median.get() if whole else median(v for v in self._values if v == v)
        return mean, std, low, high, middle
