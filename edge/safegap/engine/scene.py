"""What the engine knows at one moment, as models and detectors see it. NaN is unknown."""

from math import hypot, inf

from msgspec import Struct, field

from safegap.engine.trip import Trip
from safegap.messages import Behaviour, Level, Reason, SetAside, SourceLead, Statistics
from safegap.observations import Source
from safegap.signals import Signal

MOVING_MPS = 1.0


class OwnMotion(Struct, gc=False):
    speed_mps: float
    accel_mps2: float
    yaw_rate_dps: float


class Lead(Struct, gc=False):
    """The vehicle ahead, filtered over time."""

    gap_m: float
    rel_speed_mps: float
    """Negative when closing. Unknown for the first moments of a vehicle known by its gap alone."""
    accel_mps2: float = 0.0
    """Its own, not relative to ours."""
    speed_error_mps: float = 0.0
    """One standard deviation of `rel_speed_mps`."""
    offset_m: float = 0.0
    """From the path of a car of the usual width; zero where the sensor chose the vehicle itself.

    The extra width of a wider vehicle has been taken off.
    """
    age_s: float = inf
    speed_measured: bool = True
    doubt: float = 0.0
    """From 0 to 1, as the sensor's gap has been seen to wander."""
    confirmed: bool = True
    """False until a few measurements agree that it is there."""


class LanePosition(Struct, gc=False):
    """Our place in the lane, filtered over time. Left is positive."""

    offset_m: float
    lateral_mps: float
    width_m: float
    noise_m: float
    """One standard deviation of a single measurement."""
    since_s: float
    """When the markings were last found, or the car changed lanes."""


class Jolt(Struct, gc=False):
    """A run of accelerometer samples that are harder than tyres can give."""

    source: Source
    from_s: float
    to_s: float
    speed_mps: float
    """Just before it."""
    changes_mps: dict[Signal, float]
    """The change of velocity along each axis."""
    peak_mps2: float = 0.0
    several_samples: bool = False
    beyond_tyres: bool = False
    """Its samples add up to more than braking could give, unlike those of a rough road."""

    @property
    def change_mps(self) -> float:
        return hypot(*self.changes_mps.values())


class DriverState(Struct, frozen=True, gc=False):
    """What the driver camera has seen. A spell that is not going on lasts 0 s."""

    closed_s: float = 0.0
    yawn_s: float = 0.0
    tired: bool = False
    fatigue: Reason = {}
    """The measures behind `tired`."""
    away_s: float = 0.0
    glance_s: float = 0.0
    """Like `away_s`, but not in turns or at low speed."""
    glances_s: float = 0.0
    """The recent glances together."""


NO_SIGNS = DriverState()
"""Also where there is no driver camera."""


class Scene(Struct, gc=False):
    time_s: float
    signals: dict[Signal, float]
    """The latest value of every signal, unfiltered."""
    accel_measured: bool
    """False when `accel_long_mps2` is derived from speed, or unknown."""
    lead_sensed: bool
    """A live sensor gives a gap, or says that the road is clear."""
    lead: Lead | None
    headway_s: float
    """Gap over speed, once the lead is confirmed. Infinite on a clear road and when crawling."""
    level: Level
    """The measured level at the last tick."""
    level_since_s: float
    lane: LanePosition | None = None
    lane_sensed: bool = False
    """A lane tracker is alive, whether or not it sees the markings."""
    own_accel_mps2: float = 0.0
    """`accel_long_mps2` without the accelerometer's tilt; zero when unknown."""
    window_level: Level = "unknown"
    """The level of the lowest headway of the last 30 s."""
    jolt: Jolt | None = None
    """The latest, however long ago."""
    trip: Trip = Trip()
    is_tick: bool = True
    """A scene between two ticks has none of what follows, apart from `impairment`."""
    driver: DriverState = NO_SIGNS
    silent: tuple[str, ...] = ()
    """Which of speed, lead, lane and face were promised or given, and are now missing."""
    silent_sources: tuple[str, ...] = ()
    """Road sensors that have stopped, and sources that have never said what they promised."""
    set_aside: list[SetAside] | None = None
    leads: dict[str, SourceLead] | None = None
    windows: dict[str, Statistics] | None = None
    """These three are published as they are."""
    impairment: str | None = None
    """Why the driver will be slow to react, if there is a sign of it."""


class Prediction(Struct, gc=False):
    """What the models make of the drive so far."""

    forecast: dict[str, float] | None = None
    dwell_s: float | None = None
    dwell_interval_s: tuple[float, float] | None = None
    estimate: dict[str, float] | None = None
    """From the classifier that sees no headway: the probability of each window level."""
    estimated_window_level: Level = "unknown"
    behaviour: Behaviour = field(default_factory=Behaviour)
    measures: dict[str, dict[str, float]] = field(default_factory=dict)
    """For `aggressive` and `drowsy`, the measures that speak for it, the weightiest first."""
