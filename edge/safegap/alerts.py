"""The table of warnings. The daemon, the displays, the reports and the doctor all read it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from safegap.messages import AlertKind, Reason


class Timing(NamedTuple):
    shortest_s: float
    """The alert is shown for at least this long."""
    sound_s: float
    rest_s: float = 0.0
    """The least time from one sound to the next for one cause. It doubles with each sound."""
    longest_rest_s: float = 0.0
    reading_s: float = 3.0
    """From the start of a sound, the alert is shown first for this long, so that it is read."""


class Tune(NamedTuple):
    """The more urgent a warning is, the higher, faster and louder its tune."""

    notes_hz: tuple[float, ...]
    note_s: float
    rest_s: float
    volume: float
    decay: float = 0.0
    """0 holds each note, like a buzzer; 4 lets it ring away, like a chime."""


class Emergency(NamedTuple):
    """The gravest case of a warning, which has a priority, a timing and a tune of its own."""

    outranks: AlertKind
    """It comes just before this kind in the order of priority."""
    timing: Timing
    tune: Tune


class Worst(NamedTuple):
    """The value in `reason` that says which moment of an alert was the worst."""

    key: str
    sign: int = 1
    """1 if more is worse, and -1 if less is."""


class WarningType(NamedTuple):
    detector: str
    """Its module in `safegap.engine.warnings`, a colon, and its class."""
    name: str
    short_name: str
    """For the driver's screen."""
    text: str
    """What the driver reads."""
    needs: tuple[tuple[str, ...], ...]
    """The sets of inputs with which it can work: names of signals, and "models"."""
    timing: Timing
    tune: Tune
    icon: str
    """An SVG path in a square of 24 units, drawn with a line."""
    other_texts: Mapping[str, str] = MappingProxyType({})
    """For the cases that its detector tells apart."""
    emergency: Emergency | None = None
    worst: Worst | None = None
    """The `end` message has the `reason` of the worst moment, or without this, of the last."""
    incident: bool = False
    """It marks the recording as an incident, which is synced at once and kept longest."""
    weight: int = 1
    """How much one alert counts in a driver's score, and how high reports rank it."""
    silent: bool = False
    """It records what has happened, and sounds only if the configuration lists it in `sounded`."""
    urgent: bool = False
    """Judged as soon as a measurement arrives, as well as at each tick."""
    always_on: bool = False
    """The configuration can neither turn it off nor mute it."""
    protects: bool = True
    """It guards against a danger on the road, so states list it under `protection`."""


