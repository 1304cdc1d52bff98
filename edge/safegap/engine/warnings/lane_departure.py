"""Drifting out of the lane, from the time to line crossing."""

from math import inf, isnan

from msgspec.structs import replace

from safegap.alerts import WarningType
from safegap.engine.scene import LanePosition, Prediction, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.warnings.detector import AlertRequest, Stopwatch
from safegap.engine.warnings.senses import Senses, tracked_lane
from safegap.messages import Reason, known
from safegap.units import KPH

SIGNAL_COVERS_S = 5.0
"""A tap of the indicator is over before the car reaches the line."""
DELIBERATE_MPS = 0.7
INSIDE_M = 0.15
"""After a warning, the tyre must come back this far before there can be another."""
GONE_M = -0.6

# Poor tracking.
MOST_WIDTH_JUMP_M = 0.4
SETTLING_S = 1.0

# With no turn signal input a slow lane change looks like a drift, so we wait and doubt more.
BLIND_PAST_LINE_M = 0.12
BLIND_NARROWEST_M = 3.2
BLIND_AFTER_CHANGE_S = 60.0
"""After a lane change, or the markings being found again."""
BLIND_ASTRIDE_S = 1.5
"""A doubtful drift is shown, without sound, once it outlasts the crossing of a lane change."""


class LaneDeparture:
    def __init__(self, warning: WarningType, settings: WarningSettings) -> None:
        self._warning = warning
        self._min_speed_mps = settings.lane_min_speed_kph * KPH
        self._car_width_m = settings.vehicle_width_m
        self._lookahead_s = settings.thresholds.lane_lookahead_s
        self._signalled_s = {1.0: -inf, -1.0: -inf}
        self._has_signal = False
        self._changed_s = -inf
        self._armed = False
        self._lane_since_s: float | None = None
        self._request: AlertRequest | None = None
        self._astride = Stopwatch()
        self._showing = False

    def available(self, senses: Senses) -> bool:
        return senses.lane and senses.speed

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None:
        turn_signal = scene.signals["turn_signal"]
        if not isnan(turn_signal):
            self._has_signal = True  # for good: many vehicles send it only when it changes
            if turn_signal:
                self._signalled_s[turn_signal] = scene.time_s
        lane = tracked_lane(scene)
        if lane is None:
            self._request = None
            return None
        if lane.since_s != self._lane_since_s:
            self._notice_new_lane(lane)
        side = 1.0 if lane.offset_m > 0.0 else -1.0
        room_m, outward_mps = self._room_m(lane), side * lane.lateral_mps
        # The distance from the line at which we warn.
        edge_m = self._lookahead_s * outward_mps if self._has_signal else -BLIND_PAST_LINE_M
        if abs(lane.offset_m) < INSIDE_M or (room_m > INSIDE_M and room_m > edge_m + INSIDE_M):
            self._armed, self._request = True, None
        elif scene.time_s - self._signalled_s[side] <= SIGNAL_COVERS_S:
            self._armed, self._request = False, None
        elif not scene.signals["speed_mps"] >= self._min_speed_mps:
            self._request = None
        elif self._armed and GONE_M < room_m <= edge_m and self._drifting(scene, lane, outward_mps):
            self._armed, self._request = False, self._warn(scene, lane, outward_mps)
            self._showing = self._request.sound
            self._astride.reset()
        if self._request is None:
            return None
        astride_s = self._astride.held_s(scene.time_s, room_m <= -BLIND_PAST_LINE_M)
        self._showing |= astride_s >= BLIND_ASTRIDE_S
        if not self._showing:
            return None
        reason = self._request.reason | {"distance_to_line_m": known(room_m, 2)}
        return replace(self._request, reason=reason)

    def _room_m(self, lane: LanePosition) -> float:
        """From the nearer tyre to the line; negative past it."""
        return (lane.width_m - self._car_width_m) * 0.5 - abs(lane.offset_m)

    def _notice_new_lane(self, lane: LanePosition) -> None:
        if self._lane_since_s is not None:
            self._armed, self._request = False, None
            self._changed_s = lane.since_s
        self._lane_since_s = lane.since_s

    def _drifting(self, scene: Scene, lane: LanePosition, outward_mps: float) -> bool:
        if abs(scene.signals["lane_width_m"] - lane.width_m) > MOST_WIDTH_JUMP_M:
            return False
        deliberate = outward_mps >= DELIBERATE_MPS and scene.impairment is None
        return outward_mps > 0 and not deliberate and scene.time_s - lane.since_s >= SETTLING_S

    def _warn(self, scene: Scene, lane: LanePosition, outward_mps: float) -> AlertRequest:
        room_m = self._room_m(lane)
        side = "left" if lane.offset_m > 0 else "right"
        reason: Reason = {
            "side": side,
            "time_to_line_s": known(max(room_m, 0.0) / outward_mps, 2),
            "distance_to_line_m": known(room_m, 2),
            "drift_mps": known(outward_mps, 2),
        }
        sure = self._has_signal or (
            lane.width_m >= BLIND_NARROWEST_M
            and scene.time_s - self._changed_s > BLIND_AFTER_CHANGE_S
            and scene.level != "avoidable_accident"  # likely pulling out to overtake
        )
        sound = sure or scene.impairment is not None
        return AlertRequest(self._warning.text.format(side=side), reason, sound)
