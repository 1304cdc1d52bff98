"""The uplink's loop. It subscribes to nothing at the broker, so it can be given no commands."""

import platform
import shutil
import signal
import time
from datetime import UTC, datetime
from math import inf

from safegap import __version__
from safegap.client import Subscriber
from safegap.engine.scene import MOVING_MPS
from safegap.engine.settings import WarningSettings
from safegap.fleet.mqtt import BrokerLink
from safegap.fleet.outbox import Outbox, open_outbox
from safegap.fleet.payloads import Health
from safegap.fleet.sender import Sender
from safegap.fleet.trip_follower import TripFollower
from safegap.messages import State
from safegap.support.system_clock import synchronised_time
from safegap.support.systemd import Watchdog
from safegap.transport.broker import UplinkSettings

IDLE_WAIT_S, BUSY_WAIT_S = 0.2, 0.01
SILENT_AFTER_S = 5.0
LAST_SEND_S = 2.0
"""After a request to stop, how long it goes on sending."""


class HealthReporter:
    def __init__(self, outbox: Outbox, settings: UplinkSettings, vehicle: str) -> None:
        self._outbox = outbox
        self._settings = settings
        self._vehicle = vehicle
        self._versions = {
            "safegap": __version__,
            "python": platform.python_version(),
            "kernel": platform.release(),
        }
        self._state: State | None = None
        self._heard_s = -inf
        self._due_s = SILENT_AFTER_S

    def add(self, state: State, now_s: float) -> None:
        if self.is_silent(now_s):  # A message may have called it silent, so correct that soon.
            self._due_s = min(self._due_s, now_s + SILENT_AFTER_S)
        self._heard_s = now_s
        if state.sources is not None or self._state is None:
            self._state = state

    def is_silent(self, now_s: float) -> bool:
        return now_s - self._heard_s >= SILENT_AFTER_S

    def turn(self, now_s: float) -> None:
        if now_s >= self._due_s:
            self._due_s = now_s + self._settings.health_every_s
            self._outbox.put([self._health(None if self.is_silent(now_s) else self._state)])

    def _health(self, state: State | None) -> Health:
        disk, utc_s = shutil.disk_usage(self._settings.folder), synchronised_time()
        health = Health(
            vehicle=self._vehicle,
            utc=datetime.fromtimestamp(round(utc_s), UTC) if utc_s else None,
            versions=self._versions,
            daemon="up" if state else "silent",
            disk_free_mb=round(disk.free / 1e6),
            disk_total_mb=round(disk.total / 1e6),
            queued=self._outbox.queued(),
            dropped=self._outbox.dropped(),
        )
        if state:
            health.utc = datetime.fromisoformat(state.utc) if state.utc else health.utc
            health.moving = (state.signals["speed_mps"] or 0.0) > MOVING_MPS
            health.sources, health.protection = state.sources or {}, state.protection
        return health


def run_uplink(
    settings: UplinkSettings, vehicle: str, warnings: WarningSettings, endpoint: str
) -> None:
    """Until SIGTERM or Ctrl-C, which end the loop between two turns."""
    stops: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _frame: stops.append(number))
    link, watchdog = BrokerLink(settings, vehicle), Watchdog()
    with open_outbox(settings.folder, settings.max_mb) as outbox, Subscriber(endpoint) as daemon:
        follower = TripFollower(outbox, vehicle, warnings, settings.position)
        health, sender = HealthReporter(outbox, settings, vehicle), Sender(outbox, link)
        start_s = time.monotonic()
        with link.connecting():
            while not stops:
                message = daemon.receive(BUSY_WAIT_S if sender.is_busy else IDLE_WAIT_S)
                now_s = time.monotonic() - start_s
                if message:
                    follower.add(message)
                if isinstance(message, State):
                    health.add(message, now_s)
                follower.turn(now_s, health.is_silent(now_s))
                health.turn(now_s)
                sender.turn(now_s)
                watchdog.feed(lambda: f"Broker: {link.status}")
            follower.send()
            _send_the_rest(sender, start_s)


def _send_the_rest(sender: Sender, start_s: float) -> None:
    end_s = time.monotonic() + LAST_SEND_S
    while (clock_s := time.monotonic()) < end_s:
        sender.turn(clock_s - start_s)
        if not sender.is_busy:
            return
        time.sleep(BUSY_WAIT_S)
