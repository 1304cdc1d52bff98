"""A warning is its detector and one entry in the table. Nothing else has to know of it."""

from safegap.alerts import WARNINGS
from safegap.analysis.tally import Tally
from safegap.engine.engine import Engine
from safegap.engine.warnings import break_due
from safegap.engine.warnings.detector import AlertRequest
from safegap.inference.models import ModelSet
from safegap.messages import Alert, decode, encode
from tests.scenarios.driving import between, drive


class Rain:
    def __init__(self, warning, settings):
        self._text = warning.text

    def available(self, senses):
        return True

    def judge(self, scene, prediction):
        return AlertRequest(self._text, {}, sound=True) if scene.signals["wipers"] == 1 else None


def test_a_new_entry_is_judged_sounded_and_counted(monkeypatch):
    monkeypatch.setattr(break_due, "Rain", Rain, raising=False)
    entry = WARNINGS["break_due"]._replace(detector="break_due:Rain", text="Wet road")
    monkeypatch.setitem(WARNINGS, "rain", entry)
    steps = drive(5, speed_mps=20, wipers=between(2, 3, 1, 0))
    messages = [decode(encode(message)) for message in Engine(ModelSet()).run(steps)]
    first = next(message for message in messages if isinstance(message, Alert))
    assert (first.kind, first.time_s, first.text, first.audible) == ("rain", 2, "Wet road", True)
    tally = Tally()
    for message in messages:
        tally.add(message)
    assert tally.sounds["rain"] == 1
