"""`worm sim` and `worm report`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from worm_bringup.builtin import SCENARIO_FILE, TRACE_FILE
from worm_bringup.cli import output
from worm_common.compiling.payback import run_plain
from worm_common.files import was_read

if TYPE_CHECKING:
    from worm_bringup.closed_loop.result import Result

_RUN_FILES = TRACE_FILE, "motion.png", "loads.png", "gait.png", "worm.gif"
_ROUTE_FILE, _FILM_FILE = "route.png", "mujoco.gif"
_MOST_LISTED = 20

scenario_argument = click.argument("source", default="ramp", metavar="[SCENARIO]")
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a key, as robot.mass=1.2.",
)


@click.command()
@scenario_argument
@set_option
@output.plugin_option
@output.out_option
@output.animate_option
@output.json_option
def sim(
    source: str,
    overrides: tuple[str, ...],
    plugins: tuple[str, ...],
    out: Path | None,
    animate: bool,
    as_json: bool,
) -> int:
    """Simulate the worm.

    SCENARIO is a YAML file, or ramp, desk, xl330, pipe, slalom, or paper-0 to paper-5.
    """
    from worm_bringup.scenario import load_scenario, require_code

    scenario = load_scenario(source, overrides, plugins)
    require_code(scenario)
    steering_files = [_ROUTE_FILE, _FILM_FILE] if scenario.robot.steering else []
    output.prepare_out(out, animate, [SCENARIO_FILE, *_RUN_FILES, *steering_files])
    from worm_bringup.closed_loop.compile_time import compiling_for
    from worm_bringup.studies.yardstick import best_known_speed
    from worm_common.output.second_core import meanwhile

    with (  # the search for a new robot takes a second, and leaves its result in the cache
        meanwhile(lambda: best_known_speed(scenario, scenario.course.length or 0.0)),
        compiling_for([scenario]),
        output.progress("Crawling") as progress,
    ):
        from worm_bringup.closed_loop.simulation import simulate

        result = simulate(scenario, trace=out is not None, progress=progress)
    _print_run(result, as_json)
    if out:
        with output.writing(out) as folder:
            _write_run(result, folder, animate)
    return int(result.status != "finished")


@click.command()
@click.argument("bag", type=click.Path(path_type=Path))
@click.option("--scenario", metavar="FILE", help="The robot, if no scenario.yaml is beside BAG.")
@output.out_option
@output.animate_option
@output.json_option
def report(bag: Path, scenario: str | None, out: Path | None, animate: bool, as_json: bool) -> int:
    """Give a recorded run the figures and plots of `worm sim`.

    BAG is what `record:=` or `worm sim --out` made, or a CSV log as `worm identify` takes it.
    """
    run_plain()
    from worm_bringup.studies.recorded.report import report

    output.prepare_out(out, animate, [*_RUN_FILES, _ROUTE_FILE])
    result = report(bag, scenario)
    _print_run(result, as_json)
    if out:
        with output.writing(out) as folder:
            _write_run(result, folder, animate)
            if was_read(out / SCENARIO_FILE):  # a report may go into its recording's folder
                (folder / SCENARIO_FILE).unlink()
    return int(result.status == "over_limit")


def _write_run(result: Result, folder: Path, animate: bool) -> None:
    import numpy as np

    from worm_bringup.pictures import gait, route, run
    from worm_common.output.second_core import meanwhile
    from worm_common.settings.records import to_yaml

    assert result.trace
    (folder / SCENARIO_FILE).write_text(to_yaml(result.scenario), encoding="utf-8")
    header = ",".join(result.trace.names)

    def whole_run() -> None:
        run.plot_motion(result, folder / "motion.png")
        run.plot_loads(result, folder / "loads.png")

    with meanwhile(whole_run):
        np.savetxt(folder / TRACE_FILE, result.trace.rows, "%.10g", ",", header=header, comments="")
        gait.plot_gait(result, folder / "gait.png")
        if result.trace.steers:
            route.plot_route(result, folder / _ROUTE_FILE)
    if animate and result.film is not None:
        from worm_bringup.pictures import film

        film.render(result, folder / _FILM_FILE)
    if animate:
        from worm_bringup.pictures import animation

        animation.animate({f"method {result.scenario.method}": result}, folder / "worm.gif")


def _print_run(result: Result, as_json: bool) -> None:
    if as_json:
        output.print_json(result.figures())
        return
    robot, error = result.scenario.truth, result.peak_error_m
    speed_limit = f" of {robot.max_link_speed:g} m/s" if robot.max_link_speed else ""
    powers = [f"{power:.4g}" for power in result.peak_link_power_w]
    if len(powers) > _MOST_LISTED:
        powers = [f"up to {max(result.peak_link_power_w):.4g}"]
    best = result.best_known_speed
    share = f", {result.share_of_best:.0%} of the best known {best:.4g} m/s" if best else ""
    measured = "not measured" if error is None else f"{1e3 * error:.3g} mm"
    rows = {
        "status": f"{result.status}: {result.reason}" if result.reason else result.status,
        "limits passed": ", ".join(result.limits_passed) or "none",
        "time": f"{result.time_s:.2f} s",
        "distance": f"{result.distance_m:.4g} m (head {result.head_distance_m:.4g} m)",
        "speed": f"{result.speed_m_s:.4g} m/s{share}",
        "limited by": result.limited_by,
        f"peak {robot.anchor} force": f"{result.peak_spike_n:.4g} N of {robot.max_spike_force:g} N",
        "peak actuator force": f"{result.peak_actuator_n:.4g} N of {robot.max_actuator_force:g} N",
        "peak strain": f"{result.peak_strain:.3f} of {robot.max_strain:g}",
        "peak link speed": f"{result.peak_link_speed:.4g} m/s{speed_limit}",
        "peak error norm": f"{measured}, in a tube of {1e3 * result.tube_m:.3g} mm",
        "mean power": f"{result.mean_power_w:.4g} W ({result.energy_j:.5g} J in all)",
        "peak link power": f"{', '.join(powers)} W",
        "gait changes": str(len(result.gait_changes)),
        "failed": ", ".join(f"spike {i}" for i in result.failed_spikes),
    }
    if robot.steering and result.peak_side_force_n is not None:
        rows["peak side force"] = f"{result.peak_side_force_n:.4g} N of {robot.max_side_force:g} N"
        most = robot.steering.max_angle_deg
        rows["peak steering"] = f"{result.peak_steering_deg:.3g} deg of {most:g} deg"
    if result.route_error_m is not None:
        rows["off the route"] = f"{result.route_error_m:.3g} m at most"
        rows["from the goal"] = f"{result.goal_error_m:.3g} m"
    if math.isnan(result.peak_spike_n):
        rows[f"peak {robot.anchor} force"] = "not logged"
    if math.isnan(result.peak_actuator_n):
        rows["peak actuator force"] = "not logged"
    if math.isnan(result.energy_j):
        rows |= dict.fromkeys(["mean power", "peak link power"], "not logged")
    output.print_table([name, text] for name, text in rows.items() if text)
