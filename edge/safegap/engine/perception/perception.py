"""From observations to a scene: the chosen values, the vehicle ahead and the measured level."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from math import copysign, isnan, nan

from msgspec.structs import replace

from safegap.engine.perception.acceleration import Acceleration
from safegap.engine.perception.driver import WATCHED_SIGNALS, DriverWatch
from safegap.engine.perception.freezing import DRIVING_MPS, FROZEN, FreezeWatch
from safegap.engine.perception.jolts import ALONG, AXES, Axis, Jolts
from safegap.engine.perception.lane_source import LaneSource, chosen_lane
from safegap.engine.perception.latest import Latest, Sample
from safegap.engine.perception.promises import INPUTS, Promises
from safegap.engine.perception.road_ahead import RoadAhead
from safegap.engine.perception.road_sensor import LEAD_SIGNALS
from safegap.engine.perception.speed import SpeedChecks, SpeedWatch
from safegap.engine.perception.zones import Zones, headway
from safegap.engine.scene import OwnMotion, Scene
from safegap.engine.settings import WarningSettings
from safegap.engine.trip import Trip
from safegap.messages import SetAside
from safegap.observations import Observation, Source, TripNames
from safegap.signals import Signal
from safegap.units import KPH

FREEZING = {"lane_offset_m": (4.0, 0.02), "yaw_rate_dps": (3.0, 0.4)}
"""The settings of a `FreezeWatch` for each. Speed and the road ahead have their own."""
STRAIGHT_DPS = 1.0
"""A yaw rate below this may rightly hold, and would do no harm if it were stuck."""
HARDEST_FELT_MPS2 = 30.0
"""A crash goes far beyond this, and would swamp the models' windows."""

_TRACKED = frozenset({*INPUTS["lane"], "speed_mps"})
"""Like those of the road ahead, these signals are taken after the others of their observation."""

Offer = Callable[[float, float, float], object]
"""Takes the time, the value and the delay of one signal."""


@dataclass(slots=True)
class SourceState:
    """What is kept for one source."""

    heard: bool = False
    offers: dict[Signal, Offer] = field(default_factory=dict)
    speed: SpeedWatch | None = None
    lane: LaneSource | None = None


