"""The loop of every camera command: pictures to a reader, and its signals to the outputs."""

import logging
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import cv2
import msgspec

from safegap.camera.devices import Device, device_named
from safegap.camera.feed import DaemonLink
from safegap.camera.live import Camera
from safegap.camera.reader import Reader, SignalsT
from safegap.camera.video import Video, VideoFrame, VideoOutput, in_real_time
from safegap.support.systemd import Watchdog, succeed_on_sigterm
from safegap.transport.endpoints import INPUT

log = logging.getLogger(__name__)


class Outputs(NamedTuple):
    json: bool = False
    to: str | None = None
    """The daemon's input: an address, 'live' or 'none'. By default only a camera feeds it."""
    overlay: Path | None = None

    def endpoint(self, source: str) -> str | None:
        name = self.to or ("live" if device_named(source) else "none")
        return {"live": INPUT, "none": None}.get(name, name)


def run(source: str, reader: Reader[SignalsT], outputs: Outputs) -> None:
    """Reads a file to its end, or a camera until the process is stopped."""
    cv2.setNumThreads(1)  # The other cores are the daemon's.
    device, endpoint = device_named(source), outputs.endpoint(source)
    with ExitStack() as stack:
        stack.callback(reader.close)
        overlay = feed = None
        frames, rate_hz = _open(device or Path(source), reader.rate_hz, outputs.json, stack)
        if outputs.overlay:
            overlay = stack.enter_context(closing(VideoOutput(outputs.overlay, rate_hz)))
        if endpoint:
            link = DaemonLink(endpoint, reader.source, reader.message(reader.unknown))
            feed = stack.enter_context(closing(link))
            log.info("sending to %s, where a daemon with [input] must listen", endpoint)
        started_s = frames.started_s if isinstance(frames, Camera) else time.monotonic()
        if feed and not device:
            frames = in_real_time(frames, rate_hz, started_s)
        watchdog = Watchdog()
        for time_s, picture in frames:
            if picture is None:
                reader.wait(time_s)
            signals = reader.unknown if picture is None else reader.read(picture, time_s)
            # To the daemon, unknown means that the camera sees nothing of use, which is ordinary.
            # Only silence tells it that the camera has failed, which the driver must hear of.
            if feed and picture is not None:
                feed.send(reader.message(signals), started_s + time_s)
            if outputs.json:
                line = msgspec.json.encode({"time_s": round(time_s, 3), **signals._asdict()})
                print(line.decode(), flush=True)
            if overlay and picture is not None:
                overlay.add(reader.draw(picture, signals))
            watchdog.feed(("no picture" if picture is None else signals).__str__)
            del picture  # The next one can then take its memory.
    if not outputs.json:
        print(f"{device.name if device else source}: {reader.summary()}")


def _open(
    source: Device | Path, camera_rate_hz: int, quiet: bool, stack: ExitStack
) -> tuple[Iterable[VideoFrame], float]:
    if not isinstance(source, Path):
        succeed_on_sigterm()
        return stack.enter_context(closing(Camera(source, camera_rate_hz))), camera_rate_hz
    video = Video(source)
    if quiet:
        return video, video.rate_hz
    from safegap.support.progress import progress_bar  # A camera saves its 3 MB.

    progress = stack.enter_context(progress_bar())
    return progress.track(video, video.length or None, description="Reading"), video.rate_hz
