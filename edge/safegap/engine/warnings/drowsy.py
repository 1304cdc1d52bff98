"""Drowsiness, as the driver camera or the behaviour model sees it, or as the driver reports it."""

from safegap.alerts import WarningType
from safegap.engine.scene import MOVING_MPS, DriverState, Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.behaviour import REPEAT_S, LastingBehaviour
from safegap.engine.warnings.detector import AlertRequest
from safegap.engine.warnings.senses import Senses
from safegap.messages import Reason

FIGHTING_SLEEP_KSS = 8.0
"""On the Karolinska scale: sleepy, with some effort to stay awake."""

# Euro NCAP calls 1 to 2 s with the eyes shut a microsleep, and 3 s sleep. Alert people who look
# down seem to shut their eyes for up to 1.8 s, and a yawn squeezes them shut for longer.
ASLEEP_S, ASLEEP_WHEN_TIRED_S, ASLEEP_WHEN_YAWNING_S = 2.0, 1.0, 3.0


class Drowsy:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        self._behaviour = LastingBehaviour(settings, "drowsy", warning.text)
        self._tired_before_closure = False

    def available(self, senses: Senses) -> bool:
        # The model knows drowsiness by the car's weaving alone.
        by_model = senses.lane_tracker and self._behaviour.available(senses)
        return by_model or (senses.eyes and senses.speed) or senses.sleepiness

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        driver = scene.driver
        advice = self._advice(scene, prediction)
        if not driver.closed_s:
            self._tired_before_closure = advice is not None
        elif driver.closed_s >= self._asleep_s(driver):
            reason = {"eyes_closed_s": driver.closed_s, **driver.fatigue}
            text = self._warning.other_texts["eyes_closed"]
            return AlertRequest(text, reason, True, 0.0, emergency=True)
        return advice

    def _asleep_s(self, driver: DriverState) -> float:
        if driver.yawn_s:
            return ASLEEP_WHEN_YAWNING_S
        return ASLEEP_WHEN_TIRED_S if self._tired_before_closure else ASLEEP_S

    def _advice(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        """Advice to rest, with the evidence of every source that calls for it."""
        verdict = self._behaviour.judge(scene, prediction)
        reported = scene.signals["sleepiness_kss"]
        if not (verdict or scene.driver.tired or reported >= FIGHTING_SLEEP_KSS):
            return None
        reason: Reason = dict(verdict.reason) if verdict else {}
        if scene.driver.tired:
            reason |= scene.driver.fatigue
        if reported >= FIGHTING_SLEEP_KSS:
            reason["sleepiness_kss"] = reported
        sound = bool(verdict) or scene.signals["speed_mps"] > MOVING_MPS
        return AlertRequest(self._warning.text, reason, sound, REPEAT_S)
