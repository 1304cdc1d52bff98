"""The reference stack: what a good engineer would put together from the usual libraries.

python-can with kernel filters and a Notifier, cantools, river and JSON over ZeroMQ. Its decision
loop wakes when a radar sweep completes, and at each tick.
The rules and the one-thread ONNX models are safegap's own, so only the stack differs.
"""

import json
import threading
import time
from unittest.mock import patch

import can
import cantools
import msgspec
import zmq

from safegap.engine.engine import Engine
from safegap.inference.models import load_models
from safegap.messages import topic
from safegap.vehicle.replay_profile import BUILT_IN
from tests.benchmarks.reference_windows import RiverWindow
from tests.helpers import observed

TRACKS = range(0x210, 0x220)
IDS = {"can0": [0x24, 0x25, 0xAA, 0x224, 0x228, 0x614], "can1": [0x123, *TRACKS]}
WHEELS = ("FrontLeft", "FrontRight", "RearLeft", "RearRight")


def cantools_decoders():
    """From safegap's own DBC, so cantools too decodes only the signals that are used."""
    database = cantools.database.load_file(BUILT_IN / "toyota-rav4.dbc")
    decoders = {message.frame_id: message.decode for message in database.messages}
    return decoders | dict.fromkeys(TRACKS, decoders[TRACKS[0]])


class Car:
    """The latest values of a RAV4."""

    def __init__(self):
        self.fresh = {}
        self.swept = threading.Event()
        self._decoders = cantools_decoders()
        self._slots = {}
        self._radar_works = True
        self._identities = {key: slot for slot, key in enumerate(TRACKS)}

    def on_frame(self, key, data):
        signals = self._decoders[key](data, False)
        if "Checksum" in signals:
            total = sum(data[:-1]) + len(data) + (key >> 8) + key
            if total % 256 != signals["Checksum"]:
                return
        if key in TRACKS:
            self._on_track(key, signals)
        elif key == 0x24:
            self.fresh["yaw_rate_dps"] = signals["YawRate"]
            self.fresh["accel_lat_mps2"] = -signals["AccelRight"]
        elif key == 0x25:
            self.fresh["steering_deg"] = signals["Coarse"] + signals["Fine"]
        elif key == 0xAA:
            self.fresh["speed_mps"] = sum([signals[wheel] for wheel in WHEELS]) / 14.4
        elif key == 0x224:
            self.fresh["brake"] = signals["Pressed"]
        elif key == 0x228:
            self.fresh["accel_long_mps2"] = signals["Forward"]
        elif key == 0x123:
            self._radar_works = signals["Status"] == 1 and not signals["PreFault"]
        else:
            self.fresh["turn_signal"] = {1: 1, 2: -1}.get(signals["Side"], 0)

    def _on_track(self, key, signals):
        self._identities[key] += len(TRACKS) * signals["New"]
        track = self._identities[key], signals["Forward"], -signals["Right"], signals["RelSpeed"]
        self._slots[key] = track if signals["Valid"] else None
        if len(self._slots) == len(TRACKS):
            if self._radar_works:
                self.fresh["objects"] = [self._slots[key] for key in TRACKS if self._slots[key]]
            self._slots = {}
            self.swept.set()

    def samples(self):
        fresh, self.fresh = self.fresh, {}
        return observed(**fresh) if fresh else []


def river_engine():
    with patch("safegap.engine.prediction.features.Window", RiverWindow):
        return Engine(load_models())


def main(endpoint, *channels):
    car, engine = Car(), river_engine()
    publisher = zmq.Context().socket(zmq.PUB)
    publisher.bind(endpoint)
    buses = [
        can.Bus(
            channel, "socketcan", can_filters=[{"can_id": key, "can_mask": 0x7FF} for key in keys]
        )
        for channel, keys in zip(channels, IDS.values(), strict=True)
    ]
    can.Notifier(buses, [lambda frame: car.on_frame(frame.arbitration_id, frame.data)])
    start_s = time.monotonic()
    while True:
        car.swept.wait(max(0.0, start_s + engine.next_tick_s - time.monotonic()))
        car.swept.clear()
        for message in engine.step(time.monotonic() - start_s, car.samples()):
            text = json.dumps(msgspec.to_builtins(message))
            publisher.send_multipart([topic(message), text.encode()])
