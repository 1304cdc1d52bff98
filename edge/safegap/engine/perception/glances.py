"""The driver's glances away from the road."""

from collections import deque
from math import inf

from safegap.engine.perception.driver_signals import Spell
from safegap.engine.scene import Scene
from safegap.signals import TICK_HZ
from safegap.units import KPH

LEAST_SPEED_MPS = 20 * KPH
WINDOW_S = 30.0
"""EU 2023/2590 counts glances from this speed, and Euro NCAP adds them up over this time."""
MIRROR_CHECK_S = 1.0
"""A shorter glance does not count."""
RECOVERED_S = 4.0
"""After this long with no glance that counts, the earlier ones are forgotten."""
TURNING_DPS, TURNING_STEERING_DEG = 8.0, 60.0
SIGNAL_LEFT_ON_S = 30.0


class Glances:
    """The time spent looking away, apart from mirror checks, turns and slow driving."""

    def __init__(self) -> None:
        self.glance_s = 0.0
        self._spell = Spell("looking_away")
        self._counted: deque[float] = deque()
        """The time of each tick of the glances that count."""
        self._signalling_since_s = inf

    @property
    def total_s(self) -> float:
        return len(self._counted) / TICK_HZ

    def tick(self, scene: Scene) -> None:
        time_s, counted = scene.time_s, self._counted
        if not (scene.signals["looking_away"] >= 0.0 or self.glance_s or counted):
            return
        if scene.signals["turn_signal"] in (-1.0, 1.0):
            self._signalling_since_s = min(self._signalling_since_s, time_s)
        else:
            self._signalling_since_s = inf
        before_s, self.glance_s = self.glance_s, self._spell.tick(scene)
        if self.glance_s and self._may_look_aside(scene):
            self._spell.end()
            self.glance_s = 0.0
        if self.glance_s >= MIRROR_CHECK_S:
            new_s = self.glance_s - (before_s if before_s >= MIRROR_CHECK_S else 0)
            counted.extend([time_s] * round(new_s * TICK_HZ))
        elif counted and not self.glance_s and time_s - counted[-1] > RECOVERED_S:
            counted.clear()
        while counted and time_s - counted[0] >= WINDOW_S:
            counted.popleft()

    def _may_look_aside(self, scene: Scene) -> bool:
        signals = scene.signals
        return (
            not signals["speed_mps"] >= LEAST_SPEED_MPS
            or 0 <= scene.time_s - self._signalling_since_s < SIGNAL_LEFT_ON_S
            or abs(signals["yaw_rate_dps"]) > TURNING_DPS
            or abs(signals["steering_deg"]) > TURNING_STEERING_DEG
        )
