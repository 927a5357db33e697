"""`worm lift`: plan a lift, find the heaviest load, and print a body file."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from worm_bringup.builtin import LIFT_BODIES
from worm_bringup.cli.lift.options import (
    body_option,
    option_name,
    read_task,
    reporting,
    task_options,
)
from worm_bringup.cli.lift.robot import import_robot, verify
from worm_bringup.cli.output import print_json, print_table, progress, write_csv, writing
from worm_common.compiling.payback import compiling_if_repaid
from worm_common.errors import InputError

if TYPE_CHECKING:
    from lift_planner.planning.plan import Plan

_RDK_COMPILE_TIME, _RDK_OPTION_TIME = {"lift_planner.paper.rdk_steps.greedy_steps": 6.0}, 0.005
"""[s] to compile, and [s] that a plain lift takes for each of the options that a step has."""
_NOT_FOR_RDK = [
    "load_at",
    "load_height",
    "place_at",
    "box",
    "scene",
    "free_stance",
    "balanced_grip",
    "margin",
]


@click.group(commands=[import_robot, verify])
def lift() -> None:
    """Plan how a standing robot lifts a load."""


@lift.command()
@click.option("--payload", required=True, metavar="KG", help="The load's mass.")
@click.option(
    "--method",
    type=click.Choice(["optimal", "rdk"], case_sensitive=False),
    default="optimal",
    help="Ours (the default), or the paper's.",
)
@click.option("--datum", metavar="POINT", help="What rdk raises: wrist (the default) or a joint.")
@click.option("--max-strain", metavar="SHARE", help="Cap on torque over limit, with inertia.")
@click.option("--min-duration", metavar="S", help="Take this long. Default 4.8 on `paper`.")
@click.option("--fastest", is_flag=True, help="The quickest lift with the least peak at rest.")
@click.option("--slack", metavar="SHARE", help="Let --fastest raise that peak. Default 0.01.")
@task_options
def plan(payload: Any, method: str, datum: str | None, **options: Any) -> None:
    """Plan one lift, from --load-at, --load-height or --start.

    \b
    worm lift plan --payload 20 --load-at 0.4,0.2 --out out/lift
    worm lift plan --payload 20 --load-at 0.4,0.15 --place-at 0.5,1.25 --scene shelves
    worm lift plan --payload 20 --start A --method rdk
    """
    from lift_planner import Pace, plan_lift, plan_rdk

    paces = [field.name for field in dataclasses.fields(Pace)]
    others = [*paces, *_NOT_FOR_RDK]
    if method == "optimal" and datum is not None:
        raise InputError("--datum: only --method rdk has a datum.")
    if method == "rdk" and (unused := [name for name in others if options[name]]):
        raise InputError(
            f"{option_name(unused[0])}: --method rdk takes no such option. Give --start."
        )
    if options["slack"] is not None and not options["fastest"]:
        click.echo("--slack counts only with --fastest.", err=True)
    with reporting(options["as_json"]):
        body, start, task = read_task(options)
        pace = Pace(**{name: options[name] for name in paces if options[name] is not None})
        if method == "rdk":
            with compiling_if_repaid(_RDK_COMPILE_TIME, _RDK_OPTION_TIME * 3 ** len(body.links)):
                found = plan_rdk(payload, start, body, datum or "wrist")
        else:
            found = plan_lift(payload, start, body, pace, task)
    _show(found, {"method": method}, [], options)


@lift.command()
@click.option("--up-to", default="500", metavar="KG", help="The most to try. Default 500.")
@task_options
def capacity(up_to: Any, **options: Any) -> None:
    """Find the heaviest load that a slow lift can raise, and the joint that decides it.

    \b
    worm lift capacity --load-height 0.2
    """
    from lift_planner import find_capacity

    with reporting(options["as_json"]), progress("Searching") as advance:
        body, start, task = read_task(options)
        found = find_capacity(start, body, up_to, advance, task)
    limit = "--up-to" if found.limited_by == "up_to" else found.limited_by
    rows = [("capacity", f"{found.payload:.5g} kg, limited by {limit}")]
    _show(found.plan, {"limited_by": found.limited_by}, rows, options)


@lift.command(name="body")
@body_option
def print_body(body: str) -> None:
    """Print a body as a YAML file, to edit into your own."""
    from lift_planner.body.body import body_text, find_body

    click.echo(body_text(find_body(body, LIFT_BODIES)), nl=False)


def _show(
    found: Plan, extra: dict[str, Any], rows: list[tuple[str, str]], options: dict[str, Any]
) -> None:
    summary = found.summary() | extra
    if options["as_json"]:
        print_json(summary)
    else:
        print_table([*rows, *_describe(found)])
    if options["out"] is not None:
        _write(found, summary, options["out"], options["animate"])


def _describe(found: Plan) -> Iterator[tuple[str, str]]:
    import numpy as np

    worst, lifter = found.worst, found.lifter
    (x, z), end = lifter.points(found.angles[[0, -1]])[:, -1]
    load = f"{lifter.payload:.5g} kg"
    if found.task.box:
        load += " in a box of {:g} by {:g} m".format(*found.task.box)
    yield "lift", f"{load}, from {x:.3f},{z:.3f} to {end[0]:.3f},{end[1]:.3f} m from the ankle"
    kind, peak = found.headline
    yield kind, f"{peak.value:.1%} of the limit, at {peak.part}"
    if found.trajectory is not None:
        yield "static peak", f"{found.static_peak:.1%}, if it stopped in its worst posture"
    if found.lower_bound is None:
        yield "peak output", f"{found.peak_output:.1%} once balanced"
        yield "steps", f"{len(found.angles) - 1}, and the foot moves {found.foot_x[-1]:+.3f} m"
    else:
        bounded = "static" if found.fastest or found.trajectory is None else "true"
        yield "lower bound", f"{found.lower_bound:.1%}, on the {bounded} peak"
        if found.foot_x[0]:
            yield "stance", f"the ankle at x = {found.foot_x[0]:.3f} m"
    grip = zip(lifter.body.joints, np.degrees(found.angles[0]), strict=True)
    yield "grip [deg]", ", ".join(f"{joint} {angle:.1f}" for joint, angle in grip)
    if found.trajectory is not None:
        speed = worst["speed_share"]
        yield "duration", f"{found.trajectory.duration:.3f} s"
        yield "peak speed", f"{speed.value:.1%} of the limit, at {speed.part}"
        yield "true ZMP", f"at least {1e3 * worst['zmp_clearance_m'].value:.1f} mm inside the foot"
        yield "friction needed", f"{worst['friction'].value:.2f}"
        yield "load's acceleration", f"at most {worst['load_acceleration_g'].value:.2f} g"
    if gap := worst.get("gap_m"):
        yield "least gap", f"{1e3 * gap.value:.1f} mm, between {gap.part}"
    yield "planned in", f"{found.seconds:.3g} s"


def _write(found: Plan, summary: dict[str, Any], out: Path, animate: bool) -> None:
    from lift_planner.plots import animate_plan, plot_plan

    columns = found.columns()
    with writing(out) as folder:
        (folder / "lift.json").write_text(json.dumps(summary))
        write_csv(folder / "lift.csv", list(columns), zip(*columns.values(), strict=True))
        plot_plan(found).savefig(folder / "lift.png")
        if animate:
            animate_plan(found, folder / "lift.gif")
