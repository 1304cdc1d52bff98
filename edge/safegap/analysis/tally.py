"""The totals of one drive's messages, or of many drives'."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Annotated

from msgspec import Meta, Struct, field

from safegap.engine.scene import MOVING_MPS
from safegap.messages import AlertKind, Level, Message, State
from safegap.signals import TICK_HZ, Signal

SENSORS: dict[Signal, str] = {
    "speed_mps": "Speed",
    "lead_present": "Road ahead",
    "lane_offset_m": "Lane",
    "latitude_deg": "Position",
    "speed_limit_mps": "Speed limit",
    "face_present": "Driver camera",
}
DRIVER_SIGNALS: dict[Signal, str] = {
    "eyes_closed": "Eyes closed",
    "looking_away": "Looking away",
    "yawning": "Yawning",
}
_COUNTED = (*SENSORS, *DRIVER_SIGNALS)

Count = Annotated[int, Meta(ge=0, le=2_000_000_000)]
Amount = Annotated[float, Meta(ge=0, le=1e10)]
Key = Annotated[str, Meta(pattern=r"\A[a-z][a-z0-9_]{0,39}\Z")]


class Tally(Struct):
    """Time is counted in ticks; `share` and TICK_HZ turn them into fractions and seconds."""

    ticks: Count = 0
    distance_m: Amount = 0.0
    top_speed_mps: Amount = 0.0
    levels: Counter[Level] = field(default_factory=Counter)
    behaviour: Counter[str] = field(default_factory=Counter)
    """By label. Where nothing watched for drowsiness, `normal` counts as `not_aggressive`."""
    sensed: Counter[Signal] = field(default_factory=Counter)
    """The ticks in which each of SENSORS and DRIVER_SIGNALS was known."""
    driver: Counter[Signal] = field(default_factory=Counter)
    """The ticks in which each of DRIVER_SIGNALS was 1."""
    protected: Counter[AlertKind] = field(default_factory=Counter)
    """The ticks in which each warning could work."""
    protected_m: dict[Key, Amount] = field(default_factory=dict)
    """The distance over which each warning could work."""
    alerts: Counter[AlertKind] = field(default_factory=Counter)
    """How many started."""
    sounds: Counter[AlertKind] = field(default_factory=Counter)
    """How many times each sounded."""
    shown: Counter[AlertKind] = field(default_factory=Counter)
    """The ticks in which each was shown while the vehicle moved."""

    def add(self, message: Message) -> None:
        self._add_alike([message])

    def add_all(self, messages: Iterable[Message]) -> None:
        """It is quicker than adding each, since most states count like the one before."""
        for _, alike in groupby(messages, _what_counts):
            self._add_alike(alike)

    def _add_alike(self, messages: Iterable[Message]) -> None:
        """One alert, or states that count alike."""
        ticks, distance_m = 0, 0.0
        for message in messages:
            if not isinstance(message, State):
                self.alerts[message.kind] += message.phase == "start"
                self.sounds[message.kind] += message.audible and message.phase != "end"
                return
            state, speed_mps = message, message.signals["speed_mps"] or 0.0
            ticks += 1
            distance_m += speed_mps / TICK_HZ
            if speed_mps > self.top_speed_mps:
                self.top_speed_mps = speed_mps
        self.ticks += ticks
        self.distance_m += distance_m
        self.levels[state.stz.level] += ticks
        self.behaviour[behaviour_of(state)] += ticks
        self._add_signals(state.signals, ticks)
        for kind, availability in state.protection.items():
            if availability == "available":
                self.protected[kind] = self.protected.get(kind, 0) + ticks
                self.protected_m[kind] = self.protected_m.get(kind, 0.0) + distance_m
        if speed_mps > MOVING_MPS:
            for alert in state.alerts:
                self.shown[alert.kind] += ticks

    def _add_signals(self, signals: dict[Signal, float | None], ticks: int) -> None:
        for signal in _COUNTED:
            if (value := signals.get(signal)) is not None:
                self.sensed[signal] = self.sensed.get(signal, 0) + ticks
                if signal in DRIVER_SIGNALS:
                    self.driver[signal] += ticks if value == 1 else 0

    def include(self, other: "Tally") -> None:
        """Add another drive's totals to these."""
        self.ticks += other.ticks
        self.distance_m += other.distance_m
        self.top_speed_mps = max(self.top_speed_mps, other.top_speed_mps)
        for name in _BY_KEY:
            totals = getattr(self, name)
            for key, amount in getattr(other, name).items():
                totals[key] = totals.get(key, 0) + amount

    @property
    def seconds(self) -> float:
        return self.ticks / TICK_HZ

    def share(self, ticks: int) -> float:
        return ticks / self.ticks if self.ticks else 0.0


_BY_KEY = [name for name in Tally.__struct_fields__ if isinstance(getattr(Tally(), name), dict)]


def _what_counts(message: Message) -> object:
    """It is equal for two states that add the same to a tally, apart from their distances."""
    if not isinstance(message, State):
        return object()
    signals = message.signals
    counted: list[object] = [message.stz.level, message.behaviour.label, message.protection]
    if message.alerts:
        counted += message.alerts, (signals["speed_mps"] or 0.0) > MOVING_MPS
    for signal in SENSORS:
        counted.append(signals.get(signal) is None)
    for signal in DRIVER_SIGNALS:
        counted.append(signals.get(signal))
    return counted


def behaviour_of(state: State) -> str:
    """The label as it is counted. A driver camera can find drowsiness that the model cannot."""
    for alert in state.alerts:
        if alert.kind == "drowsy":
            return "drowsy"
    label = state.behaviour.label
    if label == "normal" and state.protection.get("drowsy") != "available":
        return "not_aggressive"
    return label


def combined(tallies: Iterable[Tally]) -> Tally:
    whole = Tally()
    for tally in tallies:
        whole.include(tally)
    return whole
