"""Forward collision: warns when avoiding the lead calls for hard braking."""

from math import inf
from typing import NamedTuple

from safegap.alerts import WarningType
from safegap.engine.kinematics import needed_braking, time_to_collision
from safegap.engine.scene import Lead, Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import AlertRequest
from safegap.engine.warnings.senses import Senses
from safegap.messages import Reason, known

HOLD_S = 1.5
"""The alert outlasts the threat by this long, so that one conflict gives one alert."""
SLOWEST_MPS = 3.0
SLOWEST_CLOSING_MPS = 1.5
HORIZON_S_PER_MPS2 = 0.5
"""A more sensitive threshold than the default one also looks further ahead."""
HARDEST_LEAD_MPS2 = 3.5
"""Harder braking is mostly a short jab, and taking it to last would cry wolf."""
SLACK_M = 1.5
"""Added to the gap, or the slightest closing in a queue would call for hard braking."""
HARDEST_MPS2 = 10.0

NEAREST_S = 1.5
"""A contact that is sooner than this adds no more urgency."""
FULL_OVERLAP_M = 0.5
OVERLAP_PER_M = 0.6
HARDEST_ASIDE_MPS2 = 6.0
"""So that a vehicle well to one side never calls for a warning, however near."""

# A driver who shows no sign of acting needs time to start.
REACTION_S = 0.7
REACTION_FADE_M = 1.5
"""The less the overlap, the less of that time is allowed, as a touch of steering is enough."""
SLOWING_MPS2 = -1.0
SWERVING_DPS = 3.0

# Where the gap alone is measured, or the closing speed is as noisy as a camera's.
SETTLING_S = 1.0
CHANCE_SIGMAS = 2.0
BRAKING_SEEN_M = 40.0
BRAKING_SEEN_S = 3.0
"""Further off or sooner, what looks like braking is mostly noise."""
SURE_MPS = 0.5
LAG_S_PER_MPS = 0.7
"""A filter on a noisier gap lags more, so it looks further ahead."""
LONGEST_LAG_S = 0.35
DOUBT_SETTLING_S = 3.0
DOUBT_MPS = 3.0
DOUBT_MPS_PER_M = 0.12


class Tuning(NamedTuple):
    """The urgency of a threat is the braking that it needs, adjusted by these."""

    horizon_s: float = 3.2
    """A contact that is further off is no threat."""
    nearness_mps: float = 1.2
    """This, over the time to contact, is added."""
    own_braking_share: float = 0.2
    """This share of the braking that the driver already does is taken off."""


class Allowance(NamedTuple):
    """How much earlier a driver who will be slow to react is warned."""

    threshold_share: float
    further_s: float


ATTENTIVE = Allowance(1.0, 0.0)
SLOW = Allowance(0.9, 0.3)
NOT_LOOKING = Allowance(0.75, 0.7)
ALLOWANCES = {None: ATTENTIVE, "distracted": NOT_LOOKING, "eyes_closed": NOT_LOOKING}
"""By `Scene.impairment`. Any other cause is SLOW."""


class Threat(NamedTuple):
    urgency_mps2: float
    needed_mps2: float
    time_to_collision_s: float


class Collision:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        self._threshold_mps2 = settings.thresholds.collision_braking_mps2
        lowered_mps2 = WarningSettings().thresholds.collision_braking_mps2 - self._threshold_mps2
        self._tuning = Tuning(Tuning().horizon_s + HORIZON_S_PER_MPS2 * lowered_mps2)
        self._until_s = -inf
        self._fading: AlertRequest | None = None

    def available(self, senses: Senses) -> bool:
        return senses.headway

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        lead, threat = scene.lead, assess(scene, self._tuning)
        if lead is None or threat is None or threat.urgency_mps2 < self._threshold_mps2:
            return self._fading if scene.time_s <= self._until_s else None
        reason: Reason = {
            "time_to_collision_s": known(threat.time_to_collision_s, 2),
            "needed_braking_mps2": known(threat.needed_mps2, 1),
            "gap_m": known(lead.gap_m, 1),
            "closing_speed_mps": known(-lead.rel_speed_mps, 1),
            "lead_accel_mps2": known(lead.accel_mps2, 1),
        }
        if scene.impairment:
            reason["tightened_by"] = scene.impairment
        self._until_s = scene.time_s + HOLD_S
        self._fading = AlertRequest(self._warning.text, reason, sound=True)
        return AlertRequest(self._warning.text, reason, sound=True, repeat_s=0.0)


