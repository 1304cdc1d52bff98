"""Checks one sensor's gap against its closing speed: the first must change as the second says."""

from math import inf, nan

MEMORY_S = 1.5
LONGEST_PAUSE_S = 2.5
JUMP_M = 3.0
"""A gap that leaps by more than this, unlike the step before, is that of another vehicle."""
STEP_FADE = 0.97
LARGEST_STEP_MPS = 3.0
STEP_HELD_S = 0.25

# Beyond this tolerance the closing speed is left out at once, but nobody is told yet.
TOLERANCE_M = 0.8
TOLERANCE_SIGMAS = 4.0
TOLERANCE_SHARE = 0.35

# Real sensors disagree with themselves for a moment. A wrong sign or unit keeps the same ratio.
MOVED_M = 0.6
WRONG_RATIO = 1.8
LARGEST_RATIO = 5.0
SAME_RATIO = 0.2
WRONG_AFTER_S = 1.5
TRUST_S = 8.0
MOST_TRUST = 3.0
"""Such faults are mostly there from the start, so after agreement in motion it takes longer."""
DOUBTED_AFTER_S = 8.0
RIGHT_SHARE = 0.25
"""A wrong sign or unit agrees with a steady gap, so only agreement in motion clears it."""

# One of the two keeps exactly the same value.
STUCK_AFTER_S = 1.0
STUCK_M = 0.6
STUCK_BIAS_MPS = 0.1
FROZEN_AFTER_S = 0.6
FIRST_FROZEN_AFTER_S = 1.2
FROZEN_M = 1.5
FIRST_FROZEN_M = 3.0
"""Until the gap has changed a few times, it may be coarse, or repeated by a logger."""
KNOWN_CHANGES = 5

STUCK = "it stays the same, and the gap does not follow it"
REVERSED = "its sign is opposite to the change in the gap"
UNRELATED = "it does not match the change in the gap"
GAP_FROZEN = "it stays the same, although the closing speed says that it changes"


