"""The logs of `candump -L`. python-can's reader is several times slower, and names no line."""

import logging
from collections.abc import Iterable, Iterator
from functools import lru_cache
from io import StringIO
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import TextIO, cast

from safegap.errors import DriveError
from safegap.support.files import read_blocks
from safegap.support.tables import plain_numbers
from safegap.vehicle.frames import ERROR, EXTENDED, LoggedFrame

log = logging.getLogger(__name__)


def read_candump(path: Path) -> Iterator[LoggedFrame]:
    return chain.from_iterable(_frames_by_block(path))


def _frames_by_block(path: Path) -> Iterator[Iterable[LoggedFrame]]:
    drops = 0
    for first, block in read_blocks(path):
        if frames := _usual_frames(block):
            yield frames
        else:
            drops += f"\n{block}".count("\nDROPCOUNT")
            yield _frames_by_line(path, first, block)
    if drops:
        log.warning("%s: candump noted %d times that it had lost frames", path, drops)


def _usual_frames(block: str) -> Iterator[LoggedFrame] | None:
    """A block of classic data frames, taken a column at a time. None for any other."""
    width = 5 if block.endswith((" R\n", " T\n")) else 4  # python-can adds each frame's direction.
    words = block.replace(")", " ").replace("#", " ").split()
    # If any line has another number of words, the brackets do not all fall to the stamps.
    before, *stamps = "".join(words[0::width]).split("(")
    if (
        before
        or not block.endswith("\n")
        or not len(words) / width == len(stamps) == block.count("#")
    ):
        return None
    try:
        keys = list(map(_key_written, words[2::width]))
        payloads = list(map(bytes.fromhex, words[3::width]))
    except ValueError:
        return None
    if None in keys or not (stamps_s := plain_numbers(stamps)):
        return None
    return zip(stamps_s, words[1::width], cast("list[int]", keys), payloads, strict=True)


def _frames_by_line(path: Path, first: int, block: str) -> Iterator[LoggedFrame]:
    for number, line in enumerate(StringIO(block), start=first):
        try:
            stamp, channel, frame, *_ = line.split()
            identity, data = frame.split("#", 1)
            key, mark = _key_written(identity), data[:1]
            if key is None or mark in {"R", "r"}:
                continue
            payload = bytes.fromhex(data[2:] if mark == "#" else data.partition("_")[0])
            stamp_s = float(stamp[1:-1])
            if not (isfinite(stamp_s) and stamp[0] == "("):
                raise ValueError
        except ValueError:
            if line.endswith("\n") and line.strip() and not line.startswith(("#", "DROPCOUNT")):
                raise DriveError(
                    f"{path}, line {number}: expected a frame like '(0.010) can0 123#00FF', "
                    f"as `candump -L` writes, not {line.strip()[:60]!r}"
                ) from None
            if number == 1 and not line.endswith("\n"):
                raise DriveError(f"{path}, line 1: not a CAN log") from None
            if not line.endswith("\n") and line.strip() and line[0] != "#":
                log.warning("%s, line %d: cut short, and left out", path, number)
            continue
        yield stamp_s, channel, key, payload


@lru_cache(maxsize=4096)
def _key_written(identity: str) -> int | None:
    """The key of an id as candump writes it, or None for an error frame."""
    key = int(identity, 16)
    if key & ERROR:
        return None
    if not 0 <= key < ERROR:
        raise ValueError
    return key | EXTENDED if len(identity) > 3 else key


def write_candump(frames: Iterable[LoggedFrame], file: TextIO) -> None:
    for stamp_s, channel, key, data in frames:
        identity = f"{key & ~EXTENDED:08X}" if key & EXTENDED else f"{key:03X}"
        separator = "##0" if len(data) > 8 else "#"
        file.write(f"({stamp_s:.6f}) {channel} {identity}{separator}{data.hex().upper()}\n")
