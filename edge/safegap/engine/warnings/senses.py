"""What the engine can sense at one moment, which decides the warnings that can work."""

from math import isnan

from msgspec import Struct

from safegap.engine.scene import LanePosition, Prediction, Scene

LEAST_LANE_CONFIDENCE = 0.5
MOST_LANE_NOISE_M = 0.25


class Senses(Struct, frozen=True, gc=False):
    speed: bool
    headway: bool
    accelerometer: bool
    lane_tracker: bool
    """It is alive, whether or not it sees the markings."""
    lane: bool
    """It sees them well enough for a warning."""
    speed_limit: bool
    position: bool
    eyes: bool
    gaze: bool
    sleepiness: bool
    behaviour: bool


def senses_of(scene: Scene, prediction: Prediction) -> Senses:
    signals = scene.signals
    return Senses(
        not isnan(signals["speed_mps"]),
        not isnan(scene.headway_s),
        scene.accel_measured,
        scene.lane_sensed,
        tracked_lane(scene) is not None,
        not isnan(signals["speed_limit_mps"]),
        not isnan(signals["latitude_deg"]),
        not isnan(signals["eyes_closed"]),
        not isnan(signals["looking_away"]),
        not isnan(signals["sleepiness_kss"]),
        prediction.behaviour.probabilities is not None,
    )


def tracked_lane(scene: Scene) -> LanePosition | None:
    lane = scene.lane
    if lane is None or scene.signals["lane_confidence"] < LEAST_LANE_CONFIDENCE:
        return None
    return lane if lane.noise_m <= MOST_LANE_NOISE_M else None
