"""`worm sim`, `worm report` and `worm gaits`."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from worm_bringup.cli import output

if TYPE_CHECKING:
    from worm_bringup.result import Result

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
@output.out_option
@output.animate_option
@output.json_option
def sim(
    source: str, overrides: tuple[str, ...], out: Path | None, animate: bool, as_json: bool
) -> int:
    """Simulate the worm. SCENARIO is a YAML file, or ramp, desk, or paper-0 to paper-5."""
    from worm_bringup.scenario import load_scenario

    scenario = load_scenario(source, overrides)
    output.prepare_out(out, animate)
    from worm_bringup.simulation import simulate

    with output.progress("Crawling") as progress:
        result = simulate(scenario, trace=out is not None, progress=progress)
    _present(result, out, animate, as_json)
    return int(result.status != "finished")


@click.command()
@click.argument("bag", type=click.Path(path_type=Path))
@click.option("--scenario", metavar="FILE", help="The robot, if no scenario.yaml is beside BAG.")
@output.out_option
@output.animate_option
@output.json_option
def report(bag: Path, scenario: str | None, out: Path | None, animate: bool, as_json: bool) -> None:
    """Give a recorded run the figures and plots of `worm sim`. BAG is what `record:=` made."""
    from worm_bringup.report import report

    output.prepare_out(out, animate)
    _present(report(bag, scenario), out, animate, as_json)


@click.command()
@scenario_argument
@click.option("--segments", metavar="N", help="The number of segments, up to 40.")
@click.option("--adjacent", is_flag=True, help="Rank only blocks, as the paper does.")
@set_option
@output.out_option
@output.json_option
def gaits(
    source: str,
    segments: str | None,
    adjacent: bool,
    overrides: tuple[str, ...],
    out: Path | None,
    as_json: bool,
) -> None:
    """Rank the paper's gaits by its own measure, for the robot of SCENARIO."""
    from worm_bringup.scenario import load_scenario

    scenario = load_scenario(
        source, [*overrides, *([f"robot.segments={segments}"] if segments else [])]
    )
    output.prepare_out(out)
    from gait_manager.ranking import rank_gaits

    with output.progress("Ranking") as progress:
        ranked = rank_gaits(scenario.robot, scenario.tracking, adjacent, progress=progress)
    if out:
        from worm_bringup.batch_plots import plot_ranking

        plot_ranking(ranked, out / "ranking.png")
        rows = ([" ".join(map(str, g.resting)), g.direction, g.adjacent, g.score] for g in ranked)
        output.write_csv(out / "ranking.csv", ["resting", "direction", "adjacent", "score"], rows)
    if as_json:
        output.print_json({"gaits": [dataclasses.asdict(gait) for gait in ranked]})
        return
    best = {(len(gait.resting), gait.adjacent): gait for gait in reversed(ranked)}
    output.print_table(
        (
            [
                str(count),
                "adjacent" if block else "spread out",
                str(list(g.resting)),
                g.direction,
                f"{g.score:.3f}",
            ]
            for (count, block), g in sorted(best.items())
        ),
        ["resting", "best of", "first set", "direction", "score"],
    )


def _present(result: Result, out: Path | None, animate: bool, as_json: bool) -> None:
    if out:
        from worm_bringup.plots import write_run

        write_run(result, out)
        if animate:
            from worm_bringup import animation

            animation.animate({f"method {result.scenario.method}": result}, out / "worm.gif")
    if as_json:
        output.print_json(result.figures())
        return
    robot = result.scenario.robot
    rows = [
        ["status", f"{result.status}: {result.reason}" if result.reason else result.status],
        ["time", f"{result.time_s:.2f} s"],
        ["distance", f"{result.distance_m:.4g} m (head {result.head_distance_m:.4g} m)"],
        ["peak spike force", f"{result.peak_spike_n:.4g} N of {robot.max_spike_force:g} N"],
        [
            "peak actuator force",
            f"{result.peak_actuator_n:.4g} N of {robot.max_actuator_force:g} N",
        ],
        ["peak strain", f"{result.peak_strain:.3f} of {robot.max_strain:g}"],
        ["peak error norm", f"{1e3 * result.peak_error_m:.3g} mm"],
        ["gait changes", str(len(result.gait_changes))],
    ]
    if result.failed_spikes:
        rows.append(["failed", ", ".join(f"spike {i}" for i in result.failed_spikes)])
    output.print_table([*rows, *([["written to", str(out)]] if out else [])])
