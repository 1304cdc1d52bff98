"""Runs the detectors and hands their requests to the arbiter."""

from pkgutil import resolve_name

from safegap.alerts import PROTECTIONS, WARNINGS
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.arbiter import AlertChange, Arbiter
from safegap.engine.warnings.detector import AlertRequest, Detector
from safegap.engine.warnings.impairment import Impairment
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
        self._checks = {
            kind: detectors[kind].available for kind in PROTECTIONS if kind in detectors
        }
        self._checked = [(check, False) for check in self._checks.values()]
        """Each check, with its last answer."""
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
        for check, worked in self._checked:
            if check(scene, prediction) is not worked:
                self._renew_protection(scene, prediction)
                break
        return self.arbiter.decide(scene.time_s, requests)

    def _renew_protection(self, scene: Scene, prediction: Prediction) -> None:
        self._checked = [(check, check(scene, prediction)) for check in self._checks.values()]
        # Earlier states still refer to the old dictionary, so it must not change.
        self.protection = self.protection.copy()
        for kind, (_, works) in zip(self._checks, self._checked, strict=True):
            self.protection[kind] = "available" if works else "unavailable"
