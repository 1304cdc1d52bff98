"""From each second's opinion of the driving, by a model or by rules, to a lasting verdict."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

from safegap.engine.prediction.quantities import FOLLOWING_S
from safegap.inference.contracts import BEHAVIOURS
from safegap.messages import Behaviour, BehaviourLabel, rounded

EVIDENCE_WEIGHT = 0.05
"""Successive opinions share nearly all their window, so each counts for little."""
DOUBT = 0.1
"""No single opinion can rule a behaviour out."""
AT_FIRST = {"normal": 0.5, "aggressive": 0.25, "drowsy": 0.25}
ONSET_CHANCE = {"normal": 2e-5, "aggressive": 6e-4, "drowsy": 6e-4}
"""The chance that each begins in a second. A drowsy or aggressive driver has calm spells, so
`normal` returns slowly."""
STEADY_DRIFT_M = 0.09
"""Sideways movement in 3 s. Lane centring stays below it, and drowsy drivers almost never do."""
STEADY_SWING_MPS2 = 0.07
"""Aggressive drivers hold their speed this well in under 1% of their time."""
CLOSE_HEADWAY_S = 0.75
"""Adaptive cruise control stays further back than this, even at its shortest setting."""
LONGEST_HOLD_S = 60
"""A verdict is kept this long with no opinion, as through a roundabout or a tunnel."""


class Context(NamedTuple):
    """What an opinion is checked against. NaN where nothing senses it."""

    speed_mps: float
    swing_mps2: float
    drift_m: float
    lowest_headway_s: float
    most_room_s: float

    @property
    def speed_set_by_lead(self) -> bool:
        """We have followed one vehicle throughout, at a distance that cruise control might keep."""
        return self.most_room_s < FOLLOWING_S and not self.lowest_headway_s < CLOSE_HEADWAY_S


class Opinion(NamedTuple):
    probabilities: Sequence[float]
    weight: float = 1.0
    """From 0 to 1."""


CONTEXT = (
    "speed_mps.mean.30",
    "speed_swing.mean.30",
    "lane_long_drift.mean.60",
    "headway_s.min.30",
    "lead_room.max.30",
)


class BehaviourFilter:
    """The forward pass of a hidden Markov model whose state is the driver's behaviour."""

    def __init__(self, labels: Sequence[BehaviourLabel]) -> None:
        """`labels` are those that the opinions give a probability for."""
        self._labels = labels
        self._belief: list[float] = []
        self._held_s = 0
        self._drowsy_without_lanes = False

    def second(self, opinion: Opinion | None, context: Context) -> Behaviour:
        """`opinion` is None for a second that cannot be judged."""
        sees_lanes = not isnan(context.drift_m)
        self._held_s = self._held_s + 1 if opinion is None else 0
        if self._held_s > LONGEST_HOLD_S or (self._drowsy_without_lanes and sees_lanes):
            self._belief = []
        if opinion is not None:
            self._weigh(self._checked(opinion.probabilities, context), opinion.weight)
        verdict = self._verdict() if self._belief else Behaviour()
        # Without lanes, drowsy driving cannot be told from calm driving or cruise control.
        self._drowsy_without_lanes = verdict.label == "drowsy" and not sees_lanes
        return Behaviour() if self._drowsy_without_lanes else verdict

    def _checked(self, opinion: Sequence[float], context: Context) -> list[float]:
        """Cruise control and lane centring, which no model has learnt, count as `normal`."""
        close = context.lowest_headway_s < CLOSE_HEADWAY_S
        even = context.swing_mps2 < STEADY_SWING_MPS2 and not close
        steady = {
            "drowsy": context.drift_m < STEADY_DRIFT_M,
            "aggressive": even or context.speed_set_by_lead,
        }
        chances = dict(zip(self._labels, opinion, strict=True))
        for label in self._labels:
            if steady.get(label) and "normal" in chances:
                chances["normal"] += chances[label]
                chances[label] = 0.0
        return list(chances.values())

    def _weigh(self, opinion: Sequence[float], share: float) -> None:
        belief = self._belief or [AT_FIRST[label] for label in self._labels]
        weights = [
            (before + ONSET_CHANCE[label]) * (now + DOUBT) ** (EVIDENCE_WEIGHT * share)
            for label, before, now in zip(self._labels, belief, opinion, strict=True)
        ]
        total = sum(weights)
        self._belief = [weight / total for weight in weights]

    def _verdict(self) -> Behaviour:
        label = self._labels[self._belief.index(max(self._belief))]
        probabilities: dict[str, float] = dict.fromkeys(BEHAVIOURS, 0.0)
        for each, belief in zip(self._labels, self._belief, strict=True):
            probabilities[each] = rounded(belief, 3)
        return Behaviour(label, probabilities)
