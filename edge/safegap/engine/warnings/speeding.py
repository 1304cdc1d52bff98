"""Over the speed limit: with a tolerance and a rest, or with the timing of EU 2021/1958."""

from math import inf, nan
from typing import NamedTuple

from safegap.alerts import WarningType
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import SpeedingPreset, WarningSettings
from safegap.engine.warnings.detector import AlertRequest, Stopwatch
from safegap.engine.warnings.senses import Senses
from safegap.messages import Reason, known
from safegap.units import KPH

ROUNDING = 1e-3
"""So that 65 km/h is 130% of 50 in a file that gives both in rounded m/s."""
SLOWING_MPS2 = -1.0


class Preset(NamedTuple):
    tolerance_share: float
    least_tolerance_kph: float
    end_share: float
    """A spell that is shown goes on until the excess has fallen to this share of the tolerance."""
    show_after_s: float
    sound_after_s: dict[float, float]
    """By speed over limit."""
    far_over: float
    """From this speed over limit, a spell sounds even while the warning rests."""
    lapse_s: float
    """A dip as short as this below one of those speeds does not start its count again."""


PRESETS: dict[SpeedingPreset, Preset] = {
    "tolerant": Preset(0.1, 3.0, 0.5, 4.0, {1.0: 20.0, 1.2: 8.0, 1.3: 6.0}, 1.2, 2.0),
    "regulation": Preset(0.0, 1.0, 0.0, 0.5, {1.0: 6.0, 1.1: 5.0, 1.2: 4.0, 1.3: 3.0}, 1.0, 0.0),
}


class Speeding:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        self._preset = preset = PRESETS[settings.speeding]
        if (given_kph := settings.speed_tolerance_kph) is not None:
            self._preset = preset._replace(tolerance_share=0.0, least_tolerance_kph=given_kph)
        self._limit_mps = nan
        self._over = {ratio: Stopwatch(preset.lapse_s) for ratio in preset.sound_after_s}
        self._speeding = False
        self._lasted_s = 0.0
        self._was_far_over = False

    def available(self, senses: Senses) -> bool:
        return senses.speed and senses.speed_limit

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        signals, preset = scene.signals, self._preset
        speed_mps, limit_mps = signals["speed_mps"], signals["speed_limit_mps"]
        was_speeding = self._speeding
        self._speeding = speed_mps > limit_mps and self._beyond_tolerance(speed_mps, limit_mps)
        if not self._speeding:
            return None
        if not was_speeding or abs(limit_mps - self._limit_mps) > KPH:
            self._limit_mps, self._was_far_over = limit_mps, False
            for stopwatch in self._over.values():
                stopwatch.reset()
        held_s = {
            ratio: stopwatch.held_s(scene.time_s, speed_mps / limit_mps >= ratio - ROUNDING)
            for ratio, stopwatch in self._over.items()
        }
        self._lasted_s = held_s[1.0]
        if self._lasted_s < preset.show_after_s:
            return None
        due = [ratio for ratio, after_s in preset.sound_after_s.items() if held_s[ratio] >= after_s]
        far_over = max(due, default=-inf) >= preset.far_over
        self._was_far_over |= far_over
        # Easing off from far over the limit earns no further sound.
        sound = far_over if self._was_far_over else bool(due)
        slowing = signals["brake"] == 1 or scene.own_accel_mps2 < SLOWING_MPS2
        reason: Reason = {
            "speed_mps": known(speed_mps, 2),
            "speed_limit_mps": known(limit_mps, 2),
            "lasted_s": known(self._lasted_s, 1),
        }
        return AlertRequest(
            self._warning.text.format(limit_kph=self._limit_mps / KPH),
            reason,
            sound and not slowing,
            cause="far_over" if far_over else "",
            rests=not far_over,
        )

    def _beyond_tolerance(self, speed_mps: float, limit_mps: float) -> bool:
        preset = self._preset
        tolerance_mps = max(preset.tolerance_share * limit_mps, preset.least_tolerance_kph * KPH)
        shown = self._speeding and self._lasted_s >= preset.show_after_s
        return speed_mps > limit_mps + tolerance_mps * (preset.end_share if shown else 1)
