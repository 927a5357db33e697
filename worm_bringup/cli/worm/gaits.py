"""`worm gaits`."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from worm_bringup.cli import output
from worm_bringup.cli.worm.run import scenario_argument, set_option

if TYPE_CHECKING:
    from gait_manager.ranking import RankedGait
    from worm_bringup.studies.steady import SteadyGaits

_FILES = "ranking.csv", "ranking.png", "gait.png", "speed_power.csv", "speed_power.png"
_RUNS = 5
"""Our gaits take about as long as so many runs of the scenario. The ranking compiles nothing."""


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
    """Show our gaits for the robot of SCENARIO, by speed and power, and rank the paper's."""
    from worm_bringup.closed_loop.compile_time import compiling_for
    from worm_bringup.scenario import load_scenario

    scenario = load_scenario(
        source, [*overrides, *([f"robot.segments={segments}"] if segments else [])]
    )
    output.prepare_out(out, names=_FILES)
    click.get_current_context().with_resource(compiling_for([scenario], _RUNS))
    from gait_manager.ranking import check_size, rank_gaits
    from worm_bringup.studies.steady import steady_gaits

    check_size(scenario.robot)
    with output.progress("Crawling") as progress:
        ours = steady_gaits(scenario, progress)
    if not as_json:  # at once, since the ranking of a long worm takes seconds more
        _print_ours(ours)
    with output.progress("Ranking") as progress:
        ranked = rank_gaits(scenario.robot, scenario.tracking, adjacent, progress=progress)
    if as_json:
        output.print_json({"gaits": list(map(dataclasses.asdict, ranked)), "ours": _figures(ours)})
    else:
        _print_ranking(ranked)
    if out:
        with output.writing(out) as folder:
            _write(ranked, ours, folder)


def _figures(ours: SteadyGaits) -> dict[str, Any]:
    return {
        "slope_deg": ours.slope_deg,
        "friction": ours.friction,
        "best_known_speed": ours.best_known_speed,
        "paces": list(map(dataclasses.asdict, ours.paces)),
        "reason": ours.fastest.reason,
    }


def _print_ours(ours: SteadyGaits) -> None:
    best = (
        f" The best known speed is {ours.best_known_speed:.3g} m/s."
        if ours.best_known_speed
        else ""
    )
    click.echo(f"Our gaits on {ours.slope_deg:g} deg with friction {ours.friction:g}.{best}")
    if not ours.paces:
        click.echo(f"None crawls there: {ours.fastest.reason}.")
        return
    header = ["gait", "period [s]", "speed [m/s]", "power [W]", "cost of transport"]
    output.print_table(
        (
            [
                pace.gait,
                *(
                    f"{value:.3g}"
                    for value in (
                        pace.period_s,
                        pace.speed_m_s,
                        pace.mean_power_w,
                        pace.cost_of_transport,
                    )
                ),
                pace.limited_by or "",
                ", ".join(pace.limits_passed) or "none",
            ]
            for pace in ours.paces
        ),
        [*header, "limited by", "limits passed"],
    )


def _print_ranking(ranked: Sequence[RankedGait]) -> None:
    click.echo("\nThe paper's gaits, by its own measure: on 30 deg, with force drives and spikes.")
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


def _write(ranked: Sequence[RankedGait], ours: SteadyGaits, folder: Path) -> None:
    from worm_bringup.pictures.gait import plot_gait, plot_ranking, plot_speed_and_power

    plot_ranking(ranked, folder / "ranking.png")
    rows = ([list(g.resting), g.direction, g.adjacent, g.score] for g in ranked)
    output.write_csv(folder / "ranking.csv", ["resting", "direction", "adjacent", "score"], rows)
    if ours.paces:
        plot_gait(ours.fastest, folder / "gait.png")
        plot_speed_and_power(ours, folder / "speed_power.png")
        paces = [list(vars(pace).values()) for pace in ours.paces]
        output.write_csv(folder / "speed_power.csv", list(vars(ours.paces[0])), paces)
