import random

import pytest
from msgspec.structs import asdict, replace

from safegap.analysis.tally import Tally
from safegap.engine.engine import Engine
from safegap.inference.models import load_models
from safegap.messages import State
from safegap.signals import SIGNALS
from safegap.simulation.scenario import simulate


def test_runs_of_states_are_counted_like_each_state_alone():
    chance, messages = random.Random(0), []
    for message in Engine(load_models()).run(simulate()):
        if isinstance(message, State) and chance.random() < 0.3:
            changed = {chance.choice(list(SIGNALS)): chance.choice([None, 0.0, 1.0])}
            message = replace(message, signals=message.signals | changed)
        messages.append(message)
    together, one_by_one = Tally(), Tally()
    together.add_all(messages)
    for message in messages:
        one_by_one.add(message)
    assert one_by_one.shown and one_by_one.driver["yawning"]
    for name, total in asdict(one_by_one).items():
        assert getattr(together, name) == pytest.approx(total), name
