"""Two vehicles in one lane. The lead brakes evenly, and stays put once it has stopped."""

from math import inf, sqrt

NEAREST_M = 0.1
GRIP_MPS2 = 12.0
"""No tyre gives more. Anything harder is a jolt or a wrong measurement."""


def time_to_collision(
    gap_m: float, closing_mps: float, lead_mps: float, braking_mps2: float
) -> float:
    """If we hold our speed. `braking_mps2` is the lead's, and not negative."""
    gap_m = max(gap_m, NEAREST_M)
    both = closing_mps + sqrt(closing_mps * closing_mps + 2 * braking_mps2 * gap_m)
    if both <= 0:
        return inf
    time_s = 2 * gap_m / both
    if time_s * braking_mps2 <= lead_mps:
        return time_s
    own_mps = lead_mps + closing_mps
    return (gap_m + lead_mps * lead_mps / (2 * braking_mps2)) / own_mps if own_mps > 0 else inf


def needed_braking(gap_m: float, closing_mps: float, lead_mps: float, braking_mps2: float) -> float:
    """The even deceleration, starting now, that just avoids contact."""
    gap_m = max(gap_m, NEAREST_M)
    if closing_mps > 0 and 2 * gap_m * braking_mps2 <= closing_mps * lead_mps:
        return braking_mps2 + closing_mps * closing_mps / (2 * gap_m)  # it is still moving then
    if braking_mps2 <= 0:
        return 0.0
    own_mps = lead_mps + closing_mps
    return own_mps * own_mps / (2 * gap_m + lead_mps * lead_mps / braking_mps2)