class ClosingCheck:
    """A gap that still changes is believed before the closing speed, as it needs no other."""

    def __init__(self) -> None:
        self.doubted = False
        """The two disagree, or did so lately, and the closing speed should not be used."""
        self.problem = ""
        """What is wrong with the closing speed, once the disagreement has lasted."""
        self.gap_frozen = False
        self.step_mps = 0.0
        """The size of the closing speed's steps, if it is coarse."""
        self._time_s = -inf
        self._gap_m = self._rel_mps = self._gap_rate_mps = self._ratio = nan
        self._by_gap_m = self._by_speed_m = self._span_s = 0.0
        """How far the lead has lately moved away according to each, and in what time."""
        self._held_s = self._held_m = self._step_m = 0.0
        """For how long the gap has held, how far it should have moved, and its usual step."""
        self._same_s = self._strayed_m = 0.0
        """For how long the closing speed has held, and how far the gap has strayed from it."""
        self._changes = 0
        self._trust = 1.0
        self._wrong_s = self._doubted_s = 0.0

    @property
    def gap_rate_mps(self) -> float:
        """The relative speed, roughly, from the gap alone."""
        return self._by_gap_m / self._span_s if self._span_s else 0.0

    def interrupt(self) -> None:
        """The next gap may be that of another vehicle."""
        self._time_s = -inf
        self.gap_frozen = False

    def add(self, time_s: float, gap_m: float, rel_speed_mps: float, noise_m: float) -> None:
        dt, moved_m = time_s - self._time_s, gap_m - self._gap_m
        changed_mps = rel_speed_mps - self._rel_mps
        expected_m = (rel_speed_mps - changed_mps * 0.5) * dt
        self._time_s, self._gap_m, self._rel_mps = time_s, gap_m, rel_speed_mps
        noise_m *= TOLERANCE_SIGMAS
        if not (0.0 < dt < LONGEST_PAUSE_S and self._follow_gap(dt, moved_m, expected_m, noise_m)):
            self._restart()
            return
        noise_m += self._step_m
        if changed_mps:
            self._note_change(abs(changed_mps))
        else:
            self._hold_speed(dt, moved_m - expected_m, noise_m)
        kept = MEMORY_S / (MEMORY_S + dt)
        self._span_s = self._span_s * kept + dt
        self._by_gap_m = by_gap_m = self._by_gap_m * kept + moved_m
        self._by_speed_m = by_speed_m = self._by_speed_m * kept + expected_m
        error_m = abs(by_gap_m - by_speed_m)
        if error_m > MOVED_M or self._wrong_s or self.doubted:
            self._judge(dt, error_m - noise_m, max(abs(by_gap_m), abs(by_speed_m)))
        elif self._trust < MOST_TRUST and abs(by_gap_m) > 2.0 * MOVED_M:
            self._trust += dt / TRUST_S

    def _restart(self) -> None:
        self._by_gap_m = self._by_speed_m = self._span_s = self._doubted_s = 0.0
        self._held_s = self._held_m = self._strayed_m = 0.0
        self.doubted, self.gap_frozen = bool(self.problem), False

    def _follow_gap(self, dt: float, moved_m: float, expected_m: float, noise_m: float) -> bool:
        """False if this is another vehicle's gap."""
        rate_mps, self._gap_rate_mps = self._gap_rate_mps, moved_m / dt
        if not moved_m:
            self._held_s += dt
            self._held_m += expected_m
            known = self._changes >= KNOWN_CHANGES
            if self._held_s > (FROZEN_AFTER_S if known else FIRST_FROZEN_AFTER_S):
                limit_m = (FROZEN_M if known else FIRST_FROZEN_M) + 2 * self._step_m
                self.gap_frozen |= abs(self._held_m) > limit_m
            return True
        jump_m = JUMP_M + noise_m + abs(self._held_m)
        if abs(moved_m - expected_m) > jump_m and not abs(moved_m - rate_mps * dt) < jump_m:
            return False
        # A coarse or slow gap catches up in one step, and may lag by as much again.
        self._step_m *= STEP_FADE
        if self._held_s:
            self._step_m = max(self._step_m, 0.0 if self.gap_frozen else abs(moved_m))
            self._held_s = self._held_m = 0.0
            self.gap_frozen = False
        self._changes += 1
        return True

    def _note_change(self, change_mps: float) -> None:
        stepped = self._same_s > STEP_HELD_S and self.problem != STUCK
        if change_mps < (LARGEST_STEP_MPS if stepped else self.step_mps):
            self.step_mps = change_mps
        self._same_s = self._strayed_m = 0.0

    def _hold_speed(self, dt: float, strayed_m: float, noise_m: float) -> None:
        self._same_s += dt
        self._strayed_m += strayed_m
        if self._same_s >= STUCK_AFTER_S and not self._held_s:
            allowed_m = STUCK_M + noise_m + (STUCK_BIAS_MPS + self.step_mps) * self._same_s
            if abs(self._strayed_m) > allowed_m:
                self.problem, self._wrong_s, self.doubted = STUCK, WRONG_AFTER_S, True

    def _judge(self, dt: float, error_m: float, moved_m: float) -> None:
        """`error_m` is the part of the disagreement that noise does not explain."""
        apart = error_m > TOLERANCE_M + TOLERANCE_SHARE * moved_m
        if not self._held_s:
            self._doubted_s = self._doubted_s + dt if apart else 0.0
            ratio = self._by_speed_m / self._by_gap_m if self._by_gap_m else inf
            if error_m > MOVED_M and _is_wrong(ratio):
                self._note_wrong(dt, ratio)
            elif self._doubted_s > DOUBTED_AFTER_S and not self.problem:
                self.problem, self._wrong_s = UNRELATED, WRONG_AFTER_S
            elif not apart and self._same_s < STUCK_AFTER_S:
                self._recover(dt, moved_m > MOVED_M and abs(ratio - 1) < RIGHT_SHARE)
        self.doubted = apart or bool(self.problem)

    def _note_wrong(self, dt: float, ratio: float) -> None:
        if not self.problem and not abs(ratio / self._ratio - 1) < SAME_RATIO:
            self._ratio, self._wrong_s = ratio, 0.0
        self._wrong_s = min(self._wrong_s + dt / self._trust, WRONG_AFTER_S)
        if self._wrong_s == WRONG_AFTER_S and not self.problem:
            scaled = f"it is {ratio:.1f} times the change in the gap"
            self.problem = REVERSED if ratio < 0 else scaled

    def _recover(self, dt: float, agreeing: bool) -> None:
        if agreeing or (self.problem in (STUCK, UNRELATED) and not self._same_s):
            self._wrong_s = max(self._wrong_s - dt, 0.0)
            if not self._wrong_s:
                self.problem = ""


def _is_wrong(ratio: float) -> bool:
    """Whether the closing speed, over the change in the gap, looks like a wrong sign or unit."""
    size = max(abs(ratio), 1 / abs(ratio)) if ratio else inf
    return size < WRONG_RATIO if ratio < 0 else WRONG_RATIO < size < LARGEST_RATIO
