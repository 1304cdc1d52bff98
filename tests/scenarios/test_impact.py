"""Crashes, and the jolts and sensor faults that must not pass for one."""

import random
from math import cos, pi, sin

import pytest

from safegap.units import METRES_A_DEGREE
from tests.scenarios.driving import alerts, between, drive, sounds, states, times


def impacts(steps):
    return alerts(steps, "impact")


@pytest.mark.parametrize("axis", ["accel_long_mps2", "accel_lat_mps2"])
def test_a_crash_between_two_ticks_is_seen_at_the_next(axis):
    start, end = impacts(drive(25, 100, speed_mps=15, **{axis: between(10.02, 10.08, -150, 0)}))
    assert (start.time_s, start.audible) == (10.1, False)
    assert (end.reason["peak_mps2"], end.reason["duration_s"]) == (150, 0.06)
    assert (end.reason["speed_change_mps"], end.reason["speed_mps"]) == (9, 15)


def test_a_crash_is_told_as_it_unfolds_and_never_from_later_samples():
    found = states(drive(12, 100, speed_mps=15, accel_long_mps2=between(10.01, 10.25, -150, 0)))
    shown = {each.time_s: each.alerts for each in found}
    assert not shown[10.0]
    assert (shown[10.1][0].kind, shown[10.1][0].reason["duration_s"]) == ("impact", 0.1)


def test_one_hard_sample_counts_when_the_vehicle_stops_and_not_when_it_drives_on():
    jolt = between(10, 10.1, -250, 0)
    found = impacts(drive(20, speed_mps=between(0, 10, 25, 0), accel_long_mps2=jolt))
    assert times(found, "start") == [10] and not sounds(found)
    assert not impacts(drive(20, speed_mps=25, accel_long_mps2=jolt))


def test_being_hit_from_behind_while_standing_is_an_impact():
    assert impacts(drive(15, speed_mps=0, accel_long_mps2=between(10, 10.1, 18, 0)))


def test_a_rebound_is_part_of_the_same_crash():
    def accel(time_s):
        return {10.0: -60, 10.1: -40, 10.8: 130}.get(time_s, 0)

    start, end = impacts(drive(30, speed_mps=between(0, 10, 12, 0), accel_long_mps2=accel))
    assert (start.time_s, end.reason["peak_mps2"]) == (10, 130)


@pytest.mark.parametrize("braking_mps2", [0, -6])
def test_a_pothole_is_no_impact_even_while_braking(braking_mps2):
    def accel(time_s):
        shake = 30 * sin(2 * pi * 15 * (time_s - 6)) if 6 <= time_s < 7 else 0
        return shake + (braking_mps2 if time_s > 5 else 0)

    def speed(time_s):
        return 25 + braking_mps2 * max(time_s - 5, 0)

    assert not impacts(drive(9, 200, speed_mps=speed, accel_long_mps2=accel))


def test_the_hardest_stop_is_no_impact():
    def speed(time_s):
        return max(22 - 11 * max(time_s - 10, 0), 0)

    assert not impacts(drive(20, speed_mps=speed, accel_long_mps2=between(10, 12, -11, 0)))
    assert not impacts(with_gps(speed, speed))


def test_an_accelerometer_stuck_at_its_limit_gives_one_impact_at_most():
    found = impacts(drive(60, speed_mps=20, accel_long_mps2=between(5, 60, -160, 0)))
    assert len(times(found, "start")) <= 1


def with_gps(true_speed, reported_speed, fix_lost_s=99):
    """A speed at 10 Hz, and a position that wanders a little, once a second."""
    noise, north_m, latitudes = random.Random(0).gauss, 0.0, []
    for tick in range(301):
        north_m += true_speed(tick / 10) / 10
        latitudes.append(48 + (north_m + noise(0, 0.5)) / METRES_A_DEGREE)

    def latitude(time_s):
        return latitudes[int(min(time_s, fix_lost_s)) * 10]

    return drive(30, speed_mps=reported_speed, latitude_deg=latitude, longitude_deg=9.0)


def test_with_no_accelerometer_a_sudden_stop_counts_if_the_position_stops_too():
    stopping = between(0, 10, 22, 0)
    start, _ = impacts(with_gps(stopping, stopping))
    assert start.reason["measured_by"] == "speed" and start.reason["speed_change_mps"] == 22
    assert start.time_s - start.reason["lasted_s"] == pytest.approx(10, abs=1.6)


def test_a_dead_speed_or_a_lost_fix_is_no_impact():
    dying = between(0, 10, 22, 0)
    assert not impacts(with_gps(lambda _: 22, dying))
    assert not impacts(with_gps(lambda _: 22, dying, fix_lost_s=9))
    assert not impacts(drive(30, speed_mps=dying))
    assert states(drive(2, speed_mps=22))[-1].protection["impact"] == "unavailable"


def test_a_wild_sample_raises_nothing_else_and_leaves_no_trace():
    def following(jolt_mps2):
        accel = between(20, 20.1, jolt_mps2, 0)
        return drive(30, speed_mps=20, lead_gap_m=45, lead_rel_speed_mps=0, accel_long_mps2=accel)

    for calm, jolted in zip(states(following(0)), states(following(-900)), strict=True):
        assert (jolted.alerts, jolted.stz, jolted.protection) == ([], calm.stz, calm.protection)
        for name, window in (jolted.windows or {}).items():
            assert window.std == pytest.approx(calm.windows[name].std, abs=3), name


def test_an_accelerometer_that_has_been_set_aside_raises_no_impact():
    # It gives five times the true value, so that an ordinary stop reads as 1.5 g.
    def accel(time_s):
        return 5 * (1.8 * cos(time_s / 3) if time_s < 90 else -3)

    def speed(time_s):
        return 25 + 5.4 * sin(min(time_s, 90) / 3) - 3 * max(time_s - 90, 0)

    assert not impacts(drive(95, speed_mps=speed, accel_long_mps2=accel))
