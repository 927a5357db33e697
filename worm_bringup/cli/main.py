"""The `worm` command: its subcommands, and the exit code for each way to fail."""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from worm_bringup.cli.leg.commands import leg
from worm_bringup.cli.lift.commands import lift
from worm_bringup.cli.worm.batch import compare, sweep
from worm_bringup.cli.worm.gaits import gaits
from worm_bringup.cli.worm.identify import identify
from worm_bringup.cli.worm.run import report, sim
from worm_common.errors import InputError, WormError

INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Imports and figures make many objects and little garbage. Python's 700 wastes time on them."""


@click.group(
    commands=[sim, compare, sweep, gaits, report, identify, leg, lift],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="worm_bringup")
def worm() -> None:
    """A crawling worm, a Jansen leg and a lift planner.

    Exit 0: done. Exit 1: the goal is out of reach. Exit 2: bad input.
    """


def main() -> NoReturn:
    """Run the command. A failure is one line on standard error, never a traceback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `timeout` loses no rows
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        sys.exit(worm.main(prog_name="worm", standalone_mode=False))
    except click.ClickException as error:
        message = error.format_message()
        if message.startswith("Usage:"):  # a group called with no subcommand
            click.echo(message)
            sys.exit(0)
        _fail(message, InputError.exit_code)
    except WormError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        _fail(f"{cause}.", InputError.exit_code)
    except click.Abort as abort:
        if isinstance(abort.__cause__, EOFError):  # click takes a cut-off file for Ctrl-D
            _fail(f"a file ends too soon: {abort.__cause__}.", InputError.exit_code)
        click.echo("worm: interrupted.", err=True)
        os._exit(INTERRUPTED)  # Python would wait for the runs that are still in other threads


def _fail(message: str, code: int) -> NoReturn:
    click.echo(f"worm: {' '.join(message.split())}", err=True)
    sys.exit(code)
