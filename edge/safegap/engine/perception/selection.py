"""Choosing the vehicle ahead from the objects that one sensor reports."""

from math import inf, isnan, radians
from typing import NamedTuple

from safegap.engine.perception.fusion import is_same
from safegap.engine.scene import Lead, OwnMotion
from safegap.observations import RoadObject

USUAL_WIDTH_M = 1.8

# Distances from the centre of our path, for a car of the usual width.
ENTER_M = 1.3
LEAVE_M = 1.8
WATCH_M = 3.5
CENTRED_M = 1.0

OFFSET_SMOOTHING_S = 0.15
YAW_SMOOTHING_S = 0.25
BEND_TRUST = 0.7
"""The present yaw rate overstates the bend of the road ahead, as drivers wander in their lane."""
STUCK_GYRO_MPS2 = 8.0
"""No car corners this hard for long; such a yaw rate is ignored."""
SLOWEST_MPS = 3.0

OBJECT_MOVING_MPS = 2.0
MOVING_SHARE = 0.15
"""Of our own speed, whose error makes the roadside seem to move."""
ONCOMING_MPS = -3.0
CAMERA_SCALE = 1.5
"""A camera that overrates the range overrates the closing speed by as much."""
CONFIRM_MOVING_S = 0.1
CONFIRM_STANDING_S = 1.8
"""A sign, a bridge or a parked car rarely stays dead ahead for this long."""
CONFIRM_SETTLED_S = 2.6
DRIFT_M = 0.2
DRIFT_RAD = 0.003
"""An object off centre must keep its place this well, as the roadside seems to swing about."""
STRAIGHT_DPS = 3.0
COAST_S = 0.5
SILENCE_S = 1.5
WAKING_S = 0.25
JUMP_M = 5.0
"""Radars reuse identities: an object that jumps is another object."""
STEADY_MPS = 3.0


class SecondOpinion(NamedTuple):
    """What the other sensors see."""

    leads: list[Lead]
    from_camera: bool
    """A camera is among them, and can see. What it does not see is no vehicle."""


class Target:
    """One object, followed from sweep to sweep."""

    __slots__ = (
        "ahead_s",
        "is_vehicle",
        "moving",
        "offset_m",
        "seen",
        "seen_s",
        "settled_m",
        "settled_s",
        "steady",
    )

    def __init__(self, time_s: float, seen: RoadObject, offset_m: float) -> None:
        self.seen, self.seen_s = seen, time_s
        self.offset_m = self.settled_m = offset_m
        self.settled_s = time_s
        self.is_vehicle = False
        """It has been recognised as one, or has been seen to move."""
        self.moving = self.steady = False
        self.ahead_s = 0.0
        """How long it has been on our path. Off-centre time counts less for an unknown object."""

    def gap_at(self, time_s: float) -> float:
        seen = self.seen
        if seen.rel_speed_mps != seen.rel_speed_mps:
            return seen.forward_m
        return seen.forward_m + seen.rel_speed_mps * (time_s - self.seen_s)


