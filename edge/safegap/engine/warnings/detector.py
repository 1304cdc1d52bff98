"""What a detector is, and what it tells the arbiter."""

from math import inf
from typing import Protocol

from msgspec import Struct

from safegap.engine.scene import Prediction, Scene
from safegap.engine.warnings.senses import Senses
from safegap.messages import Reason

ROUNDING_S = 1e-6
"""Added to a duration, so that ten ticks make a whole second."""


class AlertRequest(Struct, frozen=True, gc=False):
    text: str
    """A new text is published, and may sound again."""
    reason: Reason
    sound: bool = False
    repeat_s: float = inf
    """How long to wait, on top of the back-off, before the same text sounds again."""
    cause: str = ""
    """Each cause has its own rest and back-off, so that a frequent one silences no other."""
    emergency: bool = False
    """Use the priority, timing and tune of the warning's `emergency`."""
    rests: bool = True
    """With False it may sound during its cause's rest."""


class Detector(Protocol):
    """It is made from its entry in `safegap.alerts.WARNINGS` and the `WarningSettings`."""

    def available(self, senses: Senses) -> bool:
        """Whether the inputs that this warning needs are alive."""

    def judge(self, scene: Scene, prediction: Prediction) -> AlertRequest | None: ...


class Stopwatch:
    """How long a condition has held, forgiving lapses of up to `grace_s`."""

    __slots__ = ("_grace_s", "_last_s", "_since_s")

    def __init__(self, grace_s: float = 0.0) -> None:
        self._grace_s = grace_s
        self._since_s = inf
        self._last_s = -inf

    def held_s(self, time_s: float, condition: bool) -> float:
        """Negative while the condition does not hold."""
        if condition:
            self._last_s = time_s
            if time_s < self._since_s:
                self._since_s = time_s
        elif time_s - self._last_s >= self._grace_s:
            self._since_s = inf
            return -inf
        return time_s - self._since_s + ROUNDING_S

    def reset(self) -> None:
        self._since_s = inf
