"""An input is silent or is not believed, so that no warning no longer means no danger."""

from math import inf, isnan, nan

from safegap.alerts import WarningType
from safegap.engine.perception.promises import FIRST_FIX_S
from safegap.engine.scene import MOVING_MPS, Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import ROUNDING_S, AlertRequest
from safegap.engine.warnings.senses import Senses
from safegap.messages import Reason
from safegap.observations import GPS

SOUND_AFTER_S = 6.0
"""A shorter fault is only shown."""
TOWN_MPS = 14.0
SOUND_IN_TOWN_AFTER_S = 15.0
"""Many cameras rest at low speed."""

CAUSES = ("speed", "lead", "lead_limited", "speed_limited", "lane", "face", "other")
"""The worst first. Each but the last has its own text."""


class SensorLoss:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        self._since_s: dict[str, float] = {}
        self._speed_mps = nan

    def available(self, senses: Senses) -> bool:
        return True

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        if not isnan(speed_mps := scene.signals["speed_mps"]):
            self._speed_mps = speed_mps
        if not (scene.silent or scene.silent_sources or scene.set_aside or self._since_s):
            return None
        time_s, causes = scene.time_s, _causes(scene)
        self._since_s = {cause: self._since_s.get(cause, time_s) for cause in causes}
        if not causes:
            return None
        cause = causes[0]
        sound = time_s - self._since_s[cause] >= self._patience_s() - ROUNDING_S
        text = self._warning.other_texts.get(cause, self._warning.text)
        return AlertRequest(text, _reason(scene), sound, cause=cause)

    def _patience_s(self) -> float:
        """By the last known speed."""
        if isnan(self._speed_mps):
            return FIRST_FIX_S
        if self._speed_mps <= MOVING_MPS:
            return inf  # Switching off silences every input.
        return SOUND_AFTER_S if self._speed_mps > TOWN_MPS else SOUND_IN_TOWN_AFTER_S


def _causes(scene: Scene) -> list[str]:
    found = set(scene.silent)
    for name in scene.silent_sources:
        found.add("lead_limited" if scene.leads and name in scene.leads else "other")
    for each in scene.set_aside or ():
        if each.signal.startswith("lead_"):
            found.add("lead_limited")
        elif each.signal != "speed_mps":
            found.add("other")
        elif each.source != GPS.name:  # A receiver errs in every tunnel, and is only a fallback.
            found.add("speed_limited")
    return [cause for cause in CAUSES if cause in found]


def _reason(scene: Scene) -> Reason:
    reason: Reason = {"silent": ", ".join(scene.silent)}
    if scene.silent_sources:
        reason["sources"] = ", ".join(scene.silent_sources)
    if scene.set_aside:
        reason["set_aside"] = "; ".join(
            f"{each.signal} of {each.source}: {each.reason}" for each in scene.set_aside
        )
    return reason
