"""Following the vehicle ahead: a Kalman filter on gap, relative speed and its acceleration."""

from collections.abc import Mapping
from math import inf, isnan, nan, sqrt

from msgspec.structs import replace

from safegap.engine.perception.acceleration import HARDEST_DERIVED_MPS2
from safegap.engine.perception.closing import ClosingCheck
from safegap.engine.perception.noise import NoiseMeter, WanderMeter
from safegap.engine.scene import Lead, OwnMotion
from safegap.observations import RoadObject

JERK_M2PS5 = 4.0
"""How fast the variance of the lead's acceleration grows."""
FIRST_SPEED_MPS = 12.0
FIRST_ACCEL_MPS2 = 1.5
NEAR_M = 20.0
"""Gap noise is taken to grow with the gap plus this."""
GATE_SIGMAS = 4.0
GATE_M = 2.0
GATE_MPS = 1.5
"""Beyond the gate, one measurement is a glitch and two in a row are another vehicle."""
LONGEST_PAUSE_S = 1.5
LONGEST_HOLD_S = 0.45
"""Loggers repeat a slow camera's last gap, which is no new measurement."""
KNOWN_SPEED_MPS = 4.0
"""With a larger error, the relative speed is unknown."""
DOPPLER_GAP_M2 = 0.25
"""Where speed is measured, the gap's wander over the lead's bodywork says nothing about it."""
CONFIRM_S = 0.105
"""A new lead is confirmed by its third measurement at 10 Hz, and within 0.2 s at any more."""
DOUBTED_SPEED_MPS = 2.0
"""The error of the relative speed when the filter goes over to the gap alone."""
DOUBTFUL = 0.5
SLIPPED_MPS2 = -6.5
SLIPPED_AGE_S = 2.5
"""A wandering gap that shows such braking has slipped off the car, and must settle again."""

# A gap that comes in coarse steps.
STEP_M = 0.6
STEP_SIGMAS = 3.5
CLEAN_M = 0.7
"""In more noise than this, a step cannot be told from chance, and does no more harm."""
UNKNOWN_GAP_M2 = 100.0
LARGEST_STEP_M = 4.5
STEP_AFTER_S = 1.6
"""After holding for this long, any change is a step. A slow sensor holds for less."""
STEP_MEMORY_S = 20.0
STEP_VARIANCE = 1 / 10
"""Of a step squared. Rounding gives 1/12, and the error lasts from one sample to the next."""
SPEED_STEP_VARIANCE = 1 / 6
"""The same for a closing speed, where a step would read as the lead braking."""


