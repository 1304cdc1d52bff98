"""The processor time that `analyze` takes for a tick, on four kinds of drive.

`python -m tests.benchmarks.engine OTHER` also times the checkout in the folder OTHER, such as a
work tree of a release. Each checkout runs in a process of its own, with its own models.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cache
from itertools import islice
from pathlib import Path

from tests.benchmarks.common import DATA

ROOT = Path(__file__).resolve().parents[2]
TICKS_A_TURN = 100
"""The checkouts take short turns, so that a change in the machine's speed hits all alike."""
LEAST_S = 4.0
"""Each kind of drive is run whole, again and again, until it has taken this long."""
DRIVES = {
    "UAH-DriveSet trip": (DATA, "uah-driveset/D1/*-NORMAL-MOTORWAY", 1, ()),
    "RAV4 CAN log": (DATA, "rav4/drive.log", 1, ("toyota-rav4",)),
    "100-Car events": (DATA, "100car/**/HundredCar_Public_*", 12, ()),
    "demo CSV": (ROOT, "tests/reference/drives/demo.csv.gz", 1, ()),
}
"""For each kind: a folder, a pattern, how many of its matches to take, and the profiles."""


def main():
    checkouts = [ROOT, *(Path(folder).resolve() for folder in sys.argv[1:])]
    if missing := [each for each in checkouts if not (each / "edge/safegap").is_dir()]:
        sys.exit(f"{missing[0]}: not a checkout of safegap")
    with ExitStack() as stack:
        workers = [stack.enter_context(start_worker(each)) for each in checkouts]
        print("\nanalyze, processor time a tick")
        for kind in DRIVES:
            if not paths_of(kind):
                print(f"  {kind:20} not found in {DATA}")
                continue
            ours_s, *others_s = seconds_a_tick(workers, kind)
            line = f"  {kind:20} {ours_s * 1e6:6.0f} us"
            for checkout, other_s in zip(checkouts[1:], others_s, strict=True):
                line += f"   {checkout.name}: {other_s * 1e6:4.0f} us, {other_s / ours_s:.2f} times"
            print(line, flush=True)


@cache
def paths_of(kind):
    folder, pattern, count, _ = DRIVES[kind]
    return sorted(folder.glob(pattern))[:count]


def start_worker(checkout):
    return subprocess.Popen(
        [sys.executable, "-c", "from tests.benchmarks.engine import serve; serve()"],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(checkout / "edge")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds_a_tick(workers, kind):
    totals = [[0.0, 0] for _ in workers]
    while totals[0][0] < LEAST_S:
        running = list(zip(workers, totals, strict=True))
        while running:
            running = [each for each in running if take_turn(*each, kind)]
    return [seconds / ticks for seconds, ticks in totals]


def take_turn(worker, total, kind):
    """Add one turn's seconds and ticks to `total`. False once the drives have ended."""
    print(kind, file=worker.stdin, flush=True)
    seconds, ticks = worker.stdout.readline().split()
    total[0] += float(seconds)
    total[1] += int(ticks)
    return int(ticks) == TICKS_A_TURN


def serve():
    """For each kind of drive named on the input, run a turn and print its seconds and ticks."""
    from safegap.drives.options import DriveOptions
    from safegap.inference.models import load_models
    from safegap.messages import State

    try:
        from safegap.analysis.drive import analyze_drive
    except ImportError:  # Version 0.1.0 has it here.
        from safegap.analysis import analyze_drive

    models = load_models()

    def states(kind):
        options = DriveOptions(profiles=DRIVES[kind][-1])
        for path in paths_of(kind):
            messages = analyze_drive(path, options, models)
            yield from (each for each in messages if isinstance(each, State))

    for kind in DRIVES:
        next(states(kind), None)  # Importing a reader is no part of a tick.
    run = None
    for kind in map(str.strip, sys.stdin):
        run = run or states(kind)
        start = time.process_time()
        ticks = sum(1 for _ in islice(run, TICKS_A_TURN))
        print(time.process_time() - start, ticks, flush=True)
        if ticks < TICKS_A_TURN:
            run = None


if __name__ == "__main__":
    main()