WARNINGS: dict[AlertKind, WarningType] = {
    "collision": WarningType(
        detector="collision:Collision",
        name="Collision",
        short_name="Collision",
        text="Brake",
        needs=(("speed_mps", "lead_present"),),
        timing=Timing(shortest_s=1.5, sound_s=2.0, reading_s=1.5),
        tune=Tune((2000,) * 8, note_s=0.07, rest_s=0.04, volume=1.0),
        icon="M5 21v-4.5l1.8-4h10.4l1.8 4V21M5 16.5h14M5 19.5h14M12 2.5V8"
        "M5.5 4.5l3 4M18.5 4.5l-3 4",
        worst=Worst("time_to_collision_s", -1),
        incident=True,
        urgent=True,
        always_on=True,
        weight=10,
    ),
    "lane_departure": WarningType(
        detector="lane_departure:LaneDeparture",
        name="Lane departure",
        short_name="Lane",
        text="Drifting {side}",
        needs=(("speed_mps", "lane_offset_m"),),
        timing=Timing(shortest_s=1.0, sound_s=1.0, rest_s=5, longest_rest_s=60, reading_s=1.5),
        tune=Tune((220,) * 14, note_s=0.03, rest_s=0.02, volume=0.9),  # Like a rumble strip.
        icon="M7 3 3 21M17 3l4 18M12 21c0-5 .5-8 3-11.5M11.5 10.2 15 9.5l.7 3.5",
        worst=Worst("distance_to_line_m", -1),
        urgent=True,
        weight=2,
    ),
    "distracted": WarningType(
        detector="distracted:Distracted",
        name="Distraction",
        short_name="Attention",
        text="Watch the road",
        needs=(("speed_mps", "looking_away"),),
        timing=Timing(shortest_s=1.5, sound_s=1.0, rest_s=2, longest_rest_s=16, reading_s=1.5),
        tune=Tune((988, 1319) * 2, note_s=0.14, rest_s=0.06, volume=0.8, decay=1),
        icon="M2.5 12c4.5-8 14.5-8 19 0-4.5 8-14.5 8-19 0zM12.5 12a2.5 2.5 0 1 0 0-.01",
        worst=Worst("away_s"),
        weight=3,
    ),
    "headway": WarningType(
        detector="headway:Headway",
        name="Headway",
        short_name="Headway",
        text="Drop back",
        other_texts={"early": "Keep your distance"},
        needs=(("speed_mps", "lead_present"),),
        timing=Timing(shortest_s=2.0, sound_s=1.0, rest_s=120, longest_rest_s=960),
        tune=Tune((1175, 1175), note_s=0.16, rest_s=0.08, volume=0.7, decay=1),
        icon="M7 10.5V7l1.4-3.5h7.2L17 7v3.5M7 7h10M7 9.5h10M8 14h8M6 17.5h12M4 21h16",
        worst=Worst("headway_s", -1),
        weight=2,
    ),
    "drowsy": WarningType(
        detector="drowsy:Drowsy",
        name="Drowsiness",
        short_name="Drowsy",
        text="Tired? Take a break",
        other_texts={"eyes_closed": "Wake up!"},
        needs=(("speed_mps", "eyes_closed"), ("speed_mps", "lane_offset_m", "models")),
        timing=Timing(shortest_s=10.0, sound_s=2.0, rest_s=300, longest_rest_s=600),
        tune=Tune((660, 880, 1320) * 2, note_s=0.18, rest_s=0.05, volume=0.8, decay=1),
        icon="M2.5 9.5c4.5 6.5 14.5 6.5 19 0M5.5 12.8l-2 2.8M9.7 14.4l-.8 3.3"
        "M14.3 14.4l.8 3.3M18.5 12.8l2 2.8",
        emergency=Emergency(
            outranks="lane_departure",
            timing=Timing(shortest_s=2.0, sound_s=1.2, reading_s=2.0),
            tune=Tune((1568, 2093) * 5, note_s=0.1, rest_s=0.02, volume=1.0),
        ),
        worst=Worst("eyes_closed_s"),
        weight=5,
    ),
    "sensor": WarningType(
        detector="sensor:SensorLoss",
        name="Sensor",
        short_name="Sensor",
        text="A sensor has failed",
        other_texts={
            "speed": "No speed: warnings are off",
            "lead": "Collision warning is off",
            "lane": "Lane warning is off",
            "face": "Driver camera is off",
            "lead_limited": "Collision warning is limited",
            "speed_limited": "Check the speed sensor",
        },
        needs=((),),
        timing=Timing(shortest_s=0.5, sound_s=1.0, rest_s=60, longest_rest_s=3600),
        tune=Tune((587, 392), note_s=0.3, rest_s=0.05, volume=0.5, decay=2),
        icon="M2.5 9.5a14 14 0 0 1 19 0M6 13.2a9 9 0 0 1 12 0M9.3 16.7a4.2 4.2 0 0 1 5.4 0"
        "M12 20v.1M4 3.5l16 17",
        always_on=True,
        protects=False,
        weight=0,
    ),
    "impact": WarningType(
        detector="impact:Impact",
        name="Impact",
        short_name="Impact",
        text="Impact detected",
        needs=(("accel_long_mps2",), ("speed_mps", "latitude_deg")),
        timing=Timing(shortest_s=10.0, sound_s=1.0),
        tune=Tune((392, 392, 392), note_s=0.2, rest_s=0.1, volume=0.6, decay=2),
        icon="M12 2.5l2 6 6-3-3 6 4.5 3-6 1 .5 6-4-4.5-4 4.5.5-6-6-1 4.5-3-3-6 6 3z",
        worst=Worst("peak_mps2"),
        incident=True,
        weight=20,
        silent=True,
    ),
    "speeding": WarningType(
        detector="speeding:Speeding",
        name="Speeding",
        short_name="Speed",
        text="Speed limit {limit_kph:.0f} km/h",
        needs=(("speed_mps", "speed_limit_mps"),),
        timing=Timing(shortest_s=1.0, sound_s=3.0, rest_s=120, longest_rest_s=960),
        tune=Tune((880,) * 3, note_s=0.5, rest_s=0.4, volume=0.5, decay=4),
        icon="M5 19a9.2 9.2 0 1 1 14 0M12 13.5l4.5-5M10.8 13.5a1.2 1.2 0 1 0 0-.01",
        worst=Worst("speed_mps"),
    ),
    "aggressive": WarningType(
        detector="behaviour:Aggressive",
        name="Aggressive driving",
        short_name="Style",
        text="Drive more calmly",
        needs=(("speed_mps", "models"),),
        timing=Timing(shortest_s=10.0, sound_s=1.0, rest_s=300, longest_rest_s=1800),
        tune=Tune((740, 587, 740), note_s=0.2, rest_s=0.02, volume=0.5, decay=2),
        icon="M13.5 2.5 5 13.5h6l-.5 8 8.5-11h-6z",
        weight=2,
    ),
    "break_due": WarningType(
        detector="break_due:BreakDue",
        name="Break due",
        short_name="Break",
        text="Time for a break",
        needs=(("speed_mps",),),
        timing=Timing(shortest_s=10.0, sound_s=2.0),
        tune=Tune((523, 659, 784), note_s=0.4, rest_s=0.0, volume=0.45, decay=4),
        icon="M4 10h13v5a5 5 0 0 1-5 5H9a5 5 0 0 1-5-5zM17 11h1.5a2.75 2.75 0 0 1 0 5.5H17"
        "M8 3.5v3M13 3.5v3",
    ),
    "harsh": WarningType(
        detector="harsh:Harsh",
        name="Harsh driving",
        short_name="Harsh",
        text="Harsh driving",
        other_texts={
            "braking": "Harsh braking",
            "acceleration": "Harsh acceleration",
            "cornering": "Harsh cornering",
        },
        needs=(("speed_mps",), ("accel_long_mps2",)),
        timing=Timing(shortest_s=2.0, sound_s=1.0, rest_s=30, longest_rest_s=600, reading_s=1.5),
        tune=Tune((494, 440), note_s=0.2, rest_s=0.02, volume=0.45, decay=3),
        icon="M2.5 12h4l2.5-7 5 14 3-7h4.5",
        worst=Worst("peak_mps2"),
        weight=3,
        silent=True,
    ),
}
"""In order of priority, the most urgent first."""

PROTECTIONS = [kind for kind, warning in WARNINGS.items() if warning.protects]

TUNES: dict[str, Tune] = {kind: warning.tune for kind, warning in WARNINGS.items()} | {
    f"{kind}_emergency": warning.emergency.tune
    for kind, warning in WARNINGS.items()
    if warning.emergency
}


def tune_name(kind: AlertKind, reason: Reason) -> str:
    """The key in TUNES of the tune that an alert is to be played with."""
    return f"{kind}_emergency" if reason.get("emergency") else kind
