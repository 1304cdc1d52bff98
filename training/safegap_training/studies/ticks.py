"""A drive as a table: what the engine sees at each tick."""

from collections.abc import Iterable
from math import nan

import pandas as pd

from safegap.engine.ticks import scenes
from safegap.observations import Step
from safegap.signals import SIGNALS
from safegap_training.truth import FAR_HEADWAY_S


def tick_table(steps: Iterable[Step]) -> pd.DataFrame:
    """Every signal by time, with the lead's filtered relative speed and a finite headway."""
    rows = [
        (
            scene.time_s,
            min(scene.headway_s, FAR_HEADWAY_S),
            -scene.lead.rel_speed_mps if scene.lead else nan,
            *(scene.signals[signal] for signal in SIGNALS),
        )
        for scene in scenes(steps)
    ]
    columns = ["time_s", "headway_s", "closing_mps", *SIGNALS]
    return pd.DataFrame(rows, columns=columns, dtype=float).set_index("time_s")