class LeadTracker:
    def __init__(self, resolution: Mapping[str, float]) -> None:
        """`resolution` holds the steps that the sensor has declared."""
        self.lead: Lead | None = None
        self.check = ClosingCheck()
        self.glitched = False
        self._gap_noise = NoiseMeter(first_guess=0.04, floor=0.002)
        speed_floor = max(
            0.1, resolution.get("lead_rel_speed_mps", 0.0) * sqrt(SPEED_STEP_VARIANCE)
        )
        self._speed_noise = NoiseMeter(first_guess=max(0.3, speed_floor), floor=speed_floor)
        self._wander = WanderMeter()
        self._declared_step_m = resolution.get("lead_gap_m", 0.0)
        self._declared_step_s = resolution.get("lead_headway_s", 0.0)
        self._step_m = 0.0
        self._time_s = self._since_s = self._confirmed_s = self._changed_s = -inf
        self._held_s = 0.0
        """How long the gap kept its value before it last changed."""
        self._reported_m = nan
        self._interrupted = self._doubted = False
        self._state = (0.0, 0.0, 0.0)
        self._covariance = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        """The upper triangle, by rows: gap, speed, acceleration."""

    def measure(
        self, time_s: float, seen: RoadObject, offset_m: float, own: OwnMotion, confirmed: bool
    ) -> None:
        """With `confirmed`, earlier sightings already vouch for this one."""
        gap_m, rel_speed_mps = seen.forward_m, seen.rel_speed_mps
        dt = time_s - self._time_s
        if dt <= 0.0:
            return
        if gap_m != self._reported_m:
            self._held_s, self._changed_s = time_s - self._changed_s, time_s
        if gap_m == self._reported_m and dt < LONGEST_HOLD_S and self._is_repeat(rel_speed_mps):
            if self.lead and not self.lead.confirmed and time_s >= self._confirmed_s:
                self.lead = replace(self.lead, confirmed=True)
            return
        self._reported_m = gap_m
        scale_m = gap_m + NEAR_M
        gap_variance = self._gap_noise.variance * scale_m * scale_m
        if rel_speed_mps == rel_speed_mps:
            rel_speed_mps = self._checked(time_s, seen, gap_variance)
        has_speed = rel_speed_mps == rel_speed_mps
        if has_speed:
            gap_variance += DOPPLER_GAP_M2
        if self._step_m or self._declared_step_m or self._declared_step_s:
            gap_variance = max(gap_variance, self._step_variance(dt, own.speed_mps))
        if not self._follow(time_s, gap_m, gap_variance, rel_speed_mps, own, confirmed):
            return
        self._gap_noise.add(time_s, gap_m, scale_m)
        if has_speed:
            self._correct_speed(rel_speed_mps, seen.rel_speed_sd_mps)
            self._speed_noise.add(time_s, rel_speed_mps)
        gap, speed, accel = self._state
        error = sqrt(self._covariance[3])
        # A sensor that states its error has filtered already, so that does not average out.
        error = seen.rel_speed_sd_mps if has_speed and seen.rel_speed_sd_mps > error else error
        # Beyond this, our own braking may be understated, and would read as the lead surging.
        if not has_speed and own.accel_mps2 > -HARDEST_DERIVED_MPS2:
            self._wander.add(dt if dt < 0.5 else 0.5, accel, error, own.speed_mps)
        doubt = 0.0 if has_speed else self._wander.doubt
        if doubt > DOUBTFUL and accel < SLIPPED_MPS2:
            self._since_s = max(self._since_s, time_s - SLIPPED_AGE_S)
        self.lead = Lead(
            gap,
            speed if error < KNOWN_SPEED_MPS else nan,
            accel,
            error,
            offset_m,
            time_s - self._since_s,
            has_speed,
            doubt,
            time_s >= self._confirmed_s,
        )

    def _follow(
        self,
        time_s: float,
        gap_m: float,
        variance: float,
        rel_speed_mps: float,
        own: OwnMotion,
        confirmed: bool,
    ) -> bool:
        """Take the gap as this vehicle's or as another's. False if it is left out as a glitch."""
        before_s, self._time_s = self._time_s, time_s
        is_new = self._interrupted or time_s - before_s > LONGEST_PAUSE_S
        fits = False
        if time_s - before_s <= LONGEST_PAUSE_S:
            self._predict(time_s - before_s, own.accel_mps2)
            if isnan(rel_speed_mps) and not (is_new or self.glitched or self._wander.doubt):
                self._follow_step(gap_m, variance)
            fits = self._fits(gap_m, variance, rel_speed_mps)
        if fits:
            self._correct_gap(gap_m, variance)
        elif is_new:
            self._start(gap_m, variance, time_s if confirmed else time_s + CONFIRM_S)
        elif self.glitched:
            self._start(gap_m, variance, before_s + CONFIRM_S)
        else:
            self.glitched = True
            return False
        self.glitched = self._interrupted = False
        return True

    def interrupt(self) -> None:
        """What the sensor sees next may well be another vehicle."""
        self._interrupted = True
        self.check.interrupt()

    def _is_repeat(self, rel_speed_mps: float) -> bool:
        return isnan(rel_speed_mps) and not (self.glitched or self._interrupted)

    def _checked(self, time_s: float, seen: RoadObject, gap_variance: float) -> float:
        """The relative speed, or NaN while the gap contradicts it."""
        check = self.check
        noise_m = sqrt(gap_variance) + self._declared_step_m * 0.25
        if seen.rel_speed_sd_mps > 0.0:
            noise_m += seen.rel_speed_sd_mps * 0.5
        check.add(time_s, seen.forward_m, seen.rel_speed_mps, noise_m)
        if check.doubted and not self._doubted:
            self._state = (self._state[0], check.gap_rate_mps, 0.0)
            self._covariance = (4.0, 0.0, 0.0, DOUBTED_SPEED_MPS**2, 0.0, FIRST_ACCEL_MPS2**2)
        self._doubted = check.doubted
        return nan if check.doubted else seen.rel_speed_mps

    def _step_variance(self, dt: float, speed_mps: float) -> float:
        self._step_m *= STEP_MEMORY_S / (STEP_MEMORY_S + dt)
        step_m = max(self._step_m, self._declared_step_m, self._declared_step_s * speed_mps)
        return step_m * step_m * STEP_VARIANCE

    def _follow_step(self, gap_m: float, variance: float) -> None:
        """A small jump is the sensor's next step, or another spot on the car, and is no motion."""
        step_m = abs(gap_m - self._state[0])
        after_hold = self._changed_s == self._time_s and self._held_s > STEP_AFTER_S
        noise_m = 0.0 if after_hold else sqrt(self._covariance[0] + variance)
        if noise_m < CLEAN_M and max(STEP_M, STEP_SIGMAS * noise_m) < step_m < LARGEST_STEP_M:
            # With the gap unknown, the next correction moves nothing else.
            self._covariance = (UNKNOWN_GAP_M2, *self._covariance[1:])
            self._step_m = max(self._step_m, step_m)
            self._gap_noise.interrupt()

    def _start(self, gap_m: float, variance: float, confirmed_s: float) -> None:
        self._since_s, self._confirmed_s = self._time_s, confirmed_s
        self._state = (gap_m, 0.0, 0.0)
        self._covariance = (variance, 0.0, 0.0, FIRST_SPEED_MPS**2, 0.0, FIRST_ACCEL_MPS2**2)
        self._gap_noise.interrupt()
        self._speed_noise.interrupt()

    def _predict(self, dt: float, own_mps2: float) -> None:
        gap, speed, accel = self._state
        gg, gs, ga, ss, sa, aa = self._covariance
        half = dt * dt * 0.5
        relative = accel - own_mps2
        self._state = (gap + speed * dt + relative * half, speed + relative * dt, accel)
        new_ga, new_sa = ga + dt * sa + half * aa, sa + dt * aa
        part_gs = gs + dt * ss + half * sa
        jerk = JERK_M2PS5 * dt
        self._covariance = (
            gg + dt * (gs + part_gs) + half * (ga + new_ga) + jerk * half * half / 5.0,
            part_gs + dt * new_ga + jerk * half * dt * 0.25,
            new_ga + jerk * half / 3.0,
            ss + dt * (sa + new_sa) + jerk * half * 2.0 / 3.0,
            new_sa + jerk * dt * 0.5,
            aa + jerk,
        )

    def _fits(self, gap_m: float, gap_variance: float, rel_speed_mps: float) -> bool:
        gap, speed, _ = self._state
        off_m, off_mps = abs(gap_m - gap), abs(rel_speed_mps - speed)
        if not (off_m > GATE_M or off_mps > GATE_MPS):
            return True
        gg, _, _, ss, _, _ = self._covariance
        if off_m > GATE_M + GATE_SIGMAS * sqrt(gg + gap_variance):
            return False
        spread = sqrt(ss + self._speed_noise.variance) + self.check.step_mps / GATE_SIGMAS
        return not off_mps > GATE_MPS + GATE_SIGMAS * spread

    def _correct_gap(self, gap_m: float, variance: float) -> None:
        gg, gs, ga, _, _, _ = self._covariance
        self._correct(gap_m - self._state[0], gg + variance, gg, gs, ga)

    def _correct_speed(self, rel_speed_mps: float, stated_sd_mps: float) -> None:
        variance = self._speed_noise.variance
        if self.check.step_mps or stated_sd_mps > 0.0:
            # With NaN as a later argument, `max` keeps the measured noise.
            variance = max(variance, self.check.step_mps**2 * SPEED_STEP_VARIANCE, stated_sd_mps**2)
        _, gs, _, ss, sa, _ = self._covariance
        self._correct(rel_speed_mps - self._state[1], ss + variance, gs, ss, sa)

    def _correct(self, surprise: float, variance: float, g: float, s: float, a: float) -> None:
        """`g`, `s` and `a` are the covariances of the measured quantity with each state."""
        gap, speed, accel = self._state
        gg, gs, ga, ss, sa, aa = self._covariance
        kg, ks, ka = g / variance, s / variance, a / variance
        self._state = (gap + kg * surprise, speed + ks * surprise, accel + ka * surprise)
        self._covariance = (
            gg - kg * g,
            gs - kg * s,
            ga - kg * a,
            ss - ks * s,
            sa - ks * a,
            aa - ka * a,
        )
