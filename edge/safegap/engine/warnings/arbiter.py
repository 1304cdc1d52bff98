"""Decides which requests are shown, which one sounds, and which one is shown first."""

from collections import defaultdict
from collections.abc import Container, Mapping
from math import inf
from typing import Literal, NamedTuple

from msgspec.structs import replace

from safegap.alerts import WARNINGS, Timing
from safegap.engine.warnings.detector import AlertRequest
from safegap.messages import ActiveAlert, AlertKind, Reason

SAME_TIME_S = 1e-6
BACK_OFF_RESET_S = 600.0
"""After this long with no call for a sound, a cause's rest is back to its first value."""


class AlertChange(NamedTuple):
    phase: Literal["start", "update", "end"]
    alert: ActiveAlert


def _rank(kind: AlertKind) -> int:
    return list(WARNINGS).index(kind)


class BackOff:
    """When one cause may sound again."""

    def __init__(self) -> None:
        self.sounded_text: str | None = None
        """Since this cause was last put on the screen."""
        self._sounded_s = -inf
        self._called_s = -inf
        self._rest_s = 0.0

    def start_sound(self, time_s: float, request: AlertRequest, timing: Timing) -> bool:
        """False if it has to rest. If it may sound, its next rest is longer."""
        if time_s - self._called_s > BACK_OFF_RESET_S:
            self._rest_s = 0.0
        self._called_s = time_s
        wait_s = self._rest_s if request.rests else 0.0
        if request.text == self.sounded_text:
            wait_s += request.repeat_s
        if time_s < self._sounded_s + wait_s:
            return False
        self._rest_s = min(max(2 * self._rest_s, timing.rest_s), timing.longest_rest_s)
        self._sounded_s, self.sounded_text = time_s, request.text
        return True


class Channel:
    """One kind of alert: what is shown, and when it may sound."""

    def __init__(self, kind: AlertKind, muted: bool) -> None:
        self.kind = kind
        self.shown: ActiveAlert | None = None
        self.rank: float = _rank(kind)
        """The lower, the more urgent."""
        self.worst_reason: Reason = {}
        self._warning = WARNINGS[kind]
        self._muted = muted
        self._timing = self._warning.timing
        self._case = ("", False)
        """The cause that is being shown, and whether it is an emergency."""
        self._back_offs: defaultdict[tuple[str, bool], BackOff] = defaultdict(BackOff)
        self._request: AlertRequest | None = None
        self._sounded_s = -inf
        self._severity = -inf

    def being_read(self, time_s: float) -> bool:
        """Whether its sound began so lately that the driver may still be looking for why."""
        return time_s + SAME_TIME_S < self._sounded_s + self._timing.reading_s

    def take(self, time_s: float, request: AlertRequest | None) -> None:
        """Settle which request stands now, and so this channel's rank."""
        self._request = request
        if request is None:
            return
        reason = request.reason
        if request.emergency:
            reason = {**reason, "emergency": True}
            self._request = replace(request, reason=reason)
        self._note_worst(reason)
        case = (request.cause, request.emergency)
        if case == self._case:
            return
        if self.being_read(time_s) and not request.emergency:
            self._request = None  # The cause that sounded stays until it has been read.
            return
        self._back_offs[self._case].sounded_text = None
        self._case, self._sounded_s = case, -inf
        if request.emergency and (emergency := self._warning.emergency):
            self.rank, self._timing = _rank(emergency.outranks) - 0.5, emergency.timing
        else:
            self.rank, self._timing = _rank(self.kind), self._warning.timing

    def next(self, time_s: float, may_sound: bool) -> ActiveAlert | None:
        """What to show now: the very object that is shown already, if nothing has changed."""
        shown, timing, request = self.shown, self._timing, self._request
        now_s = time_s + SAME_TIME_S
        sound_lasts = may_sound and now_s < self._sounded_s + timing.sound_s
        if request is None:
            assert shown is not None
            if now_s >= shown.since_s + timing.shortest_s and not self.being_read(time_s):
                return None
            if sound_lasts or not shown.audible:
                return shown
            return ActiveAlert(self.kind, shown.since_s, False, shown.text, shown.reason)
        audible = may_sound and request.sound and not self._muted
        if audible and sound_lasts and shown and shown.audible:
            return shown
        audible = audible and self._back_offs[self._case].start_sound(time_s, request, timing)
        if audible:
            self._sounded_s = time_s
        elif shown and not shown.audible and request.text == shown.text:
            return shown
        since_s = shown.since_s if shown else time_s
        return ActiveAlert(self.kind, since_s, audible, request.text, request.reason)

    def show(self, alert: ActiveAlert | None) -> AlertChange:
        before, self.shown = self.shown, alert
        if alert is not None:
            return AlertChange("update" if before else "start", alert)
        assert before is not None
        self._severity = self._sounded_s = -inf
        self._back_offs[self._case].sounded_text = None
        ended = ActiveAlert(self.kind, before.since_s, False, before.text, self.worst_reason)
        return AlertChange("end", ended)

    def _note_worst(self, reason: Reason) -> None:
        worst = self._warning.worst
        value = reason.get(worst.key) if worst else None
        severity = -inf if worst is None or value is None else worst.sign * value
        if severity >= self._severity:
            self._severity, self.worst_reason = severity, reason


class Arbiter:
    """A more urgent sound cuts off a lesser one; a lesser one waits for its turn."""

    def __init__(self, muted: Container[AlertKind]) -> None:
        self.active: list[ActiveAlert] = []
        """The alert that sounds, or has just sounded, and then the others by priority."""
        self._channels = {kind: Channel(kind, kind in muted) for kind in WARNINGS}

    def decide(
        self, time_s: float, requests: Mapping[AlertKind, AlertRequest]
    ) -> list[AlertChange]:
        if not (self.active or requests):
            return []
        busy = []
        for kind in requests:
            busy.append(channel := self._channels[kind])
            channel.take(time_s, requests[kind])
        for shown in self.active:
            if shown.kind not in requests:
                busy.append(channel := self._channels[shown.kind])
                channel.take(time_s, None)
        if len(busy) > 1:
            busy.sort(key=lambda channel: channel.rank)
        changes: list[AlertChange] = []
        active: list[ActiveAlert] = []
        may_sound = True
        for channel in busy:
            alert = channel.next(time_s, may_sound)
            if alert is not channel.shown:
                changes.append(channel.show(alert))
            if alert is None:
                continue
            if may_sound and (alert.audible or channel.being_read(time_s)):
                may_sound = False
                active.insert(0, alert)
            else:
                active.append(alert)
        self.active = active
        if len(changes) > 1:
            # A sound stops before the next one starts.
            changes.sort(key=lambda change: change.alert.audible)
        return changes

    def end_all(self) -> list[AlertChange]:
        self.active = []
        return [channel.show(None) for channel in self._channels.values() if channel.shown]
