"""The 10 Hz beat, counted from the times of the steps rather than read from a clock."""

from collections.abc import Iterable, Iterator
from math import ceil, floor, inf

from safegap.engine.perception.perception import Perception
from safegap.engine.scene import Scene
from safegap.engine.settings import WarningSettings
from safegap.errors import SafegapError
from safegap.observations import Step, TripNames
from safegap.signals import TICK_HZ

LONGEST_SILENCE_S = 60
"""After this long between two steps every stream has expired, and the ticks skip ahead."""
SAME_TIME_S = 1e-7
BATCH_SCENES = 800
"""Each stage runs faster when it takes many scenes in turn, until they outgrow the caches."""

_LONGEST_SILENCE_TICKS = LONGEST_SILENCE_S * TICK_HZ


class TickLoop:
    """Puts the ticks between the steps, and gives the scene at each."""

    def __init__(self, settings: WarningSettings, names: TripNames | None = None) -> None:
        self.perception = Perception(settings, names or TripNames())
        self.time_s = 0.0
        """Of the last step."""
        self.next_s = -inf
        self._next: int | None = None

    def batches(self, steps: Iterable[Step], size: int = BATCH_SCENES) -> Iterator[list[Scene]]:
        """The scenes of the ticks, and between them those too urgent to wait for a tick."""
        found: list[Scene] = []
        perception = self.perception
        try:
            for time_s, observations in steps:
                self.time_s = time_s
                if time_s - SAME_TIME_S >= self.next_s:
                    self._tick_until(time_s - SAME_TIME_S, found)
                if observations and perception.take(time_s, observations):
                    found.append(perception.scene(time_s, False))
                if time_s + SAME_TIME_S >= self.next_s:
                    self._tick_until(time_s + SAME_TIME_S, found)
                if len(found) >= size:
                    yield found
                    found = []
        except SafegapError:
            yield found  # What came before a fault in a file still counts.
            raise
        yield found

    def _tick_until(self, time_s: float, found: list[Scene]) -> None:
        if self._next is None:
            self._next = ceil(time_s * TICK_HZ)
            self.next_s = self._next / TICK_HZ
        tick = first = self._next
        while self.next_s <= time_s:
            found.append(self.perception.tick(self.next_s))
            tick += 1
            if tick - first == _LONGEST_SILENCE_TICKS:
                tick = max(tick, floor(time_s * TICK_HZ) + 1)
            self._next, self.next_s = tick, tick / TICK_HZ


def scenes(steps: Iterable[Step], settings: WarningSettings | None = None) -> Iterator[Scene]:
    """The scene at each tick, exactly as the engine's models meet it."""
    for batch in TickLoop(settings or WarningSettings()).batches(steps):
        for scene in batch:
            if scene.is_tick:
                yield scene
