"""Harsh braking, acceleration and cornering, shown one after the other."""

from collections import deque
from math import inf, nan, radians

from safegap.alerts import WarningType
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import AlertRequest
from safegap.engine.warnings.manoeuvres import Cornering, FromAccelerometer, FromSpeed, Manoeuvre
from safegap.engine.warnings.senses import Senses
from safegap.messages import Reason, known

MOST_WAITING = 4
"""More manoeuvres than can be shown in a few seconds come from a loose sensor."""


class Harsh:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        thresholds = settings.harsh_thresholds
        self._from_accelerometer = FromAccelerometer(thresholds)
        self._from_speed = FromSpeed(thresholds)
        self._cornering = Cornering(thresholds)
        self._was_measured = False
        self._waiting: deque[Manoeuvre] = deque()
        self._until_s = inf

    def available(self, senses: Senses) -> bool:
        return senses.accelerometer or senses.speed

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        time_s, signals = scene.time_s, scene.signals
        speed_mps = signals["speed_mps"]
        measured = scene.accel_measured
        turning_mps2 = speed_mps * radians(signals["yaw_rate_dps"])
        along_mps2 = signals["accel_long_mps2"] if measured else nan
        if found := self._from_accelerometer.tick(time_s, along_mps2, speed_mps):
            self._add(found)
        if not (measured and self._was_measured):
            self._was_measured = measured
            if found := self._from_speed.tick(time_s, nan if measured else speed_mps):
                self._add(found)
        across_mps2 = signals["accel_lat_mps2"]
        if found := self._cornering.tick(time_s, across_mps2, turning_mps2, speed_mps):
            self._add(found)
        return self._request(time_s, self._waiting[0]) if self._waiting else None

    def _add(self, manoeuvre: Manoeuvre) -> None:
        if len(self._waiting) < MOST_WAITING:
            self._waiting.append(manoeuvre)

    def _request(self, time_s: float, manoeuvre: Manoeuvre) -> AlertRequest | None:
        if manoeuvre.over and self._until_s == inf:
            self._until_s = time_s + self._warning.timing.shortest_s
        if time_s >= self._until_s:
            # A tick with no request ends the alert, so that each manoeuvre has one of its own.
            self._waiting.popleft()
            self._until_s = inf
            return None
        reason: Reason = {
            "what": manoeuvre.what,
            "peak_mps2": known(manoeuvre.peak_mps2, 1),
            "duration_s": known(manoeuvre.to_s - manoeuvre.from_s, 1),
            "speed_mps": known(manoeuvre.speed_mps, 1),
            "measured_by": manoeuvre.measured_by,
            "lasted_s": known(time_s - manoeuvre.from_s, 1),
        }
        # A driver in an emergency needs no chime, so any sound waits until it is over.
        return AlertRequest(self._warning.other_texts[manoeuvre.what], reason, manoeuvre.over)
