"""What both pages share. Every value is escaped, so a name or a text is never markup."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import quote

import jinja2

from safegap import __version__, words
from safegap.alerts import PROTECTIONS, WARNINGS
from safegap.analysis.summary import Incident, TripPart, weight_of
from safegap.analysis.tally import Tally
from safegap.drives.clocks import zone_named
from safegap.messages import AlertKind
from safegap.reports import figures
from safegap.words import DISTANCE, SPEED, Units

PAGE_MARK = b'<meta name="generator" content="safegap '
MOSTLY_WATCHED = 0.75


@dataclass(frozen=True)
class Locale:
    """The time zone and the units of a report."""

    zone_name: str = "UTC"
    units: Units = "km"

    @cached_property
    def zone(self) -> tzinfo:
        return zone_named(self.zone_name) or UTC

    @property
    def unit(self) -> str:
        return DISTANCE[self.units].symbol

    def length(self, metres: float | None, digits: int | None = None) -> str:
        """A distance, without its unit."""
        value = None if metres is None else metres / DISTANCE[self.units].size
        return number(value, int(value is not None and value < 100) if digits is None else digits)

    def speed(self, speed_mps: float) -> str:
        return f"{speed_mps / SPEED[self.units].size:.0f} {SPEED[self.units].symbol}"

    def per_100(self, total: float | None, metres: float) -> float | None:
        return figures.per_distance(total, metres, 100 * DISTANCE[self.units].size)

    def day(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        return f"{local:%a} {local.day} {local:%b %Y}"

    def moment(self, moment: datetime) -> str:
        return f"{self.day(moment)}, {moment.astimezone(self.zone):%H:%M}"

    def time(self, part: TripPart, time_s: float, seconds: bool = True) -> str:
        """By the clock, or as elapsed time where the trip has no clock."""
        if (moment := part.utc_at(time_s)) is None:
            return words.clock(time_s)
        return moment.astimezone(self.zone).strftime("%H:%M:%S" if seconds else "%H:%M")

    def explain(self, incident: Incident) -> str:
        sentences = [words.explain(incident.reason, self.units)]
        if (
            incident.top_speed_mps
            and weight_of(incident.kind)
            and "speed_mps" not in incident.reason
        ):
            sentences.append(f"Top speed {self.speed(incident.top_speed_mps)}")
        if not incident.ended:
            sentences.append("Its end was not recorded")
        return " ".join(f"{sentence}." for sentence in sentences if sentence)


def render(template: str, locale: Locale, **values: object) -> str:
    return _templates().get_template(template).render(locale=locale, **values)


def link(target: Path, page: Path) -> str:
    """The address of `target` as seen from `page`."""
    relative = Path(os.path.relpath(target, page.absolute().parent))
    return quote(os.fsencode(relative.as_posix()))


def unwatched(tally: Tally, off: list[AlertKind]) -> tuple[list[str], dict[str, float]]:
    """The warnings that never could work, and the share of each that could for a part only."""
    shares = {
        words.kind_name(kind): figures.watched_share(tally, kind)
        for kind in PROTECTIONS
        if kind not in off
    }
    never = [name for name, share in shares.items() if not share]
    return never, {name: share for name, share in shares.items() if 0 < share < MOSTLY_WATCHED}


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if 0 < seconds < 0.95:
        return f"{max(seconds, 0.1):.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 6000:
        return f"{minutes / 60:,.0f} h"
    if minutes >= 60:
        return "{} h {} min".format(*divmod(round(seconds / 60), 60))
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def number(value: float | None, digits: int = 0) -> str:
    return "" if value is None else f"{value:,.{digits}f}"


def rate(value: float | None) -> str:
    """A little is never shown as none."""
    if not value:
        return number(value)
    return "<0.1" if value < 0.05 else number(value, int(value < 9.95))


def percent(share: float | None) -> str:
    """A little is never shown as none, nor nearly all as all."""
    if share is None:
        return ""
    share = round(share, 9)
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "WARNINGS": WARNINGS,
        "figures": figures,
        "unwatched": unwatched,
        "version": __version__,
    }
    filters = (counted, duration, number, percent, rate, words.kind_name)
    templates.filters |= {function.__name__: function for function in filters}
    return templates
