"""`worm lift`: plan a lift, find the heaviest load, and print a body file."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from worm_bringup.builtin import CONFIG
from worm_bringup.cli.output import (
    animate_option,
    json_option,
    out_option,
    prepare_out,
    print_json,
    print_table,
    progress,
    write_csv,
)
from worm_common.errors import InputError

if TYPE_CHECKING:
    from lift_planner.body.body import Body
    from lift_planner.planning.plan import Plan
    from lift_planner.planning.task import Start

_body_option = click.option(
    "--body", default="paper", metavar="NAME|FILE", help="paper (the default), desk or a YAML file."
)
_TASK_OPTIONS = (
    click.option("--load-at", metavar="X,Z", help="Where the load is, in m from the ankle."),
    click.option("--load-height", metavar="Z", help="The load's height in m. The stance is free."),
    click.option("--start", metavar="D1,D2,...", help="Start angles in degrees, or A or B."),
    click.option("--balanced-grip", is_flag=True, help="Keep balance in the grip unloaded too."),
    _body_option,
    click.option("--max-torque", multiple=True, metavar="JOINT=NM", help="Change a torque limit."),
    click.option("--margin", metavar="M", help="How far the ZMP stays inside the foot."),
    json_option,
    out_option,
    animate_option,
)


def _task_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_TASK_OPTIONS):
        command = option(command)
    return command


@click.group()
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
@click.option("--min-duration", metavar="S", help="Take this long, for less strain.")
@click.option("--slack", metavar="SHARE", help="Let the static peak rise for speed. Default 0.01.")
@_task_options
def plan(payload: Any, method: str, datum: str | None, **options: Any) -> None:
    """Plan one lift, from --load-at, --load-height or --start.

    \b
    worm lift plan --payload 20 --load-at 0.4,0.2 --out out/lift
    worm lift plan --payload 20 --start A --method rdk
    """
    from lift_planner import Pace, plan_lift, plan_rdk

    paces = [field.name for field in dataclasses.fields(Pace)]
    others = [*paces, "load_at", "load_height", "balanced_grip", "margin"]
    if method == "optimal" and datum is not None:
        raise InputError("--datum: only --method rdk has a datum.")
    if method == "rdk" and (unused := [name for name in others if options[name]]):
        raise InputError(f"{_option(unused[0])}: --method rdk takes no such option. Give --start.")
    with _reporting(options["as_json"]):
        body, start = _read_task(options)
        pace = Pace(**{name: options[name] for name in paces if options[name] is not None})
        if method == "rdk":
            found = plan_rdk(payload, start, body, datum or "wrist")
        else:
            found = plan_lift(payload, start, body, pace)
    _show(found, {"method": method}, [], options)


@lift.command()
@click.option("--up-to", default="500", metavar="KG", help="The most to try. Default 500.")
@_task_options
def capacity(up_to: Any, **options: Any) -> None:
    """Find the heaviest load that a slow lift can raise, and the joint that decides it.

    \b
    worm lift capacity --load-height 0.2
    """
    from lift_planner import find_capacity

    with _reporting(options["as_json"]), progress("Searching") as advance:
        body, start = _read_task(options)
        found = find_capacity(start, body, up_to, advance)
    limit = "--up-to" if found.limited_by == "up_to" else found.limited_by
    rows = [("capacity", f"{found.payload:.5g} kg, limited by {limit}")]
    _show(found.plan, {"limited_by": found.limited_by}, rows, options)


@lift.command(name="body")
@_body_option
def print_body(body: str) -> None:
    """Print a body as a YAML file, to edit into your own."""
    from lift_planner.body.body import find_body
    from worm_common.settings import to_yaml

    click.echo(to_yaml(find_body(body, CONFIG / "lift")), nl=False)


def _read_task(options: dict[str, Any]) -> tuple[Body, Start]:
    from lift_planner import START_A, START_B, Start
    from lift_planner.body.body import find_body

    body = find_body(options["body"], CONFIG / "lift")
    if options["margin"] is not None:
        body = dataclasses.replace(body, margin=options["margin"])
    for change in options["max_torque"]:
        joint, equals, limit = change.rpartition("=")
        if not equals:
            raise InputError(f"--max-torque: expected JOINT=NM, such as {body.joints[0]}=300.")
        body = body.with_link(joint, max_torque=limit)
    at, height, angles = (options[name] for name in ("load_at", "load_height", "start"))
    if [at, height, angles].count(None) != 2:
        raise InputError("Give exactly one of --load-at X,Z, --load-height Z and --start D1,D2,...")
    named = {"A": START_A, "B": START_B}.get((angles or "").upper())
    start = Start(_listed(at), height, named or _listed(angles), options["balanced_grip"])
    prepare_out(options["out"], options["animate"])
    return body, start


def _listed(text: str | None) -> Any:
    """Split at semicolons, which leaves decimal commas whole, or else at commas and spaces."""
    if text is None:
        return None
    return re.split(";" if ";" in text else r"\s*,\s*|\s+", text.strip("()[] "))


def _option(key: str) -> str:
    name = key.split("[")[0]
    return "--start" if name == "angles_deg" else f"--{name.replace('_', '-')}"


@contextmanager
def _reporting(as_json: bool) -> Iterator[None]:
    """Name the option behind a bad value, and give a failed plan its JSON."""
    from lift_planner import NoLiftError
    from worm_common.settings import SettingError

    try:
        yield
    except SettingError as error:
        raise InputError(f"{_option(error.key)}: {error.problem}") from None
    except NoLiftError as error:
        if as_json:
            why = {"reason": str(error), "cause": error.cause, "limited_by": error.limited_by}
            print_json({"status": "infeasible"} | why)
        raise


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
    x, z = lifter.points(found.angles[0])[-1]
    yield "lift", f"{lifter.payload:.5g} kg from {x:.3f} m ahead of the ankle, {z:.3f} m up"
    grip = zip(lifter.body.joints, np.degrees(found.angles[0]), strict=True)
    yield "grip [deg]", ", ".join(f"{joint} {angle:.1f}" for joint, angle in grip)
    yield "static peak", f"{found.peak:.1%} of the limit, at {found.frailest_joint}"
    if found.lower_bound is None:
        yield "peak output", f"{found.peak_output:.1%} once balanced"
        yield "steps", f"{len(found.angles) - 1}, and the foot moves {found.foot_x[-1]:+.3f} m"
    else:
        yield "lower bound", f"{found.lower_bound:.1%}"
    if found.trajectory is not None:
        torque, speed = worst["torque_share"], worst["speed_share"]
        yield "duration", f"{found.trajectory.duration:.3f} s"
        yield "peak with inertia", f"{torque.value:.1%}, at {torque.part}, at {torque.where:.2f} s"
        yield "peak speed", f"{speed.value:.1%} of the limit, at {speed.part}"
        yield "true ZMP", f"at least {1e3 * worst['zmp_clearance_m'].value:.1f} mm inside the foot"
    yield "planned in", f"{found.seconds:.3g} s"


def _write(found: Plan, summary: dict[str, Any], out: Path, animate: bool) -> None:
    from lift_planner.plots import animate_plan, plot_plan

    (out / "lift.json").write_text(json.dumps(summary))
    columns = found.columns()
    write_csv(out / "lift.csv", list(columns), zip(*columns.values(), strict=True))
    plot_plan(found).savefig(out / "lift.png")
    if animate:
        animate_plan(found, out / "lift.gif")
    click.echo(f"Wrote lift.json, .csv, .png{', .gif' * animate} to {out}", err=True)
