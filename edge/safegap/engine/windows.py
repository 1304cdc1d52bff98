"""Sliding-window statistics, updated with each value rather than recomputed."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import filterfalse
from math import dist, fsum, isnan, nan, sqrt

STATISTICS = ("mean", "std", "min", "max", "median")
ORDER_STATISTICS = STATISTICS[2:]
ROUNDING_VARIANCE = 1e-12
"""Running sums can leave this much behind when the values have become all alike."""
_UNKNOWN = (nan,) * (len(STATISTICS) + 1)


class Window:
    """The last `length` values of one quantity. NaN takes a place but counts for nothing.

    A preallocated ring says which value leaves. Running sums give the mean and deviation, and
    a sorted list the minimum, maximum and median. Values must be finite or NaN.
    """

    __slots__ = (
        "_next",
        "_origin",
        "_ring",
        "_sorted",
        "_squares",
        "_sum",
        "count",
        "length",
        "summaries",
    )

    def __init__(self, length: int, in_order: bool = True) -> None:
        """Unless it is `in_order`, its ORDER_STATISTICS are unknown, which saves the sorting."""
        self.length = length
        self.count = 0
        """How many of the values are known."""
        self.summaries: tuple[float, ...] = _UNKNOWN
        """STATISTICS, then the newest value less the oldest. The deviation is the population's."""
        self._ring = [nan] * length
        self._next = 0
        self._sorted: list[float] | None = [] if in_order else None
        self._origin = 0.0
        self._sum = self._squares = 0.0
        """The sums of the values' offsets from the origin, and of their squares."""

    @property
    def in_order(self) -> bool:
        return self._sorted is not None

    def extend(self, values: Iterable[float]) -> None:
        ring, ordered, index = self._ring, self._sorted, self._next
        origin, total, squares = self._origin, self._sum, self._squares
        for value in values:
            leaving = ring[index]
            if value is not leaving and value != leaving:
                ring[index] = value
                if leaving == leaving:
                    if ordered is not None:
                        del ordered[bisect_left(ordered, leaving)]
                    leaving -= origin
                    total -= leaving
                    squares -= leaving * leaving
                else:
                    self.count += 1
                if value == value:
                    if ordered is not None:
                        insort(ordered, value)
                    value -= origin
                    total += value
                    squares += value * value
                else:
                    self.count -= 1
            index += 1
            if index == self.length:
                index = 0
                origin, total, squares = self._summed_afresh()
                self._origin = origin
        self._next, self._sum, self._squares = index, total, squares
        count = self.count
        if not count:
            self.summaries = _UNKNOWN
            return
        mean, change = total / count, ring[index - 1] - ring[index]
        variance = squares / count - mean * mean
        deviation = sqrt(variance) if variance > ROUNDING_VARIANCE else 0.0
        if ordered is None:
            self.summaries = mean + origin, deviation, nan, nan, nan, change
            return
        last, middle = count - 1, count >> 1
        low, high = ordered[0], ordered[last]
        median = (ordered[middle] + ordered[last - middle]) * 0.5
        if low == high:
            self.summaries = low, 0.0, low, low, low, change
        else:
            self.summaries = mean + origin, deviation, low, high, median, change

    def _summed_afresh(self) -> tuple[float, float, float]:
        """Once a lap, and about one of the values, so that rounding never accumulates."""
        values = self._sorted or list(filterfalse(isnan, self._ring))
        count = self.count
        origin = values[count // 2] if count else 0.0
        return origin, fsum(values) - origin * count, dist(values, [origin] * count) ** 2
