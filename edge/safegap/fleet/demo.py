"""A simulated fleet. The engine runs on a few short stretches, which are joined into trips."""

import random
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from safegap import __version__
from safegap.analysis.summarizer import Summarizer
from safegap.analysis.summary import Incident, TripSummary
from safegap.analysis.tally import combined
from safegap.engine.engine import Engine
from safegap.fleet.database import Database, open_database
from safegap.fleet.payloads import Health
from safegap.inference.models import load_what_works
from safegap.observations import Step
from safegap.simulation.scenario import Phase, simulate

STRETCHES = {
    "calm": (Phase("", 150, lead_kph=100, headway_s=2.8),),
    "tailgating": (Phase("", 10, 100, 1.6), Phase("", 40, 100, 0.45), Phase("", 20, 100, 2.5)),
    "speeding": (
        Phase("", 10, 115, 2.8),
        Phase("", 40, 145, 2.8, 1.0),
        Phase("", 25, 105, 3.5, 1.0),
    ),
    "late braking": (
        Phase("", 15, lead_kph=100, headway_s=1.7),
        Phase("", 10, lead_kph=45, headway_s=2.0, lead_mps2=6, reaction_s=2.2),
        Phase("", 20, lead_kph=92, headway_s=3.2, lead_mps2=1.2),
    ),
    "weaving": (Phase("", 150, lead_kph=88, headway_s=3.6, weave_m=1.0, weave_period_s=15),),
}
USUAL_ODDS = {
    "calm": 100.0,
    "tailgating": 3.0,
    "speeding": 3.0,
    "late braking": 0.2,
    "weaving": 0.1,
}
GPS_ONLY = frozenset({"speed_mps", "speed_limit_mps", "latitude_deg", "longitude_deg"})
DAYS = 56


class Route(NamedTuple):
    """One driver in one vehicle, every working day."""

    vehicle: str
    driver: str
    habit: str | None = None
    odds: tuple[float, float] = (0, 0)
    """The odds of that habit's stretch, on the first day and on the last."""
    days: range = range(DAYS)
    gps_only_from_day: int = DAYS
    stretches: int = 20


ROUTES = (
    Route("Van 1", "Driver A"),
    Route("Van 2", "Driver B", "tailgating", (10, 40)),
    Route("Van 3", "Driver C", "speeding", (60, 5), gps_only_from_day=0),
    Route("Van 4", "Driver D", "weaving", (4, 4), gps_only_from_day=DAYS - 6),
    Route("Van 5", "Driver E", "late braking", (2, 2), days=range(DAYS - 9)),
    Route("Van 1", "Driver F", days=range(DAYS - 4, DAYS - 1), stretches=2),
)


@contextmanager
def demo_database() -> Iterator[Database]:
    """In memory, with the last weeks of ROUTES."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    with open_database("sqlite://", create=True) as database:
        for route in ROUTES:
            for trip, incidents in simulated_trips(route, today - timedelta(days=DAYS)):
                health = simulated_health(route.vehicle)
                database.store([trip, *incidents, health], trip.utc_at(trip.end_s))
        yield database


def simulated_health(vehicle: str) -> Health:
    return Health(
        vehicle=vehicle,
        versions={"safegap": __version__},
        daemon="up",
        disk_free_mb=9000,
        disk_total_mb=16_000,
    )


def simulated_trips(
    route: Route, first_day: datetime
) -> Iterator[tuple[TripSummary, list[Incident]]]:
    """Two trips on each of the route's days, except Sundays."""
    chance = random.Random(f"{route.vehicle} {route.driver}")
    for day in route.days:
        odds = dict(USUAL_ODDS)
        if route.habit:
            first, last = route.odds
            odds[route.habit] = first + (last - first) * day / route.days.stop
        for hour in (7, 15):
            start = first_day + timedelta(days=day, hours=hour, minutes=chance.randrange(120))
            if start.isoweekday() < 7:
                names = chance.choices(list(odds), list(odds.values()), k=route.stretches)
                stretches = [_stretch(name, day >= route.gps_only_from_day) for name in names]
                yield _trip(str(uuid.UUID(int=chance.getrandbits(128))), route, start, stretches)


def _trip(
    name: str, route: Route, start: datetime, stretches: list[tuple[TripSummary, list[Incident]]]
) -> tuple[TripSummary, list[Incident]]:
    trip = TripSummary(
        trip=name,
        vehicle=route.vehicle,
        driver=route.driver,
        origin="simulated",
        start_utc=start,
        start_s=0,
        end_s=0,
        messages=sum(stretch.messages for stretch, _ in stretches),
        tally=combined(stretch.tally for stretch, _ in stretches),
    )
    incidents = []
    for stretch, found in stretches:
        for incident in found:
            start_s, end_s = (
                round(trip.end_s + at_s, 3) for at_s in (incident.start_s, incident.end_s)
            )
            names = {
                field: getattr(trip, field) for field in ("trip", "vehicle", "driver", "origin")
            }
            times = {"start_s": start_s, "end_s": end_s, "start_utc": trip.utc_at(start_s)}
            incidents.append(replace(incident, position=None, **names, **times))
        trip.end_s += stretch.duration_s
    return trip, incidents


@cache
def _stretch(name: str, gps_only: bool) -> tuple[TripSummary, list[Incident]]:
    steps = simulate(STRETCHES[name])
    messages = list(Engine(_models(None)).run(map(_cut_to_gps, steps) if gps_only else steps))
    summarizer = Summarizer.starting_at(messages[0])
    incidents = [incident for message in messages for incident in summarizer.add(message)]
    return summarizer.summary(), incidents


_models = cache(load_what_works)


def _cut_to_gps(step: Step) -> Step:
    time_s, observations = step
    return time_s, [
        replace(each, values={name: each.values[name] for name in GPS_ONLY & each.values.keys()})
        for each in observations
    ]
