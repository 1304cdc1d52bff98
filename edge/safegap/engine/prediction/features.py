"""Model inputs by name, from windows that are updated with each new value."""

from collections.abc import Callable, Iterable, Sequence
from math import ceil, nan
from operator import itemgetter

from msgspec import Struct

from safegap.engine.perception.zones import USUAL_BOUNDARIES
from safegap.engine.prediction.quantities import BASIC, FastQuantities, SlowQuantities
from safegap.engine.scene import Scene
from safegap.engine.settings import Boundaries
from safegap.engine.windows import ORDER_STATISTICS, STATISTICS, Window
from safegap.inference.feature_names import QUANTITIES, SUMMARIES, Fast, Slow, parse_feature
from safegap.signals import TICK_HZ

LEAST_KNOWN_SHARE = 1 / 6
LEAST_KNOWN = 5
"""A window with fewer known values than both of these says nothing."""

_FAST_COLUMNS = {name: column for column, name in enumerate(Fast._fields)}
_SLOW_COLUMNS = {name: column for column, name in enumerate(Slow._fields)}
_NOTHING = (nan,) * len(SUMMARIES)
_OTHERS, _SLOW = slice(BASIC, len(Fast._fields)), slice(len(Fast._fields), len(QUANTITIES))

Row = Sequence[float]
Reader = Callable[[], Row]
ReaderFactory = Callable[[Sequence[str]], Reader]


class KeptWindow(Struct):
    window: Window
    column: int
    """Where its quantity is in `Fast` or `Slow`."""
    least_known: int
    places: slice
    """Where its summaries are in the list of all features."""


class Features:
    """Keeps only the windows that its readers have been asked for before the first tick.

    Ticks wait until the next reading or whole second, as a window takes several at less cost.
    """

    def __init__(self, boundaries: Boundaries = USUAL_BOUNDARIES) -> None:
        self._fast_windows: dict[tuple[str, int], KeptWindow] = {}
        self._slow_windows: dict[tuple[str, int], KeptWindow] = {}
        self._fast_quantities = FastQuantities(boundaries)
        self._slow_quantities: SlowQuantities | None = None
        self._waiting: list[Row] = []
        self._scene: Scene | None = None
        self._keeps_others = False
        """Whether a window needs more than the basic quantities at every tick."""
        self._values = [nan] * len(QUANTITIES)
        """The quantities, and then the summaries of each window."""

    def tick(self, scene: Scene) -> None:
        fast, self._scene = self._fast_quantities.tick(scene), scene
        if self._keeps_others:
            fast += self._fast_quantities.others(scene)
        self._waiting.append(fast)
        if self._slow_quantities:
            self._slow_quantities.tick(scene, fast)
        if scene.time_s.is_integer():
            self._take_waiting()
            if self._slow_quantities:
                self._values[_SLOW] = slow = self._slow_quantities.second(scene)
                self._update(self._slow_windows.values(), [slow])

    def statistics_reader(self, quantity: str, seconds: int) -> Callable[[], tuple[float, ...]]:
        """A function that gives a window's statistics, however few of its values are known."""
        window = self._kept(quantity, seconds, in_order=True).window

        def read() -> tuple[float, ...]:
            if self._waiting:
                self._take_waiting()
            return window.summaries[: len(STATISTICS)]

        return read

    def reader(self, names: Iterable[str]) -> Reader:
        """A function that gives the named features as of the last tick."""
        values, waiting = self._values, self._waiting
        places = [self._place(name) for name in names]
        # With one place, `itemgetter` would give a number rather than a row.
        pick = itemgetter(*places) if len(places) > 1 else lambda row: [row[at] for at in places]

        def read() -> Row:
            if waiting:
                self._take_waiting()
            return pick(values)

        return read

    def _place(self, name: str) -> int:
        quantity, summary, seconds = parse_feature(name)
        is_slow = quantity in _SLOW_COLUMNS
        if is_slow and self._slow_quantities is None:
            self._slow_quantities = SlowQuantities()
        if not summary:
            return QUANTITIES.index(quantity)
        # A slow window costs little, and in order its mean of equal values is exact.
        in_order = summary in ORDER_STATISTICS or is_slow
        start: int = self._kept(quantity, seconds, in_order).places.start
        return start + SUMMARIES.index(summary)

    def _kept(self, quantity: str, seconds: int, in_order: bool) -> KeptWindow:
        if quantity in _FAST_COLUMNS:
            windows, column = self._fast_windows, _FAST_COLUMNS[quantity]
            length = seconds * TICK_HZ
            self._keeps_others |= column >= BASIC
        else:
            windows, column, length = self._slow_windows, _SLOW_COLUMNS[quantity], seconds
        kept = windows.get((quantity, seconds))
        if kept is None:
            least_known = min(LEAST_KNOWN, ceil(length * LEAST_KNOWN_SHARE))
            places = slice(len(self._values), len(self._values) + len(SUMMARIES))
            self._values += _NOTHING
            kept = KeptWindow(Window(length, in_order), column, least_known, places)
            windows[quantity, seconds] = kept
        elif in_order and not kept.window.in_order:
            kept.window = Window(length)
        return kept

    def _take_waiting(self) -> None:
        if self._waiting and self._scene:
            self._values[:BASIC] = self._waiting[-1][:BASIC]
            self._values[_OTHERS] = self._fast_quantities.others(self._scene)
            self._update(self._fast_windows.values(), self._waiting)
            self._waiting.clear()

    def _update(self, windows: Iterable[KeptWindow], rows: Sequence[Sequence[float]]) -> None:
        values, columns = self._values, list(zip(*rows, strict=True))
        for kept in windows:
            window = kept.window
            window.extend(columns[kept.column])
            values[kept.places] = _NOTHING if window.count < kept.least_known else window.summaries
