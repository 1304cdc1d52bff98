"""A whole van: the daemon with a GPS, a map and the recorder, both cameras, uplink and dashboard.

Real video gives each process's CPU and memory. A rendered approach, played over and over, gives the
delay from a picture to its alert: first as it is, and then with more cameras filling every core.
It needs mosquitto, the driver camera's networks and a detector, and takes three and a half minutes.
"""

import asyncio
import os
import pty
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import aiohttp
import cv2
import numpy as np
import psutil

from safegap.camera.video import Video
from safegap.client import Subscriber
from safegap.messages import State
from safegap.sources.nmea import rmc_sentence
from tests.benchmarks.common import DATA
from tests.benchmarks.played_camera import save_pictures
from tests.benchmarks.road import real_clips
from tests.camera.driver import footage
from tests.camera.road import Pose, save_video
from tests.camera.traffic import RATE_HZ, Scene, Vehicle, real_sprites
from tests.fleet.servers import Broker, free_port, running
from tests.maps import towns

SPEED_MPS, FOV_DEG = 20.0, 70
DRIVING_S, APPROACHING_S = 50, 60
TARGET = ("daemon", "road", "driver")
UNITS = Path(__file__).parents[2] / "deploy"
CONFIG = """\
vehicle = "van-1"
gps.port = "{port}"
map.file = "town.map"
record.folder = "trips"
input.endpoint = "ipc://{folder}/input"
publish.endpoint = "ipc://{folder}/messages"
[uplink]
broker = "{broker.url}"
password_file = "{broker.folder}/van-1.password"
ca_file = "{broker.ca_file}"
folder = "uplink"
"""


def real_road():
    for path in real_clips():
        yield from (picture for _, picture in Video(path).frames(RATE_HZ))


def real_driver():
    for picture in footage.video(DATA, "talking"):
        yield cv2.copyMakeBorder(picture, 0, 0, 106, 107, cv2.BORDER_REFLECT)


def approach():
    """Four seconds: we close on a car from 40 to 15 m, and then the road is empty."""
    scene, sprite = Scene(Pose((1280, 720), FOV_DEG)), real_sprites(DATA)[0]
    for time_s in np.arange(4 * RATE_HZ) / RATE_HZ:
        yield scene.frame(time_s, [Vehicle(40 - 10 * time_s, 0.1, sprite)] * int(time_s < 2.5))


class Van:
    def __init__(self, stack, folder):
        self.stack, self.folder, self.processes = stack, folder, {}
        self.detector = [f"--detector={name}" for name in [os.getenv("SAFEGAP_DETECTOR")] if name]
        self.show(save_pictures(folder / "real", real_road()))
        save_pictures(folder / "driver", real_driver())
        towns.make_map(folder, towns.road(0, 10_000, maxspeed=80))
        self._gps, port = pty.openpty()
        broker = stack.enter_context(running(Broker(folder / "broker")))
        config, messages = folder / "safegap.toml", f"ipc://{folder}/messages"
        config.write_text(CONFIG.format(port=os.ttyname(port), folder=folder, broker=broker))
        self._subscriber = stack.enter_context(Subscriber(messages))
        self._start_s, self._fixes, self._state = time.monotonic(), 0, None

        camera, feed = "tests.benchmarks.played_camera", f"--to=ipc://{folder}/input"
        road = [feed, f"--daemon={messages}", f"--mounting={folder}/mounting", *self.detector]
        web_port = free_port()
        database = f"--database={folder}/fleet.db"
        self.start("collector", "safegap", "collect", database, *broker.collect_options())
        del self.processes["collector"]  # It is the office's, so its cost does not count.
        self.start("daemon", "safegap", "run", f"--config={config}")
        self.start("road", camera, "road", folder / "road", f"--fov={FOV_DEG}", *road)
        self.start("driver", camera, "driver", folder / "driver", feed)
        self.start("uplink", "safegap", "uplink", f"--config={config}")
        self.start(
            "dashboard", "safegap", "dashboard", f"--endpoint={messages}", f"--port={web_port}"
        )
        while not self.is_whole():
            assert time.monotonic() < self._start_s + 90, self._state
            self.drive(1)
        self.page_updates = 0
        threading.Thread(target=asyncio.run, args=[self._be_a_page(web_port)], daemon=True).start()

    async def _be_a_page(self, port):
        """Asks for each update once it has the last, as an open page does."""
        url = f"http://127.0.0.1:{port}/stream"
        async with aiohttp.ClientSession() as session, session.ws_connect(url) as socket:
            await socket.send_str("km")
            async for _ in socket:
                self.page_updates += 1
                await socket.send_str("km")

    def start(self, name, module, *arguments):
        """With its systemd unit's allocator settings, and its priority where we may set that."""
        unit = UNITS / ("safegap.service" if name == "daemon" else f"safegap-{name}.service")
        settings = re.findall(r"(MALLOC_\w+)=(\d+)", unit.read_text() if unit.exists() else "")
        with (self.folder / f"{name}.out").open("w") as output:
            command = [sys.executable, "-m", module, *map(str, arguments)]
            process = psutil.Popen(command, stdout=output, env=os.environ | dict(settings))
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        self.processes[name] = process
        _prioritise(process, unit)

    def show(self, pictures):
        (self.folder / "next").symlink_to(pictures)
        (self.folder / "next").replace(self.folder / "road")

    def is_whole(self):
        assert all(process.poll() is None for process in self.processes.values())
        wanted = ("speed_limit_mps", "face_present", "lane_confidence")
        return self._state and all(self._state.signals.get(name) is not None for name in wanted)

    def drive(self, seconds):
        """Sends ten fixes a second. Gives the times at which collision alerts arrived."""
        until_s, alerts_s = time.monotonic() + seconds, []
        while (now_s := time.monotonic()) < until_s:
            if (wait_s := self._start_s + self._fixes / 10 - now_s) <= 0:
                self._send_fix(now_s - self._start_s)
            elif isinstance(message := self._subscriber.receive(wait_s), State):
                self._state = message
            elif message and (message.kind, message.phase) == ("collision", "start"):
                alerts_s.append(time.monotonic())
        return alerts_s

    def _send_fix(self, time_s):
        self._fixes = int(time_s * 10) + 1
        fix = towns.fix(SPEED_MPS * time_s, speed_mps=SPEED_MPS + 0.05 * np.sin(7 * time_s))
        os.write(self._gps, rmc_sentence(time_s, fix.values))

    def pictures(self, camera, since_s):
        """Rows of when each was taken, and when its result was sent."""
        *lines, _unfinished = (self.folder / f"{camera}.out").read_text().split("\n")
        times = np.loadtxt(lines)
        return times[times[:, 0] >= since_s]

    def cpu_s(self):
        """By process, and by whether the thread only stands in for a camera and its decoder."""
        used = Counter()
        for name, process in self.processes.items():
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                is_capture = (thread / "comm").read_text() == "capture\n"
                used[name, is_capture] += int((thread / "schedstat").read_text().split()[0]) / 1e9
        return used

    def memory_mb(self, name):
        process = self.processes[name]
        peak_kb = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        memory = process.memory_full_info()
        return memory.rss / 1e6, int(peak_kb[1]) * 1024 / 1e6, memory.pss / 1e6


