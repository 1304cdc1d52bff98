"""What safegap publishes. Unknown is `null` or "unknown"; a float NaN is encoded as `null`."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal, TypeAlias, cast

import msgspec

Level: TypeAlias = Literal["normal", "dangerous", "avoidable_accident", "unknown"]
BehaviourLabel: TypeAlias = Literal["normal", "aggressive", "drowsy", "unknown"]
AlertKind: TypeAlias = str
"""A key of `safegap.alerts.WARNINGS`. A newer daemon may send others."""
Availability: TypeAlias = Literal["available", "unavailable"]
Origin: TypeAlias = Literal["live", "replay", "simulated"]
Reason: TypeAlias = dict[str, Any]

VERSION = 1
LEVELS: tuple[Level, ...] = ("normal", "dangerous", "avoidable_accident")
"""From safest to worst."""

_SCALES = [10.0**digits for digits in range(8)]
_NO_FRACTION = 1.5 * 2**52
"""A float of this size is a whole number, so adding to it rounds."""
_FRACTIONS = [f".{milliseconds:03}Z" for milliseconds in range(1000)]


def _always_sent() -> Any:
    """A field that is sent even when it is None, and that a release's message may lack."""
    return msgspec.field(default_factory=lambda: None)


class Zone(msgspec.Struct, gc=False):
    """The Safety Tolerance Zone."""

    level: Level
    source: Literal["measured", "estimated", "unknown"]
    headway_s: float | None
    window_level: Level
    forecast: dict[str, float] | None
    dwell_s: float | None
    dwell_interval_s: tuple[float, float] | None
    estimate: dict[str, float] | None = None


class Behaviour(msgspec.Struct, frozen=True):
    """How the driver has been driving over the last minutes."""

    label: BehaviourLabel = "unknown"
    probabilities: dict[str, float] | None = None


class Statistics(msgspec.Struct, gc=False):
    """One quantity over the last 30 s."""

    mean: float | None
    std: float | None
    min: float | None
    max: float | None
    median: float | None


class SourceHealth(msgspec.Struct):
    """One live input."""

    status: Literal["up", "silent", "down"]
    rate_hz: float
    age_s: float | None
    received: int
    errors: int
    dropped: int
    reopened: int
    problem: str | None


class SetAside(msgspec.Struct, frozen=True):
    """One source's signal that is not being used, because other evidence contradicts it."""

    source: str
    signal: str
    reason: str


class SourceLead(msgspec.Struct):
    """One source's own view of the vehicle ahead. `present` is None while it cannot see."""

    present: bool | None
    gap_m: float | None
    rel_speed_mps: float | None


class ActiveAlert(msgspec.Struct):
    """An alert that has started and not ended. `audible` is true while it should sound."""

    kind: AlertKind
    since_s: float
    audible: bool
    text: str
    reason: Reason


class Alert(msgspec.Struct, tag="alert", tag_field="type", omit_defaults=True):
    """An alert starts, changes or ends."""

    v: int
    seq: int
    time_s: float
    kind: AlertKind
    phase: Literal["start", "update", "end"]
    audible: bool
    text: str
    reason: Reason
    trip: str | None = _always_sent()
    utc: str | None = _always_sent()
    vehicle: str | None = _always_sent()
    driver: str | None = _always_sent()
    drive: str | None = None


class State(msgspec.Struct, tag="state", tag_field="type", omit_defaults=True, gc=False):
    """Everything known now, ten times a second. The first of `alerts` is the one to show."""

    v: int
    seq: int
    time_s: float
    signals: dict[str, float | None]
    stz: Zone
    behaviour: Behaviour
    protection: dict[AlertKind, Availability]
    alerts: list[ActiveAlert]
    trip: str | None = _always_sent()
    utc: str | None = _always_sent()
    vehicle: str | None = _always_sent()
    driver: str | None = _always_sent()
    boundaries_s: tuple[float, float] | None = None
    """Where `dangerous` and `avoidable_accident` begin, only if that is not as usual."""
    set_aside: list[SetAside] | None = None
    """Only while there is something in it."""
    leads: dict[str, SourceLead] | None = None
    """Only when two or more sources sense the road ahead."""
    windows: dict[str, Statistics] | None = None
    """Once a second."""
    sources: dict[str, SourceHealth] | None = None
    """Once a second, from a daemon."""
    origin: Origin | None = None
    """From a daemon."""
    drive: str | None = None
    """From `analyze`."""


Message: TypeAlias = State | Alert

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder[Message](Message).decode


def topic(message: Message) -> bytes:
    return b"state" if isinstance(message, State) else b"alert"


def utc_text(utc_s: float) -> str:
    """Seconds since 1970 in the form of RFC 3339, to the millisecond."""
    seconds, milliseconds = divmod(round(utc_s * 1000), 1000)
    return _whole_second(seconds) + _FRACTIONS[milliseconds]


@lru_cache(maxsize=1)
def _whole_second(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().removesuffix("+00:00")


def known(value: float, digits: int = 3) -> float | None:
    """A number as it is published: rounded, and None for NaN."""
    scale = _SCALES[digits]
    scaled = value * scale
    nearest = scaled + _NO_FRACTION - _NO_FRACTION
    # Scaling can round a number onto a half, but never across one.
    if -0.5 < scaled - nearest < 0.5:
        return nearest / scale  # It is what `round` gives, in a third of the time.
    return round(value, digits) if value == value else None


rounded = cast(Callable[[float, int], float], known)
"""`known`, for a number that cannot be NaN."""
