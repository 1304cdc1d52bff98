"""The decision loop on a real clock, with what only a live daemon has to watch for."""

import logging
import signal
import sys
import time
from collections.abc import Callable
from math import inf

from msgspec.structs import replace

from safegap.config import Config
from safegap.daemon.daemon import Daemon, open_daemon
from safegap.daemon.stalls import STALL_S, Backlog
from safegap.engine.scene import MOVING_MPS
from safegap.messages import Message, State
from safegap.observations import CLOCK, Observation
from safegap.support.garbage import collect_rarely
from safegap.support.system_clock import synchronised_time
from safegap.support.systemd import Watchdog, notify

PARKED_AFTER_BREAK_S = 60
"""A trip ends this long after a stop has come to count as a break."""
SHORTEST_TRIP_S = 10
"""A change of driver sooner than this renames the trip, so a faulty sender cannot fill the disk."""
READ_CLOCK_EVERY_S = 1.0
BACKLOG_WAIT_S = 0.005
SWITCH_INTERVAL_S = 0.0005
"""The longest that the recorder's thread keeps the interpreter from the loop."""

log = logging.getLogger(__name__)


class LiveLoop:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._backlog = Backlog()
        self._watchdog = Watchdog()
        self._parked_after_s = daemon.config.warnings.break_length_min * 60 + PARKED_AFTER_BREAK_S
        self._now_s = self._moved_s = 0.0
        self._clock_due_s = -inf
        self._parked = self._pulling_away = False
        self._sleepiness: tuple[float, Observation] | None = None
        self._dropped: dict[str, int] = {}
        daemon.outputs.append(self._published)

    def run(self, is_over: Callable[[float], bool]) -> None:
        """Turns until `is_over`, which is given the seconds since the start."""
        start_s, now_s = _clock(), 0.0
        while not is_over(now_s):
            self.turn(now_s)
            self._wait(_clock() - start_s)
            now_s = _clock() - start_s

    def turn(self, now_s: float) -> None:
        daemon = self._daemon
        gap_s, self._now_s = now_s - self._now_s, now_s
        if gap_s > STALL_S:
            log.warning("the loop was held up for %.1f s; dropping the input that queued", gap_s)
            self._backlog.stalled(gap_s)
        # A tick needs every input's latest, and a backlog needs every read.
        in_haste = now_s < daemon.next_tick_s and not self._backlog.reads_left
        observations = daemon.inputs.read(now_s, in_haste)
        if self._backlog.reads_left:
            observations = self._backlog.keep_lasting(observations)
        if self._driver_changes(observations):
            self._sleepiness = None
            self._next_trip()
        elif self._pulling_away:
            self._next_trip()
            observations = self._earlier_sleepiness() + observations
        if self._parked:
            self._note_sleepiness(observations)
        if now_s >= self._clock_due_s:
            self._clock_due_s = now_s + READ_CLOCK_EVERY_S
            if utc_s := synchronised_time():
                observations.append(Observation(CLOCK, {}, utc_s=utc_s))
        daemon.step(now_s, observations)
        if not self._parked and now_s - self._moved_s > self._parked_after_s:
            self._parked = True
            log.info("parked; a new trip starts when the vehicle moves")
            if daemon.recorder:
                daemon.recorder.end_trip()

    def _driver_changes(self, observations: list[Observation]) -> bool:
        """A trip has one driver. The first name to arrive only fills in the present trip's."""
        daemon, before = self._daemon, self._daemon.driver
        for observation in observations:
            if observation.names and observation.names.driver is not None:
                daemon.driver = observation.names.driver or None
        if before is None or daemon.driver == before:
            return False
        return self._parked or self._now_s - daemon.trip_start_s >= SHORTEST_TRIP_S

    def _note_sleepiness(self, observations: list[Observation]) -> None:
        for observation in observations:
            if (score := observation.values.get("sleepiness_kss")) is not None:
                report = Observation(observation.source, {"sleepiness_kss": score})
                self._sleepiness = self._now_s, report

    def _earlier_sleepiness(self) -> list[Observation]:
        """A driver reports it before setting off, which is before the trip starts."""
        noted, self._sleepiness = self._sleepiness, None
        return [replace(noted[1], delay_s=round(self._now_s - noted[0], 6))] if noted else []

    def _next_trip(self) -> None:
        self._parked = self._pulling_away = False
        self._moved_s = self._clock_due_s = self._now_s
        self._daemon.end_trip()
        self._daemon.start_trip(self._now_s)

    def _wait(self, now_s: float) -> None:
        if self._backlog.reads_left:
            # ZeroMQ's thread and the senders need a moment to move their queues along.
            time.sleep(BACKLOG_WAIT_S)
        else:
            self._daemon.inputs.wait(self._daemon.next_tick_s - now_s)

    def _published(self, message: Message) -> None:
        if not isinstance(message, State):
            return
        if (message.signals["speed_mps"] or 0.0) > MOVING_MPS:
            self._moved_s = self._now_s
            self._pulling_away = self._parked
        # It is fed only for a state that went out, which proves that the whole loop works.
        self._watchdog.feed(lambda: self._status(message))
        for name, health in (message.sources or {}).items():
            if more := health.dropped - self._dropped.get(name, 0):
                log.warning("%s: %d frames came faster than they were read", name, more)
            self._dropped[name] = health.dropped

    def _status(self, state: State) -> str:
        available = [kind for kind, value in state.protection.items() if value == "available"]
        status = f"Warnings available: {', '.join(available) or 'none'}"
        if self._daemon.recorder and (problem := self._daemon.recorder.writer.problem):
            status += f". Not recording: {problem}"
        return status


def serve(config: Config) -> None:
    """Until SIGTERM or Ctrl-C, which end the loop between two turns."""
    stops: list[int] = []
    with open_daemon(config, "live") as daemon:
        loop = LiveLoop(daemon)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, _frame: stops.append(number))
        tune_interpreter()
        log.info("publishing on %s", config.publish.endpoint)
        loop.run(lambda _now_s: bool(stops))
        notify("STOPPING=1")


def tune_interpreter() -> None:
    # A full collection of everything imported would hold a warning up for tens of ms.
    collect_rarely()
    sys.setswitchinterval(SWITCH_INTERVAL_S)


def _clock() -> float:
    """No one can set this clock, and unlike the monotonic one it runs on during a suspend."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
