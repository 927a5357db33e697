"""`worm lift import` and `worm lift verify`: from a robot's URDF, and back onto it in MuJoCo."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from worm_bringup.builtin import LIFT_BODIES, LIFT_SCENES
from worm_bringup.cli.lift.options import box_option, listed, reporting, scene_option
from worm_bringup.cli.output import (
    animate_option,
    json_option,
    out_option,
    prepare_out,
    print_json,
    print_table,
    progress,
    writing,
)
from worm_common.errors import InfeasibleError
from worm_common.output import results

if TYPE_CHECKING:
    from lift_planner.body.body import Body
    from lift_planner.replay.verify import Replay


@click.command(name="import")
@click.argument("urdf", metavar="ROBOT.urdf")
@click.option(
    "--joints", metavar="A,B+C,...", help="The joints that move, from the ankle on. + joins a pair."
)
@click.option("--grip", metavar="LINK", help="The link at the grip. By default, mid-hand.")
@click.option("--package-path", multiple=True, metavar="DIR", help="Look for meshes here too.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE.yaml|DIR",
    help="Write the body file here, and print a summary.",
)
@json_option
def import_robot(
    urdf: str,
    joints: str | None,
    grip: str | None,
    package_path: tuple[str, ...],
    out: Path | None,
    as_json: bool,
) -> None:
    """Make a body file from a humanoid's URDF, and print it.

    \b
    worm lift import g1.urdf --out g1.yaml
    worm lift plan --body g1.yaml --payload 3 --load-height 0.3
    """
    from lift_planner import import_urdf
    from lift_planner.body.body import body_text, without_defaults

    names = [[name.strip() for name in pair.split("+")] for pair in (joints or "").split(",")]
    body = import_urdf(urdf, [pair for pair in names if any(pair)], grip, package_path)
    if as_json:
        print_json(without_defaults(body))
    elif out is None:
        click.echo(body_text(body), nl=False)
    else:
        _describe(body)
    if out is not None:
        file = out if out.suffix.lower() in (".yaml", ".yml") else out / f"{Path(urdf).stem}.yaml"
        # Each file counts as another command's, so that one robot never outdates another.
        with results.staged(file.parent, f"worm lift import {file.name}") as folder:
            (folder / file.name).write_text(body_text(body), encoding="utf-8")
        click.echo(f"Wrote {file}", err=True)


@click.command()
@click.argument("plan", metavar="PLAN.json|DIR")
@click.option("--body", metavar="NAME|FILE", help="Replay on this body, not the plan's own.")
@box_option
@scene_option
@json_option
@out_option
@animate_option
def verify(plan: str, as_json: bool, out: Path | None, animate: bool, **changes: Any) -> None:
    """Replay a plan in MuJoCo, with its payload and with 10% less and more.

    \b
    worm lift verify out/lift --out out/lift --animate
    """
    from lift_planner import Task
    from lift_planner.body.body import find_body
    from lift_planner.replay.saved import load_lift
    from lift_planner.replay.verify import replay_all
    from lift_planner.task.scene import find_scene

    lift = load_lift(plan, changes["body"] and find_body(changes["body"], LIFT_BODIES))
    if changes["box"] or changes["scene"]:
        scene = find_scene(changes["scene"], LIFT_SCENES) if changes["scene"] else lift.task.scene
        with reporting(as_json):
            lift = lift._replace(task=Task(None, listed(changes["box"]) or lift.task.box, scene))
    prepare_out(out, animate, ["verify.json", "verify.png", "verify.gif"])
    with progress("Replaying") as advance:
        world, replays = replay_all(lift, advance)
    faults = [f"with {run.payload:.4g} kg {fault}" for run in replays for fault in run.faults]
    summary = {
        "status": "failed" if faults else "passed",
        "faults": faults,
        "runs": [run.summary() for run in replays],
    }
    if as_json:
        print_json(summary)
    else:
        header = ("payload", "tilt", "slip", "peak torque", "end error", "contacts", "verdict")
        print_table(map(_row, replays), header)
    if out is not None:
        from lift_planner.replay.pictures import animate_replay, plot_replays

        with writing(out) as folder:
            (folder / "verify.json").write_text(json.dumps(summary))
            plot_replays(world, lift, replays).savefig(folder / "verify.png")
            if animate:
                animate_replay(world, lift, replays[-1], folder / "verify.gif")
    if faults:
        raise InfeasibleError(f"The replay fails: {faults[0]}.")


def _describe(body: Body) -> None:
    rows = [
        (
            link.joint,
            f"{link.mass:.3g} kg",
            f"{link.length:.3f} m",
            f"{link.max_torque:.4g} N m",
            "{:.0f} to {:.0f}".format(*link.range_deg),
            ", ".join(drive.joint for drive in link.drives),
        )
        for link in body.links
    ]
    print_table(rows, ("joint", "mass", "length", "torque", "range [deg]", "the robot's own"))
    held = len(body.robot.held) if body.robot else 0
    click.echo(
        f"{body.mass:.4g} kg. The sole runs from {body.heel:.3f} to {body.toe:.3f} m, "
        f"{body.ankle_height:.3f} m under the ankle. {held} other joints are held still."
    )


def _row(run: Replay) -> tuple[str, ...]:
    values = run.summary()
    return (
        f"{run.payload:.4g} kg",
        f"{values['tilt_deg']:.2f} deg",
        f"{1e3 * values['slip_m']:.1f} mm",
        f"{values['peak']:.1%} at {values['frailest_joint']}",
        f"{1e3 * run.end_error:.0f} mm",
        "; ".join(contact.parts for contact in run.contacts[:3]) or "none",
        "falls" if values["fell"] else "fails" if run.faults else "passes",
    )
