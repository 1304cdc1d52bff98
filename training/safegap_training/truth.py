"""What really happened after each second of a drive, from its measured levels."""

from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from safegap.engine.perception.zones import WINDOW_S, level_of
from safegap.engine.prediction.dwell import CAP_S
from safegap.engine.scene import Scene
from safegap.engine.settings import Boundaries
from safegap.inference.contracts import BEHAVIOURS
from safegap.messages import LEVELS
from safegap.signals import TICK_HZ

FORECAST_S = 5
UNKNOWN = -1
FAR_HEADWAY_S = 10.0
"""Stands for a clear road wherever a headway must be finite."""
RANKS = {"unknown": UNKNOWN} | {level: rank for rank, level in enumerate(LEVELS)}
BEHAVIOUR_RANKS = {"unknown": UNKNOWN} | {label: rank for rank, label in enumerate(BEHAVIOURS)}

Array = NDArray[Any]


@dataclass(frozen=True)
class Truth:
    """One value for each whole second. A level is its index in LEVELS, or UNKNOWN."""

    time_s: Array
    headway_s: Array
    level: Array
    window_level: Array
    worst_next: Array
    """UNKNOWN unless all of the next FORECAST_S were measured."""
    stay_s: Array
    """For how long the level was seen to last, up to CAP_S."""
    stay_ended: Array
    """False where the stay reached the cap, or the drive or its sensor ended first."""
    future_known: Array
    """All of the next CAP_S were measured. Scoring other seconds would count short stays alone."""


class TruthCollector:
    """Watches every tick of a drive."""

    def __init__(self) -> None:
        self._ticks = array("d")

    def see(self, scene: Scene) -> None:
        self._ticks.extend((scene.time_s, min(scene.headway_s, FAR_HEADWAY_S), RANKS[scene.level]))

    def truth(self, boundaries: Boundaries) -> Truth:
        time_s, headway_s, level = np.array(self._ticks).reshape(-1, 3).T
        whole = time_s % 1 == 0
        ahead = pd.Series(level[::-1]).shift().rolling(FORECAST_S * TICK_HZ)
        worst = ahead.max().where(ahead.min() != UNKNOWN).fillna(UNKNOWN).to_numpy()[::-1]
        lowest_ahead = pd.Series(level[::-1]).shift().rolling(int(CAP_S) * TICK_HZ).min()
        lowest_s = pd.Series(headway_s).rolling(WINDOW_S * TICK_HZ, min_periods=1).min()
        window_level = np.array(
            [RANKS[level_of(each, boundaries)] for each in lowest_s[whole]], dtype=int
        )
        following = np.append(level, UNKNOWN)
        changes = np.flatnonzero(np.diff(following)) + 1
        ticks = np.flatnonzero(whole & (level != UNKNOWN))
        ends = changes[np.searchsorted(changes, ticks, side="right")]
        stay_s, ended = np.zeros(len(level)), np.zeros(len(level), dtype=bool)
        stay_s[ticks] = np.minimum((ends - ticks) / TICK_HZ, CAP_S)
        ended[ticks] = (following[ends] != UNKNOWN) & (stay_s[ticks] < CAP_S)
        now = level[whole].astype(int)
        return Truth(
            time_s=time_s[whole],
            headway_s=headway_s[whole],
            level=now,
            window_level=np.where(now == UNKNOWN, UNKNOWN, window_level),
            worst_next=np.where(now == UNKNOWN, UNKNOWN, worst[whole]).astype(int),
            stay_s=stay_s[whole],
            stay_ended=ended[whole],
            future_known=(lowest_ahead.to_numpy()[::-1] > UNKNOWN)[whole] & (now != UNKNOWN),
        )
