"""Following too closely: shown once it lasts, and sounded only when very close for long."""

from math import inf, isfinite

from safegap.alerts import WarningType
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import AlertRequest, Stopwatch
from safegap.engine.warnings.senses import Senses
from safegap.messages import Reason, known
from safegap.signals import TICK_HZ
from safegap.units import KPH

DISARM_SHARE = 0.8
FORECAST_ON, FORECAST_OFF = 0.6, 0.3
SHOW_AFTER_S = 30.0
"""At the headway where `avoidable_accident` begins. The level itself shows shorter spells."""
SOUND_AFTER_S = 18.0
"""At the sounding headway."""
CLOSEST_S = 0.2
LAPSE_S = 1.0
PULLING_AWAY_MPS = 1.0

# The zone paper's coping capacity and task complexity: each makes a headway count as shorter.
IMPAIRED_FACTOR = 1.6
WIPERS_FACTOR = 1.3
IMPAIRED_SHOW_AFTER_S = 0.5
NOT_LOOKING = ("eyes_closed", "distracted")
NOT_LOOKING_PACE = 8.0
"""Time counts this many times over for a driver who cannot see the gap, or a banner."""

# A stay that is predicted to end by itself gets no repeat; the longer it is, the sooner.
SHORT_DWELL_S = 5.0
REPEAT_TIMES_DWELL_S2 = 600.0
REPEAT_WITHOUT_MODEL_S = 30.0


class Exposure:
    """Time spent too close. At half of the reference headway, it counts four times over."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._last_s = -inf

    def add(self, time_s: float, closeness: float, pace: float = 1.0) -> float:
        """`closeness` is the reference headway over the present one. A pause starts it afresh."""
        if time_s - self._last_s > LAPSE_S + 0.5 / TICK_HZ:
            self._seconds = 0.0
        self._last_s = time_s
        self._seconds += pace * closeness * closeness / TICK_HZ
        return self._seconds


class Headway:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        self._sound_below_s = settings.thresholds.headway_sound_s
        self._avoidable_s = settings.avoidable_headway_s
        self._arm_mps = settings.headway_min_speed_kph * KPH
        self._showing = False
        self._inside = Stopwatch()
        self._close, self._very_close, self._very_close_tightened = (Exposure() for _ in range(3))

    def available(self, senses: Senses) -> bool:
        return senses.headway

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        time_s, impaired = scene.time_s, scene.impairment
        wet = scene.signals["wipers"] == 1.0
        held_s = self._inside.held_s(time_s, self._too_close(scene, prediction, wet))
        if held_s < 0.0:
            self._showing = False
            return None
        factor = (IMPAIRED_FACTOR if impaired else 1.0) * (WIPERS_FACTOR if wet else 1.0)
        headway_s = max(scene.headway_s, CLOSEST_S)
        closeness = self._sound_below_s / headway_s
        due = closeness > 1.0 and self._very_close.add(time_s, closeness) >= SOUND_AFTER_S
        pace = NOT_LOOKING_PACE if impaired in NOT_LOOKING else 1.0
        due_sooner = (
            closeness * factor > 1.0
            and self._very_close_tightened.add(time_s, closeness * factor, pace) >= SOUND_AFTER_S
            and factor > 1
        )
        exposure_s = self._close.add(time_s, self._avoidable_s * factor / headway_s)
        correcting = _correcting(scene)
        self._showing = (
            self._showing
            or (impaired is not None and held_s >= IMPAIRED_SHOW_AFTER_S)
            or (not correcting and (due or due_sooner or exposure_s >= SHOW_AFTER_S))
        )
        if not self._showing:
            return None
        reason: Reason = {
            "headway_s": known(scene.headway_s, 2) if isfinite(scene.headway_s) else None,
            "level": scene.level,
            "dwell_s": prediction.dwell_s,
            "tightened_by": impaired or ("wipers" if wet else None),
            "lasted_s": known(held_s, 1),
        }
        if scene.level != "avoidable_accident" and not (due or due_sooner):
            reason["forecast"] = _forecast(prediction)
            return AlertRequest(self._warning.other_texts["early"], reason)
        return AlertRequest(
            self._warning.text,
            reason,
            (due or due_sooner) and not correcting,
            _repeat_s(prediction.dwell_s) / factor,
            # An early sound rests on its own, so that it never delays the usual one.
            cause="tightened" if due_sooner and not due else "",
        )

    def _too_close(self, scene: Scene, prediction: Prediction, wet: bool) -> bool:
        showing = self._showing
        if not scene.signals["speed_mps"] >= self._arm_mps * (DISARM_SHARE if showing else 1.0):
            return False
        if scene.headway_s < self._sound_below_s:
            return True  # The level's boundaries can be set closer than this.
        if scene.level != "dangerous":
            return scene.level == "avoidable_accident"
        if scene.impairment or (wet and scene.headway_s < self._avoidable_s * WIPERS_FACTOR):
            return True
        return (_forecast(prediction) or 0.0) >= (FORECAST_OFF if showing else FORECAST_ON)


def _forecast(prediction: Prediction) -> float | None:
    return prediction.forecast["avoidable_accident"] if prediction.forecast else None


def _correcting(scene: Scene) -> bool:
    opening = scene.lead is None or scene.lead.rel_speed_mps > PULLING_AWAY_MPS
    return opening or scene.signals["brake"] == 1


def _repeat_s(dwell_s: float | None) -> float:
    if dwell_s is None:
        return REPEAT_WITHOUT_MODEL_S
    return inf if dwell_s < SHORT_DWELL_S else REPEAT_TIMES_DWELL_S2 / dwell_s
