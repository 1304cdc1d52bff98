"""All the live inputs of one daemon."""

import select
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from safegap.config import Config
from safegap.daemon.supervisor import Supervisor
from safegap.errors import ConfigError
from safegap.maps.live import MapInput
from safegap.messages import SourceHealth
from safegap.observations import Observation
from safegap.sources.elm327 import Elm327Input
from safegap.sources.gps import Gpsd, SerialGps
from safegap.sources.input import Input
from safegap.sources.obd import Motion
from safegap.sources.process import ProcessInput
from safegap.vehicle.frames import RecentFrames

if TYPE_CHECKING:
    from safegap.vehicle.decoder import Vehicle

POLL_S = 0.005
"""How often an urgent input is read when it cannot be waited on."""
DRAIN_S = 0.05
"""How often the others are read, well before their buffers fill."""
FRESH_S = 0.02
RECENT_READS = 5000


class Inputs:
    def __init__(self, config: Config, expected: bool = True) -> None:
        """A replay's inputs are not `expected`: its drive may have no use for some of them."""
        self._expected = expected
        self.motion = Motion()
        self.recent_frames: RecentFrames = deque(maxlen=RECENT_READS)
        self._profiles = config.profile_paths()
        self._drained_s = -inf
        self.map = MapInput(config.map.file, config.warnings.vehicle_class) if config.map else None
        try:
            self.supervisors = [Supervisor(each) for each in self._configured(config)]
        except ConfigError as error:
            raise ConfigError(f"{config.path}: {error}") from error
        self._urgent = [each for each in self.supervisors if each.input.urgent]
        self._others = [each for each in self.supervisors if not each.input.urgent]

    @cached_property
    def vehicle(self) -> "Vehicle":
        from safegap.vehicle.decoder import Vehicle

        return Vehicle(self._profiles)

    def _configured(self, config: Config) -> Iterator[Input]:
        for bus in config.can:
            # A van with no CAN bus is spared the 8 MB of python-can and cantools.
            from safegap.sources.can_bus import CanInput

            yield CanInput(bus, self.vehicle, self.motion, self.recent_frames)
        if config.gps and config.gps.port:
            yield SerialGps(config.gps.port, config.gps.baud)
        if config.gps and config.gps.gpsd:
            yield Gpsd(config.gps.gpsd)
        if config.elm327:
            yield Elm327Input(config.elm327, self.motion)
        if config.input:
            yield ProcessInput(config.input)
        if self.map:
            yield self.map

    def wait(self, longest_s: float) -> None:
        """Until an urgent input has something, or another needs reading."""
        filenos = []
        longest_s = min(longest_s, DRAIN_S)
        for supervisor in self._urgent:
            if supervisor.is_open:
                if supervisor.fileno is None:
                    longest_s = min(longest_s, POLL_S)
                else:
                    filenos.append(supervisor.fileno)
        select.select(filenos, (), (), max(longest_s, 0.0))

    def read(self, now_s: float, in_haste: bool = False) -> list[Observation]:
        """`in_haste`, the inputs that are not urgent are left out if they were read just before."""
        observations: list[Observation] = []
        for supervisor in self._urgent:
            observations += supervisor.read(now_s)
        if not (in_haste and now_s - self._drained_s < FRESH_S):
            self._drained_s = now_s
            for supervisor in self._others:
                observations += supervisor.read(now_s)
        if self.map:
            self.map.follow(now_s, observations)
        return observations

    def health(self, now_s: float) -> dict[str, SourceHealth]:
        inputs: dict[str, SourceHealth] = {}
        senders: dict[str, SourceHealth] = {}
        for supervisor in self.supervisors:
            if self._expected or supervisor.input.counts.received:
                inputs[supervisor.input.name] = supervisor.health(now_s)
                senders |= supervisor.input.senders_health(now_s)
        if self.map and self.map.problem:
            inputs[self.map.name].problem = self.map.problem
        return inputs | {name: health for name, health in senders.items() if name not in inputs}

    def declarations(self) -> list[Observation]:
        """An empty observation from each source that the configuration promises."""
        sources = [source for each in self.supervisors for source in each.input.sources()]
        return [Observation(source, {}) for source in dict.fromkeys(sources) if self._expected]

    def close(self) -> None:
        for supervisor in self.supervisors:
            supervisor.close()
