"""A lasting verdict on the driving: aggressive, or drowsy."""

from math import inf

from safegap.alerts import WarningType
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import ROUNDING_S, AlertRequest
from safegap.engine.warnings.senses import Senses
from safegap.messages import BehaviourLabel, Reason, known

LASTING_S = 45.0
RELEASE_MARGIN = 0.3
REPEAT_S = 300.0


class LastingBehaviour:
    def __init__(self, settings: WarningSettings, label: BehaviourLabel, text: str) -> None:
        self._threshold = settings.thresholds.behaviour_probability
        self._label = label
        self._text = text
        self._least = self._threshold
        """The probability that counts as likely. It is lower while the alert is shown."""
        self._since_s = inf

    def available(self, senses: Senses) -> bool:
        # The verdict is kept for a minute after the speed is lost, but nothing new is judged.
        return senses.speed and senses.behaviour

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        probabilities = prediction.behaviour.probabilities
        if probabilities is None or (probability := probabilities[self._label]) < self._least:
            self._least, self._since_s = self._threshold, inf
            return None
        if scene.time_s < self._since_s:
            self._since_s = scene.time_s
        held_s = scene.time_s - self._since_s + ROUNDING_S
        if held_s < LASTING_S:
            return None
        self._least = self._threshold - RELEASE_MARGIN
        reason: Reason = {"probability": known(probability, 2), "lasted_s": known(held_s, 1)}
        if measures := prediction.measures.get(self._label):
            reason |= {"measures": ", ".join(measures), **measures}
        return AlertRequest(self._text, reason, True, REPEAT_S)


class Aggressive:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        lasting = LastingBehaviour(settings, "aggressive", warning.text)
        self.available, self.judge = lasting.available, lasting.judge
