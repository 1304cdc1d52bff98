"""Five statistics of 16 signals, a tick, beside river and numpy."""

import numpy as np
import pytest

from safegap.engine.windows import Window
from tests.benchmarks.common import best_times, print_times
from tests.benchmarks.reference_windows import river_statistics

SIGNALS = 16
TICKS = 3500
"""No multiple of a length, or a second round would bring the very values that are leaving."""


def main():
    for length in (300, 3000):
        stream = np.random.default_rng(length).normal(0, 1, (length + TICKS, SIGNALS)).cumsum(0)
        contenders = {
            "safegap": with_safegap,
            "river": with_river,
            "numpy from scratch": with_numpy,
        }
        ticks = {name: make(length) for name, make in contenders.items()}
        rows = stream.tolist()
        results = [[tick(row) for row in rows[:length]][-1] for tick in ticks.values()]
        for result in results[1:]:
            assert np.array(result) == pytest.approx(np.array(results[0])[:, :5])
        work = {name: run(tick, rows[length:]) for name, tick in ticks.items()}
        print_times(f"Windows of {length} samples, a tick", best_times(work, rounds=3), TICKS)


def run(tick, rows):
    def work():
        for row in rows:
            tick(row)

    return work


def with_safegap(length):
    windows = [Window(length) for _ in range(SIGNALS)]

    def tick(row):
        for window, value in zip(windows, row, strict=True):
            window.extend((value,))
        return [window.summaries for window in windows]

    return tick


def with_river(length):
    windows = [river_statistics(length) for _ in range(SIGNALS)]

    def tick(row):
        result = []
        for (variance, low, high, median), value in zip(windows, row, strict=True):
            variance.update(value)
            low.update(value)
            high.update(value)
            median.update(value)
            spread = variance.obj
            result.append(
                (spread.mean.get(), spread.get() ** 0.5, low.get(), high.get(), median.get())
            )
        return result

    return tick


def with_numpy(length):
    ring, ticks = np.zeros((length, SIGNALS)), iter(range(10**9))

    def tick(row):
        ring[next(ticks) % length] = row
        return np.array([ring.mean(0), ring.std(0), ring.min(0), ring.max(0), np.median(ring, 0)]).T

    return tick
