"""Eyes off the road: one long glance, or many short ones."""

from safegap.alerts import WarningType
from safegap.engine.perception.glances import MIRROR_CHECK_S
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import AlertRequest
from safegap.engine.warnings.senses import Senses
from safegap.messages import Reason
from safegap.units import KPH

# EU 2023/2590 allows a glance 6 s from 20 km/h and 3.5 s from 50 km/h. Euro NCAP warns of one
# glance after 3 to 4 s, and of 10 s of glances within 30 s.
FAST_MPS = 50 * KPH
LONG_GLANCE_S, LONG_GLANCE_WHEN_FAST_S = 6.0, 3.0
MANY_GLANCES_S = 10.0
REPEAT_S = 3.0


class Distracted:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._text = warning.text

    def available(self, senses: Senses) -> bool:
        return senses.gaze and senses.speed

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        driver = scene.driver
        if driver.glance_s < MIRROR_CHECK_S:
            return None
        fast = scene.signals["speed_mps"] >= FAST_MPS
        if driver.glance_s >= (LONG_GLANCE_WHEN_FAST_S if fast else LONG_GLANCE_S):
            what = "long_glance"
        elif driver.glances_s >= MANY_GLANCES_S:
            what = "many_glances"
        else:
            return None
        reason: Reason = {"what": what, "glance_s": driver.glance_s, "away_s": driver.glances_s}
        return AlertRequest(self._text, reason, True, REPEAT_S)