def assess(scene: Scene, tuning: Tuning) -> Threat | None:
    """None unless contact is near. Our own braking can only lower the result."""
    lead, speed_mps = scene.lead, scene.signals["speed_mps"]
    if lead is None or not lead.confirmed:
        return None
    if not (lead.rel_speed_mps < -SLOWEST_CLOSING_MPS and speed_mps > SLOWEST_MPS):
        return None
    gap_m, closing_mps, braking_mps2 = _motion(lead)
    lead_mps = max(speed_mps - closing_mps, 0.0)
    contact_s = time_to_collision(gap_m, closing_mps, lead_mps, braking_mps2)
    allowance = ALLOWANCES.get(scene.impairment, SLOW)
    if closing_mps < SLOWEST_CLOSING_MPS or contact_s > tuning.horizon_s + allowance.further_s:
        return None
    gap_m += SLACK_M
    needed_mps2 = needed_braking(gap_m, closing_mps, lead_mps, braking_mps2)
    aside_m = max(lead.offset_m - FULL_OVERLAP_M, 0.0)
    if not _acting(scene):
        later_mps2 = needed_braking(gap_m - closing_mps * REACTION_S, closing_mps, lead_mps, 0.0)
        needed_mps2 += max(later_mps2 - needed_mps2, 0.0) * (1 - aside_m / REACTION_FADE_M)
    urgency_mps2 = min(needed_mps2, HARDEST_ASIDE_MPS2) * (1 - OVERLAP_PER_M * aside_m)
    urgency_mps2 += tuning.own_braking_share * min(scene.own_accel_mps2, 0.0)
    if lead.speed_measured:
        urgency_mps2 += tuning.nearness_mps / max(contact_s, NEAREST_S)
    urgency_mps2 /= allowance.threshold_share
    return Threat(urgency_mps2, min(needed_mps2, HARDEST_MPS2), contact_s)


def _motion(lead: Lead) -> tuple[float, float, float]:
    """Gap, closing speed and the lead's braking, as far as the sensor can be believed."""
    braking_mps2 = min(max(-lead.accel_mps2, 0.0), HARDEST_LEAD_MPS2)
    if lead.speed_measured:
        is_noise = lead.speed_error_mps > SURE_MPS and lead.gap_m > BRAKING_SEEN_M
        return lead.gap_m, -lead.rel_speed_mps, 0.0 if is_noise else braking_mps2
    doubt = lead.doubt
    settling = lead.age_s < SETTLING_S + doubt * DOUBT_SETTLING_S
    chance = -lead.rel_speed_mps < SLOWEST_CLOSING_MPS + CHANCE_SIGMAS * lead.speed_error_mps
    if settling or chance:
        return lead.gap_m, 0.0, 0.0
    braking_seen = lead.gap_m < BRAKING_SEEN_M and lead.age_s > BRAKING_SEEN_S
    braking_mps2 *= 1 - doubt if braking_seen else 0.0
    closing_mps = -lead.rel_speed_mps - doubt * (DOUBT_MPS + DOUBT_MPS_PER_M * lead.gap_m)
    unsure_mps = max(lead.speed_error_mps - SURE_MPS, 0.0)
    lag_s = (1 - doubt) * min(LAG_S_PER_MPS * unsure_mps, LONGEST_LAG_S)
    return lead.gap_m - closing_mps * lag_s, closing_mps + braking_mps2 * lag_s, braking_mps2


def _acting(scene: Scene) -> bool:
    signals = scene.signals
    return (
        signals["brake"] == 1
        or scene.own_accel_mps2 < SLOWING_MPS2
        or abs(signals["turn_signal"]) == 1
        or abs(signals["yaw_rate_dps"]) > SWERVING_DPS
    )
