"""The time left in a level, from the chance that the stay ends in each stretch of the future."""

from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from math import log1p
from operator import getitem

from safegap.messages import LEVELS, Level, rounded

STAGE_EDGES_S = (0.0, 1.0, 2.5, 5.0, 8.0, 12.0, 17.0, 23.0, 30.0)
STAGES = tuple(pairwise(STAGE_EDGES_S))
CAP_S = STAGE_EDGES_S[-1]
COVERAGE = 0.8
KEPT_EACH_SECOND = 1 - 1 / 300
"""The calibration remembers about five minutes."""
HIGHEST_HAZARD = 0.999

_TAIL = (1 - COVERAGE) / 2
_STAGE_OF_SECOND = [bisect_right(STAGE_EDGES_S, age + 0.5) - 1 for age in range(int(CAP_S))]
_STAGE_LENGTHS_S = [end_s - start_s for start_s, end_s in STAGES]


class TripCalibration:
    """Fits the model to this trip, where stays may end more or less often than it expects.

    Each second's answer is followed for CAP_S. For each level, the rate at which stays end is
    scaled by how many of those answers saw their stay end, over how many the model expected to.
    Both counts start from `prior`, so a short trip changes little.
    """

    def __init__(self, prior: float) -> None:
        self._prior = prior
        self._level: Level = "unknown"
        self._rates: deque[list[float]] = deque(maxlen=len(_STAGE_OF_SECOND))
        """Ends a second in each stage, by each answer of the present stay, the newest first."""
        self._ended = dict.fromkeys(LEVELS, 0.0)
        self._expected = dict.fromkeys(LEVELS, 0.0)

    def second(self, level: Level, age_s: float, hazards: Sequence[float] | None) -> None:
        """At each whole second: the level, how long it has held, and the model's own answer."""
        before, self._level = self._level, level
        if hazards is None:
            self._rates.clear()  # Nobody saw how this stay ended.
            return
        for each in LEVELS:
            self._ended[each] *= KEPT_EACH_SECOND
            self._expected[each] *= KEPT_EACH_SECOND
        if self._rates:
            self._expected[before] += sum(map(getitem, self._rates, _STAGE_OF_SECOND))
            if age_s < 1:
                self._ended[before] += len(self._rates)
                self._rates.clear()
        self._rates.appendleft(
            [
                -log1p(-hazard if hazard < HIGHEST_HAZARD else -HIGHEST_HAZARD) / length_s
                for hazard, length_s in zip(hazards, _STAGE_LENGTHS_S, strict=True)
            ]
        )

    def adjusted(self, level: Level, hazards: Sequence[float]) -> list[float]:
        factor = (self._ended[level] + self._prior) / (self._expected[level] + self._prior)
        return [1.0 - (1.0 - hazard) ** factor for hazard in hazards]


def time_left(hazards: Sequence[float]) -> tuple[float, tuple[float, float]]:
    """The median, and an interval that leaves out the same share of outcomes on each side.

    No outcome lies above CAP_S, so an interval that reaches it holds more than COVERAGE.
    """
    ended = [share := 0.0]
    for hazard in hazards:
        share += (1.0 - share) * hazard
        ended.append(share)
    return _quantile(ended, 0.5), (_quantile(ended, _TAIL), _quantile(ended, 1.0 - _TAIL))


def _quantile(ended: list[float], share: float) -> float:
    stage = bisect_right(ended, share) - 1
    if stage == len(STAGES):
        return CAP_S
    (start_s, end_s), before, after = STAGES[stage], ended[stage], ended[stage + 1]
    return rounded(start_s + (end_s - start_s) * (share - before) / (after - before), 1)
