"""Too long at the wheel."""

from math import inf

from safegap.alerts import WarningType
from safegap.engine.scene import MOVING_MPS, Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import AlertRequest
from safegap.engine.warnings.senses import Senses
from safegap.messages import known

REPEAT_S = 900.0


class BreakDue:
    """A stop shorter than a break counts as driving; a long silence counts as a stop."""

    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        self._due_after_s = settings.break_after_min * 60
        self._break_s = settings.break_length_min * 60
        self._set_off_s = -inf
        self._moved_s = -inf

    def available(self, senses: Senses) -> bool:
        return senses.speed

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        rested = scene.time_s - self._moved_s >= self._break_s
        moving = scene.signals["speed_mps"] > MOVING_MPS
        if moving:
            self._moved_s = scene.time_s
            if rested:
                self._set_off_s = scene.time_s
        driven_s = self._moved_s - self._set_off_s
        if rested or driven_s < self._due_after_s:
            return None
        return AlertRequest(self._warning.text, {"driving_s": known(driven_s, 0)}, moving, REPEAT_S)
