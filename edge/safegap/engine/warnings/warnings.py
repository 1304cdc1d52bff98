"""Runs the detectors and hands their requests to the arbiter."""

from pkgutil import resolve_name

from safegap.alerts import PROTECTIONS, WARNINGS
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.arbiter import AlertChange, Arbiter
from safegap.engine.warnings.detector import AlertRequest, Detector
from safegap.engine.warnings.impairment import Impairment
from safegap.engine.warnings.senses import Senses, senses_of
from safegap.messages import AlertKind, Availability


class Warnings:
    def __init__(self, settings: WarningSettings) -> None:
        self._impairment = Impairment(settings)
        detectors: dict[AlertKind, Detector] = {
            kind: resolve_name(f"{__package__}.{warning.detector}")(warning, settings)
            for kind, warning in WARNINGS.items()
            if kind not in settings.off
        }
        self._judges = [(kind, detector.judge) for kind, detector in detectors.items()]
        self._urgent = [(kind, judge) for kind, judge in self._judges if WARNINGS[kind].urgent]
        self._protecting = [(kind, detectors[kind]) for kind in PROTECTIONS if kind in detectors]
        self._senses: Senses | None = None
        self.protection: dict[AlertKind, Availability] = dict.fromkeys(PROTECTIONS, "unavailable")
        self.arbiter = Arbiter(settings.silent)
        self._requests: dict[AlertKind, AlertRequest] = {}
        self._prediction = Prediction()

    def on_measurement(self, scene: Scene) -> list[AlertChange]:
        scene.impairment = self._impairment.cause
        found = False
        for kind, judge in self._urgent:
            if request := judge(scene, self._prediction):
                self._requests[kind], found = request, True
            else:
                self._requests.pop(kind, None)
        return self.arbiter.decide(scene.time_s, self._requests) if found else []

    def on_tick(self, scene: Scene, prediction: Prediction) -> list[AlertChange]:
        self._prediction = prediction
        scene.impairment = self._impairment.tick(scene, prediction)
        self._requests = requests = {}
        for kind, judge in self._judges:
            if (request := judge(scene, prediction)) is not None:
                requests[kind] = request
        if (senses := senses_of(scene, prediction)) != self._senses:
            self._senses, self.protection = senses, self._protection_with(senses)
        return self.arbiter.decide(scene.time_s, requests)

    def _protection_with(self, senses: Senses) -> dict[AlertKind, Availability]:
        """Always a new dictionary, as earlier states still refer to the last one."""
        protection: dict[AlertKind, Availability] = dict.fromkeys(PROTECTIONS, "unavailable")
        for kind, detector in self._protecting:
            if detector.available(senses):
                protection[kind] = "available"
        return protection
