"""Each source's latest value of each signal, and the choice among them."""

from bisect import insort
from math import inf, nan

from safegap.observations import Source
from safegap.signals import SIGNALS, Signal

SHORTEST_LIFETIME_S = 0.7
"""With one tick on top, a fast source that dies is reported within a second."""
MISSED_PERIODS = 3.0
SHORTEST_PERIOD_S = SHORTEST_LIFETIME_S / MISSED_PERIODS
PERIOD_FADE = 0.95

# Sources that are slower than a signal's usual lifetime allows.
SLOWEST_PERIOD_S = 12.0
SLOW_LIFETIME_PERIODS = 1.3
SLOW_MISSED_PERIODS = 2.5

PERISHABLE = ("lead_", "lane_")
"""However slow their source is, these signals say nothing about a few seconds later."""


class Sample:
    """One source's latest value of one signal. It expires when the source falls silent."""

    __slots__ = (
        "_fast",
        "_fast_lifetime_s",
        "_high",
        "_long_interval_s",
        "_low",
        "_perishable",
        "_whole",
        "aside",
        "expires_s",
        "is_stream",
        "longest_s",
        "period_s",
        "signal",
        "source",
        "spec",
        "time_s",
        "value",
    )

    def __init__(self, signal: Signal, source: Source) -> None:
        self.signal, self.source = signal, source
        self.spec = spec = SIGNALS[signal]
        self._low, self._high, self._whole = float(spec.low), float(spec.high), spec.whole
        self.is_stream = spec.stream
        self._perishable = signal.startswith(PERISHABLE)
        self.longest_s = float(spec.lifetime_s)
        if source.rate_hz and not self._perishable:
            self.longest_s = max(spec.lifetime_s, SLOW_MISSED_PERIODS / source.rate_hz)
        self.value = self._long_interval_s = nan
        self.time_s = self.expires_s = -inf
        self.period_s = 0.0
        """Zero until the source's pace is known."""
        self.aside = ""
        """Why the value is not believed, while other evidence contradicts it."""
        self._fast = not spec.stream
        """While its values follow each other closely, there is nothing to learn of its pace."""
        self._fast_lifetime_s = SHORTEST_LIFETIME_S if spec.stream else self.longest_s

    def offer(self, time_s: float, value: float, delay_s: float = 0.0) -> bool:
        """Take the value that arrived at `time_s`, unless it is implausible or too old."""
        if not self._low <= value <= self._high or (self._whole and value % 1.0):
            if value != value:
                self.forget()
            return False
        interval_s = time_s - self.time_s
        if self._fast and interval_s <= SHORTEST_PERIOD_S and not delay_s:
            self.expires_s = time_s + self._fast_lifetime_s
        elif delay_s > self.longest_s:
            return False
        elif interval_s or self.expires_s <= time_s:
            self.expires_s = time_s + self._lifetime_s(interval_s, delay_s)
        self.value = value
        self.time_s = time_s
        return True

    def _lifetime_s(self, interval_s: float, delay_s: float) -> float:
        """Learns the source's pace from this interval between two of its values."""
        longest_s, period_s = self.longest_s, self.period_s
        if not self.is_stream or (interval_s > longest_s and interval_s > SLOWEST_PERIOD_S):
            self.period_s, self._fast = 0.0, not self.is_stream
            return longest_s - delay_s
        # The period is the longest recent interval, so a source that stutters stays alive. One
        # outage only doubles it, so that the next is noticed soon; two in a row are a new pace.
        if not period_s or interval_s <= 2.0 * period_s:
            self._long_interval_s = nan
        elif not interval_s < 2 * self._long_interval_s:
            self._long_interval_s, interval_s = interval_s, 2 * period_s
        self.period_s = period_s = max(interval_s, period_s * PERIOD_FADE, SHORTEST_PERIOD_S)
        self._fast = period_s == SHORTEST_PERIOD_S
        if not self._perishable:
            longest_s = max(longest_s, SLOW_LIFETIME_PERIODS * period_s)
        return min(MISSED_PERIODS * period_s, longest_s - delay_s)

    def at(self, time_s: float) -> float:
        return self.value if time_s <= self.expires_s else nan

    def awaited(self, time_s: float) -> bool:
        """The value has expired, but its source is slow and not yet late with the next."""
        if not -inf < self.expires_s < time_s:
            return False
        declared_s = 1 / self.source.rate_hz if self.source.rate_hz else 0.0
        period_s = max(self.period_s, declared_s)
        return time_s - self.time_s <= (SLOW_MISSED_PERIODS * period_s or SLOWEST_PERIOD_S)

    def forget(self) -> None:
        self.expires_s = -inf


class Candidates(list[Sample]):
    """The samples of one signal, in order of their sources' priority."""

    __slots__ = ()

    def best(self, time_s: float) -> Sample | None:
        """Of equal sources, a stream stays with the first; other signals follow the newest."""
        best = None
        for sample in self:
            if time_s > sample.expires_s or sample.aside:
                continue
            if sample.is_stream:
                return sample
            if best is None or (
                sample.source.priority == best.source.priority and sample.time_s > best.time_s
            ):
                best = sample
        return best

    def at(self, time_s: float) -> float:
        best = self.best(time_s) if self else None
        return nan if best is None else best.value


class Latest:
    def __init__(self) -> None:
        self.candidates = {signal: Candidates() for signal in SIGNALS}
        self._samples: dict[tuple[Source, Signal], Sample] = {}
        self._alone: list[Sample] = []
        self._shared: list[tuple[Signal, Candidates]] = []
        """The signals that one source gives, and those that several do."""
        self._unknown = dict.fromkeys(SIGNALS, nan)

    def sample(self, source: Source, signal: Signal) -> Sample:
        sample = self._samples.get((source, signal))
        if sample is None:
            sample = self._samples[source, signal] = Sample(signal, source)
            candidates = self.candidates[signal]
            insort(candidates, sample, key=lambda each: each.source.priority)
            if len(candidates) == 1:
                self._alone.append(sample)
            elif len(candidates) == 2:
                self._alone = [each for each in self._alone if each.signal != signal]
                self._shared.append((signal, candidates))
        return sample

    def at(self, time_s: float) -> dict[Signal, float]:
        """Every signal from its best live source, and NaN where there is none."""
        values = self._unknown.copy()
        for sample in self._alone:
            if time_s <= sample.expires_s and not sample.aside:
                values[sample.signal] = sample.value
        for signal, candidates in self._shared:
            values[signal] = candidates.at(time_s)
        return values
