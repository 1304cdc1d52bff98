"""Where the headway is heading, by the motion of the two vehicles, and how far to trust that."""

from collections import deque
from math import exp, nan

from safegap.engine.perception.zones import CRAWL_MPS
from safegap.engine.scene import Lead, Scene
from safegap.signals import TICK_HZ

OPEN_ROAD_S = 4.0
"""Longer headways are all alike, which also hides how far each sensor can see."""

FIRST_ERROR_S = 0.2
LARGEST_ERROR_S = 0.5
"""A larger error comes from a change of lead, and counts as this much."""
LEAST_ERROR_S = 0.02
ERROR_MEMORY_TICKS = 80


def opening_mps(lead: Lead) -> float:
    """Its relative speed, taken as zero until it is known."""
    return lead.rel_speed_mps if lead.rel_speed_mps == lead.rel_speed_mps else 0.0


class Horizon:
    """A moment ahead, by which both vehicles' accelerations will have faded."""

    def __init__(self, ahead_s: float, fading_s: float) -> None:
        self.ahead_s = ahead_s
        self._gain_s = fading_s * (1 - exp(-ahead_s / fading_s))
        self._travel_s2 = fading_s * (ahead_s - self._gain_s)

    def headway_s(self, scene: Scene, otherwise_s: float) -> float:
        """`otherwise_s` is the answer without a confirmed lead."""
        lead, own_mps2 = scene.lead, scene.own_accel_mps2
        if lead is None or not lead.confirmed:
            return otherwise_s
        speed_mps = scene.signals["speed_mps"] + own_mps2 * self._gain_s
        gap_m = lead.gap_m + opening_mps(lead) * self.ahead_s
        gap_m += (lead.accel_mps2 - own_mps2) * self._travel_s2
        if speed_mps < CRAWL_MPS or gap_m > OPEN_ROAD_S * speed_mps:
            return OPEN_ROAD_S
        return gap_m / speed_mps if gap_m > 0.0 else 0.0


SOON, AHEAD = Horizon(2.0, 1.5), Horizon(3.5, 3.0)


class ProjectionError:
    """How far the projections of the last seconds were out.

    It is small behind a steady vehicle seen by radar, and large in congestion or with a noisy
    camera, so it fits the models to the traffic and the sensor as the trip goes on.
    """

    def __init__(self) -> None:
        self.mean_s = FIRST_ERROR_S
        self._count = 2
        self._waiting = deque([nan] * round(SOON.ahead_s * TICK_HZ))

    def tick(self, headway_s: float, projected_s: float) -> float:
        """Either is NaN with no lead."""
        self._waiting.append(projected_s)
        error_s = abs(headway_s - self._waiting.popleft())
        if error_s == error_s:
            if self._count < ERROR_MEMORY_TICKS:
                self._count += 1
            if error_s > LARGEST_ERROR_S:
                error_s = LARGEST_ERROR_S
            self.mean_s += (error_s - self.mean_s) / self._count
        return self.mean_s + LEAST_ERROR_S