class LeadSelector:
    def __init__(self, vehicle_width_m: float) -> None:
        self._extra_m = (vehicle_width_m - USUAL_WIDTH_M) / 2
        self._targets: dict[int, Target] = {}
        self._lead: Target | None = None
        self._time_s = self._awake_s = -inf
        self._yaw_dps = 0.0

    def select(
        self,
        time_s: float,
        objects: list[RoadObject],
        own: OwnMotion,
        others: SecondOpinion | None,
    ) -> Target | None:
        """The nearest confirmed vehicle on our path. It may have been missed in this sweep."""
        speed_mps = own.speed_mps if own.speed_mps > 0.0 else 0.0  # It may be unknown.
        if time_s - self._time_s > SILENCE_S:
            self._awake_s = time_s
        bend = self._bend(time_s, speed_mps, own.yaw_rate_dps)
        watch_m = WATCH_M + self._extra_m
        for seen in objects:
            if seen.in_path is None:
                offset_m = seen.left_m - bend * seen.forward_m * seen.forward_m
                if not -watch_m < offset_m < watch_m:
                    continue
            elif seen.in_path:
                offset_m = 0.0
            else:
                continue
            if speed_mps + seen.rel_speed_mps > ONCOMING_MPS or not self._oncoming(seen, own):
                self._follow(time_s, seen, offset_m, speed_mps, others)
        self._lead = self._nearest(time_s, others is not None and others.from_camera)
        return self._lead

    def aside_m(self, target: Target) -> float:
        """How far it is from the path that a car of the usual width would have."""
        aside_m = abs(target.offset_m) - self._extra_m
        return aside_m if aside_m > 0.0 else 0.0

    def _oncoming(self, seen: RoadObject, own: OwnMotion) -> bool:
        if isnan(seen.rel_speed_mps):
            return False
        if seen.is_vehicle:
            return CAMERA_SCALE * own.speed_mps + seen.rel_speed_mps <= ONCOMING_MPS
        # The lead cannot have turned round. One of the speeds is wrong, which the checks will find.
        lead = self._lead
        return not (
            lead is not None
            and lead.seen.identity == seen.identity
            and abs(lead.seen.forward_m - seen.forward_m) < JUMP_M
            and lead.is_vehicle
        )

    @property
    def undecided(self) -> bool:
        """The radar has only just started, so what it sees cannot be confirmed or ruled out."""
        return bool(self._targets) and self._time_s - self._awake_s < WAKING_S

    def _bend(self, time_s: float, speed_mps: float, yaw_rate_dps: float) -> float:
        """Our path lies this times the squared distance to the left."""
        if speed_mps < SLOWEST_MPS:
            speed_mps = SLOWEST_MPS
        if not abs(radians(yaw_rate_dps)) * speed_mps < STUCK_GYRO_MPS2:
            yaw_rate_dps = 0.0
        dt, self._time_s = time_s - self._time_s, time_s
        if not 0.0 <= dt <= 1.0:
            dt = 0.0 if dt < 0.0 else 1.0
        self._yaw_dps += (yaw_rate_dps - self._yaw_dps) * dt / (dt + YAW_SMOOTHING_S)
        return BEND_TRUST * radians(self._yaw_dps) / speed_mps / 2.0

    def _follow(
        self,
        time_s: float,
        seen: RoadObject,
        offset_m: float,
        speed_mps: float,
        others: SecondOpinion | None,
    ) -> None:
        target = self._targets.get(seen.identity)
        if (
            target is None
            or time_s - target.seen_s > COAST_S
            or abs(target.gap_at(time_s) - seen.forward_m) > JUMP_M
        ):
            target = self._targets[seen.identity] = Target(time_s, seen, offset_m)
        dt = time_s - target.seen_s if time_s > target.seen_s else 0.0
        target.steady = (
            dt > 0.0 and not abs(seen.rel_speed_mps - target.seen.rel_speed_mps) > STEADY_MPS
        )
        target.seen, target.seen_s = seen, time_s
        target.offset_m += (offset_m - target.offset_m) * dt / (dt + OFFSET_SMOOTHING_S)
        moving = speed_mps + seen.rel_speed_mps > OBJECT_MOVING_MPS + MOVING_SHARE * speed_mps
        # It must move in two sweeps running, because our own speed can glitch.
        if seen.is_vehicle or (moving and target.moving):
            target.is_vehicle = True
        elif others and not target.is_vehicle and self.aside_m(target) < ENTER_M:
            forward_m, rel_speed_mps = seen.forward_m, seen.rel_speed_mps
            target.is_vehicle = any(
                is_same(forward_m, rel_speed_mps, lead) for lead in others.leads
            )
        target.moving = moving
        weight = self._evidence(target)
        target.ahead_s = target.ahead_s + weight * (dt + 1e-6) if weight > 0.0 else 0.0

    def _evidence(self, target: Target) -> float:
        """How far this sighting says that it is in our way; infinite when that is now sure."""
        lead, aside_m = self._lead, self.aside_m(target)
        if target is lead:
            return 1.0 if aside_m < LEAVE_M else 0.0
        if target.is_vehicle:
            return 1.0 if aside_m < ENTER_M else 0.0
        driven_over = (
            lead is not None
            and lead.moving
            and lead.seen.forward_m > target.seen.forward_m - JUMP_M
        )
        if driven_over or abs(self._yaw_dps) > STRAIGHT_DPS:
            target.settled_s = target.seen_s
            return 0.0
        drift_m = abs(target.offset_m - target.settled_m)
        if drift_m > DRIFT_M + DRIFT_RAD * target.seen.forward_m:
            target.settled_m, target.settled_s = target.offset_m, target.seen_s
        settled = aside_m < ENTER_M and target.seen_s - target.settled_s >= CONFIRM_SETTLED_S
        return inf if settled else 1.0 - (aside_m / CENTRED_M) ** 2.0

    def _nearest(self, time_s: float, only_vehicles: bool) -> Target | None:
        nearest, nearest_m, lost = None, inf, []
        for target in self._targets.values():
            if time_s - target.seen_s > COAST_S:
                lost.append(target)
            elif only_vehicles and not target.is_vehicle:
                continue
            elif target.ahead_s >= (CONFIRM_MOVING_S if target.is_vehicle else CONFIRM_STANDING_S):
                gap_m = target.gap_at(time_s)
                if target.seen_s < time_s:
                    gap_m += JUMP_M  # The same car may be back under a new identity.
                if gap_m < nearest_m:
                    nearest, nearest_m = target, gap_m
        for target in lost:
            del self._targets[target.seen.identity]
        return nearest
