"""One source's view of the road ahead, from its objects or from its lead signals."""

from collections.abc import Iterator
from math import isnan, nan

from msgspec.structs import replace

from safegap.engine.perception.closing import GAP_FROZEN
from safegap.engine.perception.freezing import DRIVING_MPS, FROZEN, FreezeWatch
from safegap.engine.perception.latest import Sample
from safegap.engine.perception.lead import LeadTracker
from safegap.engine.perception.selection import LeadSelector, SecondOpinion, Target
from safegap.engine.scene import Lead, OwnMotion
from safegap.messages import SetAside, SourceLead, known
from safegap.observations import Observation, Priority, RoadObject, Source
from safegap.signals import Signal

LEAD_SIGNALS = frozenset({"lead_present", "lead_gap_m", "lead_rel_speed_mps"})

LATE_S = 0.5
"""Measurements that are usually this late are still used, but cost the driver too much time."""
DELAY_MEMORY = 5
PASSING_MPS = 3.0
"""No object keeps its range for long at this relative speed."""


class RoadSensor:
    """The three lead signals are kept together, because they must describe the same vehicle."""

    def __init__(self, source: Source, vehicle_width_m: float) -> None:
        self.source = source
        self.present = Sample("lead_present", source)
        self.gap = Sample("lead_gap_m", source)
        self.rel_speed = Sample("lead_rel_speed_mps", source)
        self.frozen = ""
        """Why nothing that it says is believed."""
        self.troubled = False
        """`set_aside` has something to say."""
        self.is_camera = Priority.PROCESS <= source.priority < Priority.GPS
        """It recognises vehicles. Another process is taken to, until it lists something else."""
        self._recognises = False
        self._selector = LeadSelector(vehicle_width_m)
        self._tracker = LeadTracker(dict(source.resolution))
        self._freeze = FreezeWatch(shortest_s=2.3, fine=0.12)
        self._target: Target | None = None
        self._flag = Sample("lead_present", source)
        """What the source itself last said, if it is one that also says when there is a lead."""
        self._flags_leads = False
        self._delay_s = self._usual_delay_s = 0.0
        self._late = False

    def take(
        self, time_s: float, observation: Observation, own: OwnMotion, others: SecondOpinion | None
    ) -> None:
        self._delay_s = delay_s = observation.delay_s
        if delay_s or self._usual_delay_s:
            self._usual_delay_s += (min(delay_s, 3 * LATE_S) - self._usual_delay_s) / DELAY_MEMORY
            self._late = self._usual_delay_s > (0.7 * LATE_S if self._late else LATE_S)
        objects, values = observation.objects, observation.values
        if objects is None or (not objects and isnan(values.get("lead_present", 0.0))):
            self._take_signals(time_s, values, own)
        else:
            self._take_objects(time_s, objects, own, others)
        self.troubled = self._late or self.frozen != "" or self._tracker.check.problem != ""

    def sees(self, time_s: float) -> float:
        """1 for a lead, 0 for a clear road, and NaN when it cannot tell."""
        present = self.present
        return present.value if time_s <= present.expires_s and not self.frozen else nan

    def lead(self, time_s: float) -> Lead | None:
        """The vehicle ahead, moved on by the time that its measurement took to arrive."""
        lead, delay_s = self._tracker.lead, self._delay_s
        if lead is None or time_s > self.gap.expires_s or self.sees(time_s) != 1.0:
            return None
        if not delay_s or isnan(lead.rel_speed_mps):
            return lead
        return replace(lead, gap_m=max(lead.gap_m + lead.rel_speed_mps * delay_s, 0.0))

    def signals(self, time_s: float, lead: Lead) -> tuple[float, float]:
        """Gap and relative speed as the sensor gave them, or as tracked where that is better."""
        measured_mps = self.rel_speed.at(time_s)
        tracked = measured_mps != measured_mps or self._tracker.check.problem
        return (
            lead.gap_m if self._delay_s else self.gap.value,
            lead.rel_speed_mps if tracked else measured_mps,
        )

    def settled(self) -> bool:
        """False while its last gap is one that the tracker has not accepted."""
        return not self._tracker.glitched

    def view(self, time_s: float) -> SourceLead:
        present, lead = self.sees(time_s), self.lead(time_s)
        gap_m, rel_speed_mps = self.signals(time_s, lead) if lead else (nan, nan)
        return SourceLead(
            None if isnan(present) else present == 1, known(gap_m), known(rel_speed_mps)
        )

    def set_aside(self) -> Iterator[SetAside]:
        name = self.source.name
        if self.frozen:
            yield SetAside(name, "lead_gap_m", self.frozen)
        elif problem := self._tracker.check.problem:
            yield SetAside(name, "lead_rel_speed_mps", problem)
        if self._late:
            yield SetAside(name, "lead_gap_m", "it arrives late, so the present gap is a guess")

    def _take_objects(
        self, time_s: float, objects: list[RoadObject], own: OwnMotion, others: SecondOpinion | None
    ) -> None:
        captured_s = time_s - self._delay_s
        summed = 0.0
        for seen in objects:
            summed += seen.forward_m
        if objects and not self._recognises:
            self.is_camera = self._recognises = objects[0].is_vehicle
        target = self._selector.select(captured_s, objects, own, others)
        if target is None:
            self._tracker.check.interrupt()
            if not self._selector.undecided:
                self.present.offer(time_s, 0.0, self._delay_s)
            self._forget_lead()
        else:
            if target is not self._target:
                self._tracker.interrupt()
            self.rel_speed.offer(time_s, target.seen.rel_speed_mps, self._delay_s)
            if (gap_m := target.gap_at(captured_s)) < 0.0:
                gap_m = 0.0
            if self._take_gap(time_s, gap_m) and target.seen_s >= captured_s:
                aside_m = self._selector.aside_m(target)
                self._tracker.measure(captured_s, target.seen, aside_m, own, target.steady)
        self._target = target
        if objects:
            passing = abs(objects[-1].rel_speed_mps) > PASSING_MPS
            mean_m = known(summed / len(objects), 6)  # Their order must not change the last bit.
            self._watch(time_s, nan if mean_m is None else mean_m, own, passing)
        else:
            self.frozen = ""

    def _take_signals(self, time_s: float, values: dict[Signal, float], own: OwnMotion) -> None:
        delay_s = self._delay_s
        if "lead_rel_speed_mps" in values:
            self.rel_speed.offer(time_s, values["lead_rel_speed_mps"], delay_s)
        gap_m, said = values.get("lead_gap_m", nan), values.get("lead_present")
        # A gap implies a lead, unless the source says that there is none: loggers hold the last.
        if said is None:
            is_held = self._flags_leads and self._flag.at(time_s) == 0
        else:
            self._flag.offer(time_s, said, delay_s)
            self._flags_leads |= said == 1.0
            is_held = said == 0.0
        if not is_held and self._take_gap(time_s, gap_m):
            rel_speed_mps = self.rel_speed.at(time_s)
            seen = RoadObject(0, gap_m, 0.0, rel_speed_mps)
            self._tracker.measure(time_s - delay_s, seen, 0.0, own, False)
            self._watch(time_s, gap_m if isnan(rel_speed_mps) else gap_m + rel_speed_mps, own)
            return
        if said is not None:
            self.present.offer(time_s, said, delay_s)
        if self.present.at(time_s) != 1.0 or ("lead_gap_m" in values and isnan(gap_m)):
            self._forget_lead()
            self.frozen = ""

    def _take_gap(self, time_s: float, gap_m: float) -> bool:
        was_lost = time_s > self.gap.expires_s
        if gap_m != gap_m or not self.gap.offer(time_s, gap_m, self._delay_s):
            return False
        if was_lost:
            self._tracker.interrupt()
        self.present.offer(time_s, 1.0, self._delay_s)
        return True

    def _forget_lead(self) -> None:
        self.gap.forget()
        self.rel_speed.forget()

    def _watch(
        self, time_s: float, value: float, own: OwnMotion, must_change: bool = False
    ) -> None:
        """`value` changes whenever anything that the sensor sees does."""
        if self._freeze.add(time_s, value, own.speed_mps > DRIVING_MPS, must_change):
            self.frozen = FROZEN
        else:
            self.frozen = GAP_FROZEN if self._tracker.check.gap_frozen else ""