def _prioritise(process, unit):
    nice = unit.exists() and re.search(r"^Nice=(.*)", unit.read_text(), re.MULTILINE)
    try:
        process.nice(int(nice[1]) if nice else 0)
    except psutil.AccessDenied:
        print(f"Not root, so the priority of {unit.name} is not applied")


def print_costs(van):
    van.drive(5)
    before, start_s = van.cpu_s(), time.monotonic()
    van.drive(DRIVING_S)
    used, seconds = van.cpu_s() - before, time.monotonic() - start_s
    assert van.is_whole()
    assert van.page_updates > 9 * DRIVING_S
    rows = {
        name: np.array(
            [used[name, False] / seconds, used[name, True] / seconds, *van.memory_mb(name)]
        )
        for name in van.processes
    }
    totals = {"daemon and cameras": sum(rows[name] for name in TARGET), "all": sum(rows.values())}
    print(f"\n{DRIVING_S} s of real 720p video; shares of one core, and memory in MB")
    print(f"  {'':20}{'CPU':>7}{'capture':>9}{'RSS':>6}{'peak':>6}{'PSS':>6}")
    for name, row in (rows | totals).items():
        print("  {:20}{:7.1%}{:9.1%}{:6.0f}{:6.0f}{:6.0f}".format(name, *row))
    rates = (f"{name} {len(van.pictures(name, start_s)) / seconds:.1f}" for name in TARGET[1:])
    print(f"  Pictures read a second: {', '.join(rates)}")
    print("  The target for the daemon and cameras is 25% and 300 MB, with capture left out.")


def print_delays(van, title):
    van.drive(4)
    psutil.cpu_percent()
    start_s = time.monotonic()
    alerts_s = np.array(van.drive(APPROACHING_S))
    assert len(alerts_s), "no collision alert came"
    taken_s, sent_s = van.pictures("road", start_s - 1).T
    cause = np.searchsorted(sent_s, alerts_s) - 1
    rate_hz = np.sum(taken_s >= start_s) / APPROACHING_S
    print(
        f"\n{title}: cores {psutil.cpu_percent():.0f}% busy, {rate_hz:.1f} road pictures a second"
    )
    print(f"  {'Delay in ms':34}{'count':>6}{'median':>8}{'worst':>8}")
    for name, delays_s in {
        "picture to the camera's result": sent_s - taken_s,
        "the camera's result to the alert": alerts_s - sent_s[cause],
        "picture to the alert": alerts_s - taken_s[cause],
    }.items():
        median, worst = np.percentile(delays_s, (50, 100)) * 1000
        print(f"  {name:34}{len(delays_s):6}{median:8.1f}{worst:8.1f}", flush=True)


def saturate(van):
    """One more road camera for each core, each reading a long video as fast as it can."""
    video = save_video(van.folder / "lap.mp4", approach())
    laps = van.folder / "laps.ffconcat"
    laps.write_text("ffconcat version 1.0\n" + f"file {video.name}\n" * 1000)
    for core in range(os.cpu_count()):
        van.start(f"load {core}", "safegap", "road", laps, "--json", *van.detector)


def main():
    with tempfile.TemporaryDirectory(prefix="safegap-") as name, ExitStack() as stack:
        approaches = save_pictures(Path(name, "approach"), approach())
        van = Van(stack, Path(name))
        _prioritise(psutil.Process(), UNITS / "safegap-sound.service")  # We listen in its place.
        print_costs(van)
        van.show(approaches)
        print_delays(van, "An approach every 4 s")
        saturate(van)
        print_delays(van, "The same, with the machine saturated")
        assert van.is_whole()
