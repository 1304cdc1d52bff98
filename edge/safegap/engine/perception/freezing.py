"""Spots a value that used to be noisy and has stopped changing."""

from math import nan

FROZEN = "it has stopped changing while the vehicle drives on"
DRIVING_MPS = 3.0
"""More slowly than this, the world around the vehicle may really stand still."""

NOISY_REVERSALS = 6
LONGEST_RUN = 3
"""Noise turns round within this many changes. A real or simulated manoeuvre does not."""
HOLDS = 8.0
"""A value is frozen when it has held for this many times its longest recent hold."""
HOLD_FADE = 0.998
THAWING_CHANGES = 4


class FreezeWatch:
    """An exactly steady value that never was noisy is a simulation, and no fault."""

    __slots__ = (
        "_fine",
        "_held_s",
        "_is_fine",
        "_longest_s",
        "_reversals",
        "_rising",
        "_run",
        "_shortest_s",
        "_thawed",
        "_value",
        "frozen",
        "time_s",
    )

    def __init__(self, shortest_s: float, fine: float) -> None:
        """A value that never changes by less than `fine` is coarse, and may hold for any time."""
        self._shortest_s, self._fine = shortest_s, fine
        self.frozen = self._rising = self._is_fine = False
        self.time_s = self._value = nan
        self._held_s = self._longest_s = 0.0
        self._reversals = self._run = self._thawed = 0

    @property
    def noisy(self) -> bool:
        return self._reversals >= NOISY_REVERSALS

    def add(self, time_s: float, value: float, driving: bool, must_change: bool = False) -> bool:
        """Whether it is frozen now. With `must_change`, it need not have been noisy."""
        step, dt = value - self._value, time_s - self.time_s
        self.time_s, self._value = time_s, value
        if not step:
            if driving:
                self._held_s += 1.0 if dt > 1.0 else dt
                if self._held_s > self._shortest_s and self._held_s > HOLDS * self._longest_s:
                    self.frozen = must_change or (self.noisy and self._is_fine)
            return self.frozen
        if self.frozen:
            self._thawed += 1
            if self._thawed < THAWING_CHANGES and step == step:
                return True
            self._thawed, self.frozen = 0, False
        elif self._held_s > self._longest_s:
            self._longest_s = self._held_s
        self._longest_s *= HOLD_FADE
        self._held_s = 0.0
        if not self._is_fine:
            self._is_fine = abs(step) < self._fine
        if self._reversals < NOISY_REVERSALS:
            self._count_reversal(step > 0)
        return False

    def _count_reversal(self, rising: bool) -> None:
        if rising != self._rising:
            self._reversals += self._run <= LONGEST_RUN and self._longest_s < self._shortest_s
            self._rising, self._run = rising, 0
        self._run += 1
