"""Signs that the driver will be slow to react, for which other warnings come earlier."""

from math import inf

from safegap.engine.perception.glances import MIRROR_CHECK_S
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.behaviour import LastingBehaviour
from safegap.engine.warnings.distracted import MANY_GLANCES_S

SLEEPY_KSS = 7.0
"""On the Karolinska scale: sleepy, but with no effort to stay awake."""
LONGER_THAN_A_BLINK_S = 0.8
TAKING_IN_THE_ROAD_S = 1.0
"""The eyes are back on the road this long before the driver has seen what is on it."""


class Impairment:
    def __init__(self, settings: WarningSettings) -> None:
        self.cause: str | None = None
        """`eyes_closed`, `distracted`, `drowsy`, `sleepiness` or `hands_off`: the first to hold."""
        self._behaviour = LastingBehaviour(settings, "drowsy", "")
        self._not_looking = ""
        self._not_looking_until_s = -inf

    def tick(self, scene: Scene, prediction: Prediction) -> str | None:
        """The `cause`, as it is now."""
        driver = scene.driver
        weaving = self._behaviour.judge(scene, prediction)
        closed = driver.closed_s > LONGER_THAN_A_BLINK_S
        if closed or driver.away_s > MIRROR_CHECK_S or driver.glances_s >= MANY_GLANCES_S:
            self._not_looking = "eyes_closed" if closed else "distracted"
            self._not_looking_until_s = scene.time_s + TAKING_IN_THE_ROAD_S
        if scene.time_s <= self._not_looking_until_s:
            self.cause = self._not_looking
        elif weaving or driver.tired:
            self.cause = "drowsy"
        elif scene.signals["sleepiness_kss"] >= SLEEPY_KSS:
            self.cause = "sleepiness"
        else:
            self.cause = "hands_off" if scene.signals["hands_on"] == 0.0 else None
        return self.cause