class Perception:
    def __init__(self, settings: WarningSettings, names: TripNames) -> None:
        self.trip = Trip(names)
        self._zones = Zones(settings.boundaries)
        self._fixed_limit_mps = (settings.speed_limit_kph or nan) * KPH
        self._settings = settings
        self._latest = Latest()
        self._candidates = candidates = self._latest.candidates
        self._speeds, self._yaw_rates = candidates["speed_mps"], candidates["yaw_rate_dps"]
        self._lane_offsets = candidates["lane_offset_m"]
        self._acceleration = Acceleration(self._speeds, candidates[ALONG])
        self._jolts = Jolts()
        self._speed_checks = SpeedChecks(self._latest)
        self._road = RoadAhead(settings.vehicle_width_m)
        self._driver = DriverWatch()
        self._driver_signals = [candidates[signal] for signal in WATCHED_SIGNALS]
        self._promises = Promises(self._samples_of)
        self._sources: dict[Source, SourceState] = {}
        self._lane_sources: list[LaneSource] = []
        self._freeze_watches: list[tuple[Sample, FreezeWatch]] = []
        self._checked: list[Sample] = []
        """The samples that a check can set aside."""

    def take(self, time_s: float, observations: list[Observation]) -> bool:
        """True if we may soon reach the lead or a line, which cannot wait for a tick."""
        urgent = False
        ahead: list[Observation] = []
        for observation in observations:
            source, values, delay_s = observation.source, observation.values, observation.delay_s
            state = self._sources.get(source) or self._add_source(time_s, source)
            offers, is_ahead = state.offers, observation.objects is not None
            for signal, value in values.items():
                if signal in offers:
                    offers[signal](time_s, value, delay_s)
                elif signal in LEAD_SIGNALS:
                    is_ahead = True
                elif signal not in _TRACKED:
                    offers[signal] = self._add_offer(source, signal)
                    offers[signal](time_s, value, delay_s)
            if not state.heard and (values or is_ahead):
                state.heard = True
                self._promises.heard(source)
            # The speed comes after the accelerometer, which says whether it can have jumped.
            if "speed_mps" in values:
                speed = state.speed or self._add_speed(source, state)
                speed.take(time_s, values["speed_mps"], delay_s, self._acceleration)
            if "lane_offset_m" in values or "lane_confidence" in values:
                lane = state.lane or self._add_lane(source, state)
                urgent = lane.take(time_s, observation) or urgent
            if is_ahead:
                ahead.append(observation)
            if observation.utc_s is not None or observation.names is not None:
                self.trip = self.trip.after(time_s, observation)
        # The road ahead comes last, so that it is judged with this moment's speed.
        return (self._take_ahead(time_s, ahead) or urgent) if ahead else urgent

    def _take_ahead(self, time_s: float, observations: list[Observation]) -> bool:
        own = OwnMotion(
            self._speeds.at(time_s), self._acceleration.own_mps2(time_s), self._yaw_rates.at(time_s)
        )
        urgent = False
        for observation in _merged(observations) if len(observations) > 1 else observations:
            urgent = self._road.take(time_s, observation, own) or urgent
        return urgent

    def _add_source(self, time_s: float, source: Source) -> SourceState:
        self._promises.declare(time_s, source)
        state = self._sources[source] = SourceState()
        return state

    def _add_offer(self, source: Source, signal: Signal) -> Offer:
        sample = self._add_sample(source, signal)
        if signal in AXES:
            return Axis(sample, self._jolts, self._acceleration).offer
        return sample.offer

    def _add_speed(self, source: Source, state: SourceState) -> SpeedWatch:
        state.speed = self._speed_checks.watch(source)
        self._checked.append(state.speed.sample)
        return state.speed

    def _add_lane(self, source: Source, state: SourceState) -> LaneSource:
        state.lane = LaneSource(
            self._add_sample(source, "lane_confidence"),
            self._add_sample(source, "lane_offset_m"),
            self._candidates["lane_width_m"],
            self._settings,
        )
        self._lane_sources.append(state.lane)
        return state.lane

    def _add_sample(self, source: Source, signal: Signal) -> Sample:
        sample = self._latest.sample(source, signal)
        if signal in FREEZING:
            self._freeze_watches.append((sample, FreezeWatch(*FREEZING[signal])))
        if signal in FREEZING or signal == ALONG:
            self._checked.append(sample)
        return sample

    def _samples_of(self, name: str) -> Iterable[Sample]:
        if name == "lead":
            return [sensor.present for sensor in self._road.sensors]
        if name == "lane":
            return [each.heard for each in self._lane_sources]
        return self._candidates[INPUTS[name][0]]

    def tick(self, time_s: float) -> Scene:
        self._speed_checks.tick(time_s, self._acceleration.felt_mps2)
        self._acceleration.tick(time_s)
        if self._freeze_watches:
            self._watch_freezing(self._speeds.at(time_s) > DRIVING_MPS)
        scene = self.scene(time_s, True)
        self._jolts.speed_mps = scene.signals["speed_mps"]
        if any(self._driver_signals):
            scene.driver = self._driver.tick(scene)
        self._add_faults(scene)
        return scene

    def _watch_freezing(self, driving: bool) -> None:
        for sample, watch in self._freeze_watches:
            if sample.time_s != watch.time_s:
                frozen = watch.add(sample.time_s, sample.value, driving)
                sample.aside = FROZEN if frozen and not _is_harmless(sample) else ""

    def _add_faults(self, scene: Scene) -> None:
        time_s, signals, road = scene.time_s, scene.signals, self._road
        speed_mps, face = signals["speed_mps"], signals["face_present"]
        alive = (speed_mps == speed_mps, scene.lead_sensed, scene.lane_sensed, face == face)
        if silent := self._promises.missing(time_s, alive):
            scene.silent = silent
        if unheard := self._promises.unheard(time_s):
            scene.silent_sources = unheard
        set_aside = []
        for sample in self._checked:
            if sample.aside and time_s <= sample.expires_s:
                set_aside.append(SetAside(sample.source.name, sample.signal, sample.aside))
        for sensor in road.sensors:
            if sensor.troubled and time_s <= sensor.present.expires_s:
                set_aside += sensor.set_aside()
        if set_aside:
            scene.set_aside = set_aside
        if len(road.sensors) > 1:
            scene.leads = road.views(time_s)
            scene.silent_sources += road.blind(time_s)

    def scene(self, time_s: float, is_tick: bool) -> Scene:
        signals = self._latest.at(time_s)
        mps2 = signals["accel_long_mps2"]
        accel_measured = mps2 == mps2
        if not accel_measured:
            signals["accel_long_mps2"] = self._acceleration.derived_mps2
        elif abs(mps2) > HARDEST_FELT_MPS2:
            signals["accel_long_mps2"] = copysign(HARDEST_FELT_MPS2, mps2)
        if abs(signals["accel_lat_mps2"]) > HARDEST_FELT_MPS2:
            signals["accel_lat_mps2"] = copysign(HARDEST_FELT_MPS2, signals["accel_lat_mps2"])
        if isnan(signals["speed_limit_mps"]):
            signals["speed_limit_mps"] = self._fixed_limit_mps
        lead, gap_m = self._road.describe(time_s, signals)
        lane, lane_sensed = None, False
        if self._lane_sources:
            lane, lane_sensed = chosen_lane(time_s, self._lane_sources, self._lane_offsets)
        headway_s, zones = headway(signals["speed_mps"], gap_m), self._zones
        if is_tick:
            zones.tick(time_s, headway_s)
        return Scene(
            time_s,
            signals,
            accel_measured,
            gap_m == gap_m,
            lead,
            headway_s,
            zones.level,
            zones.since_s,
            lane,
            lane_sensed,
            self._acceleration.own_mps2(time_s),
            zones.window_level,
            self._jolts.latest,
            self.trip,
            is_tick,
        )


def _is_harmless(frozen: Sample) -> bool:
    return frozen.signal == "yaw_rate_dps" and abs(frozen.value) < STRAIGHT_DPS


def _merged(observations: list[Observation]) -> Iterable[Observation]:
    """One a source, as a gap and its relative speed may arrive in separate frames of a moment."""
    merged: dict[Source, Observation] = {}
    for each in observations:
        if earlier := merged.get(each.source):
            objects = earlier.objects if each.objects is None else each.objects
            each = replace(each, values=earlier.values | each.values, objects=objects)
        merged[each.source] = each
    return merged.values()
