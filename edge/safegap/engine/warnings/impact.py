"""An impact: a change of speed faster than tyres can give."""

from math import nan

from safegap.alerts import WarningType
from safegap.engine.perception.jolts import IMPACT_LASTS_S, LEAST_CHANGE_MPS
from safegap.engine.perception.position import distance_m
from safegap.engine.scene import MOVING_MPS, Jolt, Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import AlertRequest
from safegap.engine.warnings.senses import Senses
from safegap.engine.warnings.speed_changes import SpeedChange, SpeedChanges
from safegap.messages import Reason, known

SURE_CHANGE_MPS = 2.2
"""8 km/h. Several samples that add up to this need no confirmation."""
SLOWED_MPS = 3.0
"""A lesser jolt, or a single sample, counts if the vehicle then slows by this much or crawls."""

# With no accelerometer.
SUDDEN_STOP_MPS2 = -14.0
POSITION_SETTLED_S = 2.0
STANDING_S = 5.0
STANDING_WITHIN_M = 10.0


class SuddenStops:
    """A speed that falls to nothing is a dead sensor, unless a live position stops with it."""

    def __init__(self) -> None:
        self._changes = SpeedChanges()
        self._stop: SpeedChange | None = None
        self._position = self._settled = (nan, nan)

    def tick(self, scene: Scene) -> SpeedChange | None:
        """Each stop is returned once, when the vehicle has stood for long enough to be sure."""
        signals = scene.signals
        change = self._changes.tick(scene.time_s, signals["speed_mps"])
        if not (self._stop or (change and change.mps2 <= SUDDEN_STOP_MPS2)):
            return None
        position = (signals["latitude_deg"], signals["longitude_deg"])
        if self._stop is None:
            self._stop, self._position = change, position
            return None
        stop = self._stop
        if scene.time_s <= stop.to_s + POSITION_SETTLED_S:
            self._settled = position
        elif signals["speed_mps"] > MOVING_MPS:
            self._stop = None
        elif scene.time_s >= stop.to_s + STANDING_S:
            self._stop = None
            # A receiver that has lost its fix may repeat its last position.
            live = position != self._position
            if live and distance_m(self._settled, position) <= STANDING_WITHIN_M:
                return stop
        return None


class Impact:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        self._stops = SuddenStops()
        self._confirmed_s = nan
        """When the last jolt that was an impact began."""

    def available(self, senses: Senses) -> bool:
        return senses.accelerometer or (senses.speed and senses.position)

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        time_s, jolt = scene.time_s, scene.jolt
        if jolt and jolt.from_s <= time_s <= jolt.from_s + IMPACT_LASTS_S:
            speed_mps = scene.signals["speed_mps"]
            if jolt.from_s != self._confirmed_s and not _is_impact(jolt, speed_mps):
                return None
            self._confirmed_s = jolt.from_s
            reason = _reason(time_s, jolt, jolt.speed_mps, jolt.peak_mps2, jolt.change_mps)
            return AlertRequest(self._warning.text, reason | {"measured_by": "accelerometer"}, True)
        if scene.accel_measured or (stop := self._stops.tick(scene)) is None:
            return None
        reason = _reason(time_s, stop, stop.from_mps, -stop.mps2, stop.from_mps - stop.to_mps)
        return AlertRequest(self._warning.text, reason | {"measured_by": "speed"}, True)


def _is_impact(jolt: Jolt, speed_mps: float) -> bool:
    if not jolt.beyond_tyres or jolt.change_mps < LEAST_CHANGE_MPS:
        return False
    if jolt.several_samples and jolt.change_mps >= SURE_CHANGE_MPS:
        return True
    drives_on = speed_mps > SLOWED_MPS and abs(speed_mps - jolt.speed_mps) < SLOWED_MPS
    return not drives_on


def _reason(
    time_s: float, span: Jolt | SpeedChange, speed_mps: float, peak_mps2: float, change_mps: float
) -> Reason:
    return {
        "peak_mps2": known(peak_mps2, 1),
        "duration_s": known(span.to_s - span.from_s, 2),
        "speed_change_mps": known(change_mps, 1),
        "speed_mps": known(speed_mps, 1),
        "lasted_s": known(time_s - span.from_s, 1),
    }
