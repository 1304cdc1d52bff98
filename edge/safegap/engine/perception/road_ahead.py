"""The road ahead, from every sensor that watches it."""

from math import inf, isnan, nan

from safegap.engine.perception.fusion import choose
from safegap.engine.perception.latest import SHORTEST_PERIOD_S
from safegap.engine.perception.promises import start_up_s
from safegap.engine.perception.road_sensor import RoadSensor
from safegap.engine.perception.selection import SecondOpinion
from safegap.engine.scene import Lead, OwnMotion
from safegap.messages import SourceLead
from safegap.observations import Observation, Source
from safegap.signals import Signal

CLOSING_MPS = 1.0
SOON_S = 5.0
"""No collision warning looks further ahead than this."""
LONGEST_WAIT_S = 0.35
"""A gap that keeps jumping is never confirmed, but it is no clear road either."""


class RoadAhead:
    def __init__(self, vehicle_width_m: float) -> None:
        self.sensors: list[RoadSensor] = []
        """In order of priority."""
        self._by_source: dict[Source, RoadSensor] = {}
        self._due_s: dict[Source, float] = {}
        self._vehicle_width_m = vehicle_width_m
        self._confirmed_m, self._confirmed_s = nan, -inf

    def take(self, time_s: float, observation: Observation, own: OwnMotion) -> bool:
        """True if we may soon reach a vehicle that this sensor sees."""
        sensor = self._by_source.get(observation.source) or self._add(time_s, observation.source)
        others = None
        if observation.objects and len(self.sensors) > 1:
            others = self._second_opinion(time_s, sensor)
        sensor.take(time_s, observation, own, others)
        lead = sensor.lead(time_s)
        if lead is None or not lead.rel_speed_mps < -CLOSING_MPS:
            return False
        mean_mps = lead.rel_speed_mps
        if lead.accel_mps2 < 0.0:
            mean_mps += lead.accel_mps2 * SOON_S * 0.5
        return lead.gap_m + mean_mps * SOON_S < 0.0

    def _add(self, time_s: float, source: Source) -> RoadSensor:
        self._due_s[source] = time_s + start_up_s(source)
        sensor = self._by_source[source] = RoadSensor(source, self._vehicle_width_m)
        self.sensors.append(sensor)
        self.sensors.sort(key=lambda each: each.source.priority)
        return sensor

    def _second_opinion(self, time_s: float, asking: RoadSensor) -> SecondOpinion:
        leads, from_camera = [], False
        for sensor in self.sensors:
            if sensor is not asking:
                lead = sensor.lead(time_s)
                if lead and lead.confirmed:
                    leads.append(lead)
                if sensor.is_camera and not sensor.troubled:
                    from_camera |= lead is not None or sensor.sees(time_s) == 0
        return SecondOpinion(leads, from_camera)

    def describe(self, time_s: float, signals: dict[Signal, float]) -> tuple[Lead | None, float]:
        """The lead, and the confirmed gap: infinite on a clear road, and NaN if nothing can tell.

        The lead's signals are added to `signals`.
        """
        seen, present = [], nan
        for sensor in self.sensors:
            if lead := sensor.lead(time_s):
                seen.append((sensor, lead))
            elif (sees := sensor.sees(time_s)) == 1.0 or isnan(present):
                present = sees
        if not seen:
            signals["lead_present"] = present
            self._confirmed_m, self._confirmed_s = inf if present == 0.0 else nan, time_s
            return None, self._confirmed_m
        sensor, lead = seen[0] if len(seen) == 1 else choose(seen)
        gap_m, signals["lead_rel_speed_mps"] = sensor.signals(time_s, lead)
        signals["lead_present"], signals["lead_gap_m"] = 1.0, gap_m
        if (
            (lead.confirmed and sensor.settled())
            or isnan(self._confirmed_m)
            or sensor.present.period_s > 2 * SHORTEST_PERIOD_S
        ):
            self._confirmed_m, self._confirmed_s = gap_m, time_s
        elif time_s - self._confirmed_s < LONGEST_WAIT_S:
            gap_m = self._confirmed_m
        return lead, gap_m

    def views(self, time_s: float) -> dict[str, SourceLead]:
        views: dict[str, SourceLead] = {}
        for sensor in self.sensors:
            # A process that starts again may declare itself differently under the same name.
            name = sensor.source.name
            if name not in views or views[name].present is None:
                views[name] = sensor.view(time_s)
        return views

    def blind(self, time_s: float) -> tuple[str, ...]:
        """The sensors that have stopped, or say that they cannot see."""
        working = {
            sensor.source.name
            for sensor in self.sensors
            if time_s <= sensor.present.expires_s
            or sensor.present.awaited(time_s)
            or (sensor.present.time_s == -inf and time_s < self._due_s[sensor.source])
        }
        return tuple(sorted({sensor.source.name for sensor in self.sensors} - working))
