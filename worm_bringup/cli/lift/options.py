"""The options that describe a lift, and how their faults are reported."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from worm_bringup.builtin import LIFT_BODIES, LIFT_SCENES
from worm_bringup.cli.output import (
    animate_option,
    json_option,
    out_option,
    prepare_out,
    print_json,
)
from worm_common.errors import InputError

if TYPE_CHECKING:
    from lift_planner.body.body import Body
    from lift_planner.task.task import Start, Task

body_option = click.option(
    "--body", default="paper", metavar="NAME|FILE", help="paper (the default), desk or a YAML file."
)
box_option = click.option("--box", metavar="W,H", help="The load's width and height in m.")
scene_option = click.option(
    "--scene", metavar="NAME|FILE", help="table, shelves, or a YAML file of such things."
)
_TASK_OPTIONS = (
    click.option("--load-at", metavar="X,Z", help="The load's centre, in m from under the ankle."),
    click.option("--load-height", metavar="Z", help="The load's height in m. The stance is free."),
    click.option("--start", metavar="D1,D2,...", help="Start angles in degrees, or A or B."),
    click.option("--place-at", metavar="X,Z", help="Where to put it. By default, overhead."),
    box_option,
    scene_option,
    click.option("--free-stance", is_flag=True, help="Choose where to stand."),
    click.option(
        "--no-collisions", is_flag=True, help="A point load and a thin body: the paper's."
    ),
    click.option("--balanced-grip", is_flag=True, help="Keep balance in the grip unloaded too."),
    body_option,
    click.option("--max-torque", multiple=True, metavar="JOINT=NM", help="Change a torque limit."),
    click.option("--margin", metavar="M", help="How far the ZMP stays inside the foot."),
    json_option,
    out_option,
    animate_option,
)


def task_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_TASK_OPTIONS):
        command = option(command)
    return command


def read_task(options: dict[str, Any]) -> tuple[Body, Start, Task]:
    from lift_planner import START_A, START_B, Start, Task
    from lift_planner.body.body import find_body
    from lift_planner.task.scene import find_scene

    body = find_body(options["body"], LIFT_BODIES)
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
    posture = {"A": START_A, "B": START_B}.get((angles or "").upper()) or listed(angles)
    start = Start(listed(at), height, posture, options["balanced_grip"], options["free_stance"])
    scene = find_scene(options["scene"] or "", LIFT_SCENES)
    place, box = listed(options["place_at"]), listed(options["box"])
    task = Task(place, box, scene, not options["no_collisions"])
    names = ["lift.json", "lift.csv", "lift.png", "lift.gif"]
    prepare_out(options["out"], options["animate"], names)
    return body, start, task


def listed(text: str | None) -> Any:
    """Split at semicolons, which leaves decimal commas whole, or else at commas and spaces."""
    if text is None:
        return None
    return re.split(";" if ";" in text else r"\s*,\s*|\s+", text.strip("()[] "))


def option_name(key: str) -> str:
    name = key.split("[")[0]
    return "--start" if name == "angles_deg" else f"--{name.replace('_', '-')}"


@contextmanager
def reporting(as_json: bool) -> Iterator[None]:
    """Name the option behind a bad value, and give a failed plan its JSON."""
    from lift_planner import NoLiftError
    from worm_common.settings.records import SettingError

    try:
        yield
    except SettingError as error:
        raise InputError(f"{option_name(error.key)}: {error.problem}") from None
    except NoLiftError as error:
        if as_json:
            why = {"reason": str(error), "cause": error.cause, "limited_by": error.limited_by}
            print_json({"status": "infeasible"} | why)
        raise
