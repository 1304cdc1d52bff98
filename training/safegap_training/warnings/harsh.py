"""The part of `safegap evaluate` that scores harsh events and impacts on the 100-Car study."""

from collections.abc import Callable, Iterable, Sequence
from math import inf
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from safegap.engine.engine import Engine
from safegap.engine.perception.jolts import AXES, JOLT_MPS2
from safegap.engine.settings import HARSH_THRESHOLDS
from safegap.inference.models import ModelSet
from safegap.messages import Alert
from safegap.observations import Observation, Step
from safegap.support.parallel import Workers
from safegap.units import GRAVITY_MPS2
from safegap_training.datasets.hundred_car import ListedEvent, listings
from safegap_training.report import HtmlPage
from safegap_training.warnings.events import BenchmarkEvent, describe
from safegap_training.warnings.ratios import Ratio, ratio

HARD_STOP_MPS2 = 0.55 * GRAVITY_MPS2
NEAR_S = 1.0
"""A stop is found if a braking event comes this near to its hardest sample."""
SAME_EVENT_S = 2.0

SHIPPED = "safegap"
FROM_SPEED = "safegap, without the accelerometer"
PLAIN = "Any sample over the same thresholds"
FOUND = "Stops of 0.55 g or more found"
QUIET = "Harsh events an hour in the quiet time"
CRASHES = "Crashes that raise an impact"
NEAR_CRASHES = "Near-crashes that raise an impact"


class HarshSpan(NamedTuple):
    what: str
    from_s: float
    to_s: float


class Detections(NamedTuple):
    harsh: list[HarshSpan]
    impact: bool


class EventDetections(NamedTuple):
    event: BenchmarkEvent
    crash: bool
    hard_stop_s: float | None
    """The time of the file's hardest braking, if that reaches 0.55 g."""
    methods: dict[str, Detections]


def outcome(
    listing: ListedEvent, methods: Sequence[str] = (SHIPPED, FROM_SPEED, PLAIN)
) -> EventDetections:
    # The radar plays no part, and would take most of the time.
    steps = [
        (time_s, [Observation(one.source, one.values) for one in observations])
        for time_s, observations in listing.steps()
    ]
    mps2, time_s = min(_samples(steps, "accel_long_mps2"), default=(0.0, 0.0))
    hard_stop_s = time_s if mps2 <= -HARD_STOP_MPS2 else None
    found = {method: METHODS[method](steps) for method in methods}
    return EventDetections(describe(listing), listing.crash, hard_stop_s, found)


def detections(steps: Iterable[Step]) -> Detections:
    spans, impact, from_s = [], False, 0.0
    for alert in Engine(ModelSet()).run(steps):
        if not isinstance(alert, Alert):
            continue
        impact |= alert.kind == "impact"
        if alert.kind == "harsh" and alert.phase == "start":
            from_s = alert.time_s - alert.reason["lasted_s"]
        elif alert.kind == "harsh" and alert.phase == "end":
            spans.append(
                HarshSpan(alert.reason["what"], from_s, from_s + alert.reason["duration_s"])
            )
    return Detections(spans, impact)


def plain_detections(steps: Sequence[Step]) -> Detections:
    """The baseline, which believes every sample of the accelerometer."""
    thresholds = HARSH_THRESHOLDS["car"]
    along, across = (_samples(steps, axis) for axis in AXES)
    times = {
        "braking": [at_s for mps2, at_s in along if -mps2 >= thresholds.braking_mps2],
        "acceleration": [at_s for mps2, at_s in along if mps2 >= thresholds.acceleration_mps2],
        "cornering": [at_s for mps2, at_s in across if abs(mps2) >= thresholds.cornering_mps2],
    }
    spans: list[HarshSpan] = []
    for what, hard_times in times.items():
        last_s = -inf
        for time_s in hard_times:
            from_s = spans.pop().from_s if time_s - last_s <= SAME_EVENT_S else time_s
            spans.append(HarshSpan(what, from_s, time_s))
            last_s = time_s
    return Detections(spans, any(abs(mps2) >= JOLT_MPS2 for mps2, _ in along + across))


def _samples(steps: Sequence[Step], axis: str) -> list[tuple[float, float]]:
    """Each value, and its time."""
    return [
        (one.values[axis], time_s)
        for time_s, observations in steps
        for one in observations
        if axis in one.values
    ]


def _without_accelerometer(steps: Sequence[Step]) -> Iterable[Step]:
    def rest(one: Observation) -> Observation:
        return Observation(one.source, {k: v for k, v in one.values.items() if k not in AXES})

    return ((time_s, list(map(rest, observations))) for time_s, observations in steps)


METHODS: dict[str, Callable[[Sequence[Step]], Detections]] = {
    SHIPPED: detections,
    FROM_SPEED: lambda steps: detections(_without_accelerometer(steps)),
    PLAIN: plain_detections,
}


def scores(outcomes: Sequence[EventDetections], method: str) -> dict[str, Ratio]:
    rows: dict[str, list[tuple[str, float, float]]]
    rows = {FOUND: [], QUIET: [], CRASHES: [], NEAR_CRASHES: []}
    for event, crash, stop_s, methods in outcomes:
        spans, impact = methods[method]
        if stop_s is not None:
            near = (span for span in spans if span.from_s - NEAR_S <= stop_s <= span.to_s + NEAR_S)
            rows[FOUND].append((event.vehicle, any(span.what == "braking" for span in near), 1))
        early = sum(span.from_s < event.quiet_until_s for span in spans)
        rows[QUIET].append((event.vehicle, early, event.quiet_moving_s / 3600))
        rows[CRASHES if crash else NEAR_CRASHES].append((event.vehicle, impact, 1))
    return {name: ratio(counts) for name, counts in rows.items()}


def evaluate_harsh(report: HtmlPage, data: Path, workers: Workers) -> dict[str, str]:
    """Adds a section to the report, and returns the headline figures."""
    outcomes = workers.map(outcome, listings(data), "Harsh events")
    worded = {
        method: {
            name: score.as_rate() if name == QUIET else score.as_share()
            for name, score in scores(outcomes, method).items()
        }
        for method in METHODS
    }
    report.heading("Harsh events and impacts on 100-Car")
    report.text(
        "With a car's default thresholds, which were chosen while looking at these events."
        " In brackets are 95% intervals, resampling vehicles."
    )
    report.table(pd.DataFrame(worded))
    return {f"100-Car, {name.lower()}": result for name, result in worded[SHIPPED].items()}
