"""The `safegap` command. Each subcommand is imported only when it is run."""

import importlib
import logging
import signal
import sys
from typing import Any

import click

from safegap import __version__
from safegap.errors import SafegapError

COMMANDS = {
    "demo": ("safegap.cli", "Run a simulated drive through the whole service"),
    "run": ("safegap.cli", "Run the daemon"),
    "replay": ("safegap.cli", "Play a drive onto a bus, or into a daemon"),
    "analyze": ("safegap.cli", "Run the engine over recorded drives"),
    "watch": ("safegap.cli", "Follow a daemon in the terminal"),
    "dashboard": ("safegap.cli", "Serve the driver and engineer views"),
    "sound": ("safegap.cli", "Play a daemon's alerts on a computer with no screen"),
    "report": ("safegap.cli", "Write a trip or fleet report"),
    "uplink": ("safegap.cli", "Send a vehicle's trips, incidents and health to a broker"),
    "collect": ("safegap.cli", "Store what vehicles send, or recordings, in a database"),
    "export": ("safegap.cli", "Write a drive as a drive CSV"),
    "doctor": ("safegap.cli", "Check an installation and say how to mend it"),
    "draft": ("safegap.cli", "Draft a vehicle profile from a DBC and a log"),
    "map": ("safegap.cli", "Compile an OpenStreetMap extract into a file of speed limits"),
    "keygen": ("safegap.cli", "Make a key pair for publishing to a network"),
    "road": ("safegap.cli", "Turn a forward camera or video into lanes and the vehicle ahead"),
    "lanes": ("safegap.cli", "Turn a camera or video into lane signals"),
    "driver": ("safegap.cli", "Turn a camera on the driver into attention signals"),
    "download": ("safegap.cli", "Get a camera's neural networks from their makers"),
    "train": ("safegap_training.cli", "Build the models"),
    "evaluate": ("safegap_training.cli", "Score the models and the warnings"),
    "study": ("safegap_training.cli", "Rerun a paper"),
}
EXTRA_OF_MODULE = {
    "ai_edge_litert": "driver",
    "asammdf": "mf4",
    "osmium": "maps",
    "pyarrow": "tables",
    "paho": "uplink",
    **dict.fromkeys(["psycopg", "sqlalchemy"], "fleet"),
    **dict.fromkeys(["av", "cv2", "onnx", "pooch"], "camera"),
    "distributed": "cluster",
    **dict.fromkeys(["imblearn", "matplotlib", "pandas", "scipy", "skl2onnx", "sklearn"], "train"),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"{COMMANDS[cmd_name][0]}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, job) for name, (_, job) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except SafegapError as error:
            problem = str(error)
        except OSError as error:
            problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except ModuleNotFoundError as error:
            if error.name not in EXTRA_OF_MODULE:
                raise
            extra = EXTRA_OF_MODULE[error.name]
            problem = f"this needs the '{extra}' extra: in the checkout, pip install '.[{extra}]'"
        click.echo(f"safegap: {problem}", err=True)
        raise SystemExit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def safegap() -> None:
    """Real-time driver-safety warnings. They advise; they never control the vehicle."""


def main() -> None:
    logging.basicConfig(format="safegap: %(message)s")
    logging.getLogger("safegap").setLevel(logging.INFO)
    # Unwind on SIGTERM as on Ctrl-C, so that files and sockets are closed.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    # Where asammdf is installed python-can imports it, and pandas with it: 1.5 s and 70 MB.
    # Hidden, it costs nothing until the MF4 reader asks for it.
    sys.modules["asammdf"] = None  # type: ignore[assignment]
    safegap()
