"""A live camera. Only its newest picture is kept, and it is reopened when it fails."""

import logging
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import cv2
import numpy as np

from safegap.camera.devices import Device
from safegap.camera.pictures import Picture
from safegap.camera.video import RateLimit, VideoFrame
from safegap.errors import SourceError

log = logging.getLogger(__name__)

SILENCE_S = 0.5
FROZEN_S = 1.0
REOPEN_S = 1.0
COVERED_RANGE = 32
"""The grey levels of a covered camera span less than this, and they may well not change."""


class Camera:
    def __init__(self, device: Device, rate_hz: int) -> None:
        self._device, self._rate_hz = device, rate_hz
        self._newest: queue.Queue[VideoFrame] = queue.Queue(maxsize=1)
        self._closed = threading.Event()
        self._problem = ""
        self._sample: Picture = np.empty(0)
        self._limit = RateLimit(rate_hz)
        self.started_s = time.monotonic()
        """The monotonic time from which the frames' times count."""
        device.open(rate_hz)
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[VideoFrame]:
        latest_s = -1.0
        while self._thread.is_alive():
            try:
                time_s, picture = self._newest.get(timeout=SILENCE_S)
            except queue.Empty:
                yield time.monotonic() - self.started_s, None
                continue
            if time_s > latest_s:
                latest_s = time_s
                yield time_s, picture
            del picture  # The next one can then take its memory.
        raise SourceError(f"{self._device.name}: its reader has stopped")

    def close(self) -> None:
        self._closed.set()
        self._thread.join(timeout=2)

    def _watch(self) -> None:
        is_open = True
        while not self._closed.is_set():
            try:
                if not is_open:
                    self._device.open(self._rate_hz)
                self._read()
            except (SourceError, cv2.error) as error:
                if str(error) != self._problem:
                    log.warning("%s (reopening it until it works)", error)
                self._problem = str(error)
            self._device.release()
            is_open = False
            self._closed.wait(REOPEN_S)

    def _read(self) -> None:
        changed_s = time.monotonic()
        while not self._closed.is_set():
            taken_s, picture = self._device.read()
            sample = picture[::8, ::8].copy()
            # A working sensor is noisy. A stuck one would go on showing a safe road.
            if not np.array_equal(sample, self._sample) or np.ptp(sample) < COVERED_RANGE:
                self._sample, changed_s = sample, taken_s
                self._offer(taken_s - self.started_s, picture)
            elif taken_s - changed_s > FROZEN_S:
                raise SourceError(f"{self._device.name}: the picture is frozen")
            del picture

    def _offer(self, time_s: float, picture: Picture) -> None:
        if self._problem:
            log.info("%s: working again", self._device.name)
            self._problem = ""
        if not self._limit.allows(time_s):
            return
        with suppress(queue.Empty):
            self._newest.get_nowait()
        self._newest.put_nowait((time_s, picture))
