"""One turn of the decision loop: read every input, step the engine, publish, record."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from msgspec.structs import replace

from safegap.config import Config
from safegap.daemon.inputs import Inputs
from safegap.daemon.provenance import provenance_of
from safegap.daemon.stalls import STALL_S, drop_stale_messages
from safegap.engine.engine import Engine
from safegap.inference.models import ModelSet, load_what_works
from safegap.messages import Message, Origin, State, encode, topic
from safegap.observations import CLOCK, Observation
from safegap.recording.recorder import Recorder, Sent
from safegap.recording.trip_writer import TripWriter
from safegap.transport.publisher import Publish, blocking_publisher, publisher


class Daemon:
    """Reads no clock: `now_s` is the computer's time when live, and the drive's in a replay."""

    def __init__(
        self,
        config: Config,
        inputs: Inputs,
        models: ModelSet,
        origin: Origin = "live",
        publish: Publish | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self.config = config
        self.inputs = inputs
        self.recorder = recorder
        self.driver = config.driver
        """The next trip starts with this name."""
        self.on_step: list[Callable[[float, list[Observation]], None]] = []
        self.outputs: list[Callable[[Message], None]] = []
        """Each is shown what is published."""
        self._models = models
        self._origin = origin
        self._publish = publish
        self.start_trip(0.0)

    @property
    def next_tick_s(self) -> float:
        return self.trip_start_s + self._engine.next_tick_s

    def start_trip(self, now_s: float) -> None:
        """A fresh engine, as `analyze` will have when it reads the trip's recording."""
        self._engine = Engine(self._models, self.config.warnings)
        self.trip_start_s = now_s
        names = replace(self.config.names, trip=str(uuid.uuid4()), driver=self.driver)
        # The engine learns these from its first step, so that a recording holds them too.
        self._opening = [Observation(CLOCK, {}, names=names), *self.inputs.declarations()]
        if self.recorder:
            self.recorder.start_trip()

    def end_trip(self) -> None:
        sent = self._send(self._engine.finish(), now_s=0.0)
        if self.recorder:
            self.recorder.add_messages(sent)
            self.recorder.end_trip()

    def step(self, now_s: float, observations: list[Observation]) -> None:
        time_s = round(now_s - self.trip_start_s, 6)
        if self._opening:
            observations, self._opening = self._opening + observations, []
        messages = self._engine.step(time_s, observations)
        sent = self._send(messages, now_s) if messages else []
        if self.recorder:
            self.recorder.add(time_s, observations, self.inputs.recent_frames, sent)
        self.inputs.recent_frames.clear()
        for listener in self.on_step:
            listener(time_s, observations)

    def _send(self, messages: list[Message], now_s: float) -> Sent:
        for message in messages:
            if isinstance(message, State):
                message.origin = self._origin
                self.inputs.motion.speed_mps = message.signals["speed_mps"]
                if message.time_s.is_integer():
                    message.sources = self.inputs.health(now_s)
        encoded = [(message, encode(message)) for message in messages]
        for message, text in drop_stale_messages(encoded, now_s - self.trip_start_s - STALL_S):
            if self._publish:
                self._publish(topic(message), text)
            for output in self.outputs:
                output(message)
        return encoded


@contextmanager
def open_daemon(config: Config, origin: Origin) -> Iterator[Daemon]:
    """A demo or a replay waits for its subscribers and its disk. A live daemon cannot."""
    is_live = origin == "live"
    with ExitStack() as stack:
        inputs = stack.enter_context(closing(Inputs(config, expected=is_live)))
        open_publisher = publisher if is_live else blocking_publisher
        publish = stack.enter_context(open_publisher(config.publish))
        models = load_what_works(config.models)
        recorder = None
        if config.record:
            writer = TripWriter(config.record, provenance_of(config, models.hashes, origin))
            stack.callback(writer.close)
            recorder = Recorder(config.record, writer)
        daemon = Daemon(config, inputs, models, origin, publish, recorder)
        stack.callback(daemon.end_trip)
        yield daemon
