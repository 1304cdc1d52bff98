"""The one engine that the daemon, `analyze`, the tests and training all drive."""

from collections.abc import Iterable, Iterator
from itertools import count
from math import inf, nan

from safegap.engine.prediction.predictor import Predictor
from safegap.engine.scene import Prediction, Scene
from safegap.engine.settings import Boundaries, WarningSettings
from safegap.engine.ticks import SAME_TIME_S, TickLoop
from safegap.engine.trip import Trip
from safegap.engine.warnings.arbiter import AlertChange
from safegap.engine.warnings.warnings import Warnings
from safegap.inference.models import ModelSet
from safegap.messages import VERSION, Alert, Message, State, Zone, known
from safegap.observations import Observation, Step, TripNames
from safegap.signals import SIGNALS, Signal

PUBLISHED_DIGITS = 7
"""The seventh decimal of a latitude is about a centimetre."""


class Engine:
    """The same steps always give the same messages, however fast they come."""

    def __init__(
        self,
        models: ModelSet,
        settings: WarningSettings | None = None,
        names: TripNames | None = None,
    ) -> None:
        """`names` hold until an observation gives others."""
        settings = settings or WarningSettings()
        self._sequence = count()
        self._loop = TickLoop(settings, names)
        self._predictor = Predictor(models, settings.boundaries)
        self._warnings = Warnings(settings)
        self._signals = dict.fromkeys(SIGNALS, nan)
        self._rounded: dict[Signal, float | None] = dict.fromkeys(SIGNALS)
        """The signals of the last tick, and what was published of them."""
        self._boundaries_s = None if settings.boundaries == Boundaries() else settings.boundaries

    @property
    def next_tick_s(self) -> float:
        return self._loop.next_s

    def step(self, time_s: float, observations: list[Observation]) -> list[Message]:
        """Take the observations of one moment; with none, just let time pass."""
        if not observations and time_s + SAME_TIME_S < self._loop.next_s:
            self._loop.time_s = time_s
            return []
        messages: list[Message] = []
        for scenes in self._loop.batches([(time_s, observations)]):
            if scenes:
                messages += self._judge(scenes)
        return messages

    def finish(self) -> list[Message]:
        """End the alerts that are still active."""
        changes = self._warnings.arbiter.end_all()
        return self._alerts(self._loop.time_s, self._loop.perception.trip, changes)

    def run(self, steps: Iterable[Step]) -> Iterator[Message]:
        """The messages that `step` would give for each, and then those of `finish`."""
        for scenes in self._loop.batches(steps):
            yield from self._judge(scenes)
        yield from self.finish()

    def _judge(self, scenes: list[Scene]) -> Iterator[Message]:
        """The models take all the ticks before the warnings start, so each is run only once."""
        warnings, ticks = self._warnings, [scene for scene in scenes if scene.is_tick]
        predictions = iter(self._predictor.predict(ticks) if ticks else ())
        for scene in scenes:
            if scene.is_tick:
                prediction = next(predictions)
                if changes := warnings.on_tick(scene, prediction):
                    yield from self._alerts(scene.time_s, scene.trip, changes)
                yield self._state(scene, prediction)
            elif changes := warnings.on_measurement(scene):
                yield from self._alerts(scene.time_s, scene.trip, changes)

    def _alerts(self, time_s: float, trip: Trip, changes: list[AlertChange]) -> list[Message]:
        return [
            Alert(
                v=VERSION,
                seq=next(self._sequence),
                time_s=time_s,
                kind=alert.kind,
                phase=phase,
                audible=alert.audible and phase != "end",
                text=alert.text,
                reason=alert.reason,
                trip=trip.names.trip,
                utc=trip.utc(time_s),
                vehicle=trip.names.vehicle,
                driver=trip.names.driver,
            )
            for phase, alert in changes
        ]

    def _state(self, scene: Scene, prediction: Prediction) -> State:
        names = scene.trip.names
        # Given this many by keyword, Python would first build a dictionary of them.
        return State(
            VERSION,
            next(self._sequence),
            scene.time_s,
            self._published(scene.signals),
            _zone(scene, prediction),
            prediction.behaviour,
            self._warnings.protection,
            self._warnings.arbiter.active,
            names.trip,
            scene.trip.utc(scene.time_s),
            names.vehicle,
            names.driver,
            self._boundaries_s,
            scene.set_aside,
            scene.leads,
            scene.windows,
        )

    def _published(self, signals: dict[Signal, float]) -> dict[Signal, float | None]:
        """Rounding is slow, and most signals are still the value of the last tick."""
        before, rounded = self._signals, self._rounded
        for signal, value in signals.items():
            if value is not (last := before[signal]) and value != last:
                rounded[signal] = known(value, PUBLISHED_DIGITS)
        self._signals = signals
        return rounded.copy()


def _zone(scene: Scene, prediction: Prediction) -> Zone:
    if scene.level != "unknown":
        return Zone(
            scene.level,
            "measured",
            known(scene.headway_s) if scene.headway_s < inf else None,
            scene.window_level,
            prediction.forecast,
            prediction.dwell_s,
            prediction.dwell_interval_s,
        )
    return Zone(
        level="unknown",
        source="estimated" if prediction.estimate else "unknown",
        headway_s=None,
        window_level=prediction.estimated_window_level,
        forecast=None,
        dwell_s=None,
        dwell_interval_s=None,
        estimate=prediction.estimate,
    )
