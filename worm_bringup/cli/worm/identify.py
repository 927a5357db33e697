"""`worm identify`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from worm_bringup.builtin import SCENARIO_FILE
from worm_bringup.cli import output
from worm_common.compiling.payback import run_plain
from worm_common.errors import InfeasibleError

if TYPE_CHECKING:
    from worm_bringup.studies.identify.fit import Identification

_PICTURE = "fit.png"


@click.command()
@click.argument("log", type=click.Path(path_type=Path))
@click.option("--scenario", metavar="FILE", help="The robot, if no scenario.yaml is beside LOG.")
@output.out_option
@output.json_option
def identify(log: Path, scenario: str | None, out: Path | None, as_json: bool) -> int:
    """Fit the robot's description to a run. --out gets the corrected scenario, and a plot.

    LOG is a bag, or a CSV with time, length_j, and any of actuator_j, spike_i and slope_deg.
    """
    run_plain()
    from worm_bringup.studies.identify.fit import identify
    from worm_bringup.studies.recorded.log import read_log, scenario_of
    from worm_common.settings.records import to_yaml

    stated = scenario_of(log, scenario)
    recorded = read_log(log, stated)
    output.prepare_out(out, names=[SCENARIO_FILE, _PICTURE])
    found = identify(recorded, stated)
    if as_json:
        output.print_json(found.figures())
    else:
        _print_findings(found)
    if not found.values:
        raise InfeasibleError("The log shows none of the robot's values.")
    if out:
        from worm_bringup.pictures.identify import plot_fit

        with output.writing(out) as folder:
            (folder / SCENARIO_FILE).write_text(to_yaml(found.corrected()), encoding="utf-8")
            plot_fit(found, folder / _PICTURE)
    elif not as_json:
        click.echo("Add --out DIR for the corrected scenario and a plot.", err=True)
    return 0


def _print_findings(found: Identification) -> None:
    from worm_bringup.studies.identify.fit import UNITS

    rows = []
    for name, unit in UNITS.items():
        stated = found.stated_value(name)
        if name in found.values:
            text = f"{found.values[name]:.3g} +- {found.doubts[name]:.2g} {unit}"
        else:
            text = f"not shown: {found.not_shown[name]}"
        rows.append([name, "" if stated is None else f"{stated:g}", text])
    if found.masses:
        each = ", ".join(f"{mass:g}" for mass in found.masses[:20])
        stated = sum(found.stated.robot.masses)
        rows.append(["mass", f"{stated:g} in all", f"{sum(found.masses):.3g} kg in all: {each}"])
    output.print_table(rows, ["", "stated", "in the log"])
