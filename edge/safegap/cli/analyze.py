import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from safegap.analysis.measures import THRESHOLD_S, Exposure
from safegap.cli.camera_options import Measure
from safegap.cli.options import (
    added_sensor_options,
    config_option,
    drive_options,
    force_option,
    models_option,
)
from safegap.drives.options import DriveOptions
from safegap.messages import Message, State, encode
from safegap.units import KPH

if TYPE_CHECKING:
    from safegap.analysis.tally import Tally


@click.command()
@click.argument("drives", nargs=-1, required=True, metavar="DRIVE...")
@drive_options
@added_sensor_options
@config_option
@models_option
@click.option("--json", "as_json", is_flag=True, help="Print every message, one a line.")
@click.option(
    "--table",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also write a row for each tick, as .csv or .parquet.",
)
@force_option
@click.option(
    "--ttc-threshold",
    "threshold_s",
    type=Measure(0.1, 30),
    default=THRESHOLD_S,
    show_default=True,
    metavar="SECONDS",
    help="The time to collision below which exposure counts.",
)
def analyze(
    drives: tuple[str, ...],
    options: DriveOptions,
    config_path: Path | None,
    models_path: Path | None,
    as_json: bool,
    table: Path | None,
    force: bool,
    threshold_s: float,
) -> None:
    """Run the engine over each DRIVE on its own, as fast as it can.

    A DRIVE is a drive CSV, a CAN log, an NMEA or GPX log, a recording, a UAH-DriveSet trip folder
    or a 100-Car event file. --config supplies the profiles, models and warning settings.
    """
    from safegap.analysis.drive import analyze_drive, models_folder
    from safegap.analysis.table import table_writer, with_rows_written
    from safegap.config import read_config
    from safegap.drives.reading import open_drive
    from safegap.inference.models import load_what_works
    from safegap.support.garbage import collect_rarely

    if options.video and len(drives) > 1:
        raise click.UsageError("--video goes with one drive")
    config = read_config(config_path)
    options = config.drive_options(options)
    jobs = _each_drive(drives, options)
    collect_rarely()
    models_in = cache(load_what_works)
    settings = config.warnings if config_path else None
    progress = not (as_json and sys.stdout.isatty())
    inputs = [*map(Path, drives), options.gps, options.columns]
    with table_writer(table, force, inputs) if table else nullcontext() as write_row:
        for path, name, its_options in jobs:
            opened = open_drive(path, its_options)
            models = models_in(models_folder(path, models_path or config.models))
            messages = analyze_drive(
                path, its_options, models, settings, progress, config.names, opened
            )
            if write_row:
                messages = with_rows_written(messages, write_row, name, opened.timeline)
            if as_json:
                for message in messages:
                    message.drive = name
                    sys.stdout.buffer.write(encode(message) + b"\n")
            else:
                heading = f"{name}, vehicle {its_options.vehicle}" if its_options.vehicle else name
                click.echo(f"{heading}\n{_summary(messages, threshold_s)}")


def _each_drive(
    drives: Iterable[str], options: DriveOptions
) -> list[tuple[Path, str, DriveOptions]]:
    """Every file is looked at now, so that a missing last one does not cost an hour's work."""
    from safegap.drives.reading import each_vehicle

    return [
        (Path(drive), click.format_filename(drive), its_options)
        for drive in drives
        for its_options in each_vehicle(Path(drive), options)
    ]


def _summary(messages: Iterable[Message], threshold_s: float) -> str:
    from safegap.analysis.tally import Tally

    tally, exposure, span_s = Tally(), Exposure(threshold_s), 0.0

    def measured() -> Iterator[Message]:
        nonlocal span_s
        for message in messages:
            if isinstance(message, State):
                exposure.add(message)
                span_s = message.time_s
            yield message

    tally.add_all(measured())
    return _describe(tally, exposure, span_s)


def _describe(tally: "Tally", exposure: Exposure, span_s: float) -> str:
    def shares(ticks: dict[str, int]) -> str:
        parts = [f"{name} {tally.share(count):.0%}" for name, count in ticks.items() if count]
        return ", ".join(parts) or "none"

    alerts = [
        f"{kind} {count} ({tally.sounds[kind]} sounded)"
        for kind, count in tally.alerts.most_common()
    ]
    exposed = "unknown"
    if exposure.watched_s:
        exposed = (
            f"{exposure.time_exposed_s:.1f} s within {exposure.threshold_s:g} s of a collision, "
            f"integrated {exposure.time_integrated_s2:.1f} s²"
        )
    duration = _duration(tally.seconds)
    if span_s > tally.seconds + 1:
        duration = f"{_duration(span_s)} ({duration} without its stops)"
    return (
        f"  drive       {duration}, {tally.distance_m / 1000:.1f} km, "
        f"up to {tally.top_speed_mps / KPH:.0f} km/h\n"
        f"  zone        {shares(dict(tally.levels.most_common()))}\n"
        f"  exposure    {exposed}\n"
        f"  behaviour   {shares(dict(tally.behaviour.most_common()))}\n"
        f"  protection  {shares(dict(tally.protected.most_common()))}\n"
        f"  alerts      {', '.join(alerts) or 'none'}"
    )


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return (
        f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min {seconds} s"
    )
