"""How long the driver's eyes have been shut or away, and the signs of fatigue that add up."""

from collections import deque

from safegap.engine.scene import MOVING_MPS, Scene
from safegap.messages import Reason, known
from safegap.signals import TICK_HZ, Signal

ESTABLISHED_S = 0.5
"""A spell that has lasted this long outlives the three kinds of lapse below."""
MISREAD_S, UNKNOWN_S, FACE_LOST_S = 0.1, 0.5, 10.0
"""A head that turns right round, or sinks in sleep, takes the face out of the camera's sight."""

LONG_BLINK_S, YAWN_S = 0.5, 2.0
EVENTS_WINDOW_S, CLOSED_WINDOW_S = 300.0, 60.0
LEAST_SEEN_TICKS = 30 * TICK_HZ
ALERT_CLOSED_SHARE = 0.08
"""Ordinary blinks and looks at the instruments stay below this."""
TIRED_CLOSED_SHARE, TIRED_LONG_BLINKS, TIRED_YAWNS = 0.15, 10, 3
"""Each is enough alone, and parts of them add up."""
RECOVERED_SCORE = 0.7


class Spell:
    """How long one of the driver camera's signals has been 1."""

    def __init__(self, signal: Signal) -> None:
        self._signal = signal
        self._ticks = self._lapsed_ticks = 0

    def tick(self, scene: Scene) -> float:
        """The spell's length in seconds, or 0. A lapse counts only once the spell resumes."""
        value = scene.signals[self._signal]
        if value == 1.0:
            self._ticks += 1 + self._lapsed_ticks
            self._lapsed_ticks = 0
        elif not self._ticks:
            return 0.0
        else:
            self._lapsed_ticks += 1
            face_lost = scene.signals["face_present"] == 0
            longest_s = FACE_LOST_S if face_lost else MISREAD_S if value == 0 else UNKNOWN_S
            if self._ticks < ESTABLISHED_S * TICK_HZ or self._lapsed_ticks > longest_s * TICK_HZ:
                self.end()
            elif face_lost:
                return (self._ticks + self._lapsed_ticks) / TICK_HZ
        return self._ticks / TICK_HZ

    def end(self) -> None:
        self._ticks = self._lapsed_ticks = 0


class Fatigue:
    """The share of time with the eyes closed (PERCLOS), long blinks and yawns, while moving."""

    def __init__(self) -> None:
        self.tired = False
        self.closed_s = self.yawn_s = 0.0
        self._closure, self._yawn = Spell("eyes_closed"), Spell("yawning")
        # Each holds the times of its ticks or events within its window.
        self._seen: deque[float] = deque()
        self._closed: deque[float] = deque()
        self._long_blinks: deque[float] = deque()
        self._yawns: deque[float] = deque()
        self._windows_s = [(self._seen, CLOSED_WINDOW_S), (self._closed, CLOSED_WINDOW_S)]
        self._windows_s += [(self._long_blinks, EVENTS_WINDOW_S), (self._yawns, EVENTS_WINDOW_S)]

    def tick(self, scene: Scene) -> None:
        eyes_closed = scene.signals["eyes_closed"]
        time_s = scene.time_s
        if scene.signals["speed_mps"] > MOVING_MPS:
            closed_s, yawn_s = self._closure.tick(scene), self._yawn.tick(scene)
            if eyes_closed >= 0.0:
                self._seen.append(time_s)
            # A yawn squeezes the eyes shut, and must not count twice.
            if eyes_closed == 1.0 and not yawn_s:
                self._closed.append(time_s)
            if self.closed_s < LONG_BLINK_S <= closed_s and not yawn_s:
                self._long_blinks.append(time_s)
            if self.yawn_s < YAWN_S <= yawn_s:
                self._yawns.append(time_s)
            self.closed_s, self.yawn_s = closed_s, yawn_s
        else:
            self._closure.end()
            self._yawn.end()
            self.closed_s = self.yawn_s = 0.0
        for times, window_s in self._windows_s:
            while times and times[0] <= time_s - window_s:
                times.popleft()
        self.tired = self._score() >= (RECOVERED_SCORE if self.tired else 1.0)

    @property
    def evidence(self) -> Reason:
        return {
            "closed_share": known(self._closed_share(), 2) if self._seen else None,
            "long_blinks": len(self._long_blinks),
            "yawns": len(self._yawns),
        }

    def _closed_share(self) -> float:
        seen = len(self._seen)
        return len(self._closed) / (seen if seen > LEAST_SEEN_TICKS else LEAST_SEEN_TICKS)

    def _score(self) -> float:
        excess = self._closed_share() - ALERT_CLOSED_SHARE
        return (
            (excess / (TIRED_CLOSED_SHARE - ALERT_CLOSED_SHARE) if excess > 0.0 else 0.0)
            + len(self._long_blinks) / TIRED_LONG_BLINKS
            + len(self._yawns) / TIRED_YAWNS
        )
