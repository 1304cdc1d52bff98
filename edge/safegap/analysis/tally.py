"""The totals of one drive's messages, or of many drives'."""

from collections import Counter
from collections.abc import Iterable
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
        if not isinstance(message, State):
            self.alerts[message.kind] += message.phase == "start"
            self.sounds[message.kind] += message.audible and message.phase != "end"
            return
        self.ticks += 1
        speed_mps = message.signals["speed_mps"] or 0.0
        step_m = speed_mps / TICK_HZ
        self.distance_m += step_m
        if speed_mps > self.top_speed_mps:
            self.top_speed_mps = speed_mps
        self.levels[message.stz.level] += 1
        self.behaviour[behaviour_of(message)] += 1
        self._add_signals(message.signals)
        protected, protected_m = self.protected, self.protected_m
        for kind, state in message.protection.items():
            if state == "available":
                protected[kind] = protected.get(kind, 0) + 1
                protected_m[kind] = protected_m.get(kind, 0.0) + step_m
        if speed_mps > MOVING_MPS:
            for alert in message.alerts:
                self.shown[alert.kind] += 1

    def _add_signals(self, signals: dict[Signal, float | None]) -> None:
        sensed = self.sensed
        for signal in _COUNTED:
            if (value := signals.get(signal)) is not None:
                sensed[signal] = sensed.get(signal, 0) + 1
                if signal in DRIVER_SIGNALS:
                    self.driver[signal] += value == 1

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
