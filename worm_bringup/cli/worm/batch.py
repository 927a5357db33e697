"""`worm compare` and `worm sweep`."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from worm_bringup.cli import output
from worm_bringup.cli.worm.journal import Journal, Row, place
from worm_bringup.cli.worm.run import scenario_argument, set_option
from worm_common.errors import InputError

if TYPE_CHECKING:
    from worm_bringup.closed_loop.result import Result
    from worm_bringup.scenario import Scenario
    from worm_bringup.studies.cases import Case, Study

_MOST_DRAWN = 10
_MATCHING = 2.0
"""By which the cases on equal terms multiply the work."""
_TABLES = (
    {
        "finished": "finished",
        "time_s": "time [s]",
        "speed_m_s": "speed [m/s]",
        "mean_power_w": "power [W]",
        "cost_of_transport": "cost of transport",
        "limited_by": "limited by",
    },
    {
        "limits_passed": "limits passed",
        "peak_spike_n": "spike [N]",
        "peak_actuator_n": "actuator [N]",
        "peak_link_speed": "link [m/s]",
        "rms_error_m": "RMS error [mm]",
        "tube_m": "tube [mm]",
    },
)


def _seeds_option(default: int) -> Any:
    kind = click.IntRange(1)
    return click.option(
        "--seeds", type=kind, default=default, show_default=True, help="Runs of each case."
    )


@click.command()
@scenario_argument
@click.option("--gait", multiple=True, help="wave, paper or module:name. Repeat for several.")
@click.option("--law", multiple=True, help="feedforward, paper or module:name.")
@click.option("--manager", multiple=True, help="predictive or paper.")
@click.option(
    "--ablation", is_flag=True, help="Add our parts to the paper's one by one, and leave each out."
)
@_seeds_option(5)
@set_option
@output.plugin_option
@output.out_option
@output.animate_option
@output.json_option
def compare(
    source: str,
    ablation: bool,
    seeds: int,
    overrides: tuple[str, ...],
    plugins: tuple[str, ...],
    out: Path | None,
    animate: bool,
    as_json: bool,
    **parts: tuple[str, ...],
) -> None:
    """Run methods on the same robot, course and seeds.

    By default: the paper's, ours, and ours held to the link speed and to the power of the paper's.
    """
    from worm_bringup.studies import comparison
    from worm_bringup.studies.cases import Study

    study = Study(source, overrides, plugins)
    if any(parts.values()):
        compared = comparison.mixes(study, parts)
    else:
        compared = comparison.ablation(study) if ablation else comparison.methods(study)
    matches = not (ablation or any(parts.values()))
    _prepare(study, list(compared.cases.values()), seeds, _MATCHING if matches else 1.0)
    output.prepare_out(out, animate, ["compare.csv", "compare.png", "compare.gif"])
    from worm_bringup.studies.batch import run_cases
    from worm_bringup.studies.equal_terms import add_equal_terms

    with output.progress("Matching the power"):
        known = add_equal_terms(study, compared, trace=out is not None) if matches else {}
    cases, names = compared.cases, list(compared.cases)
    by_index = {names.index(name): result for name, result in known.items()}
    runs = run_cases(study, list(cases.values()), seeds, by_index)
    journal = click.get_current_context().with_resource(Journal(out, "compare"))
    try:
        _collect(runs, len(cases) * seeds, journal, names)
    finally:
        _print(journal.rows, [{"name": name} for name in cases], as_json, compared.notes)
    _require_a_run(journal)
    if out:
        failed = {row["name"] for row in journal.rows if row["status"] == "error"}
        drawn = {name: study.scenario(cases[name]) for name in names if name not in failed}
        with journal.publishing() as folder:
            if drawn:
                _draw(drawn, known, folder, animate)


def _prepare(study: Study, cases: Sequence[Case], seeds: int, growth: float = 1.0) -> None:
    """Refuse what cannot run, and settle whether the rest of the command is compiled."""
    from worm_bringup.closed_loop.compile_time import compiling_for
    from worm_bringup.studies.cases import check_count, some_scenarios

    check_count(len(cases) * seeds)
    sample = some_scenarios(study, cases)
    repeats = growth * seeds * len(cases) / len(sample)
    click.get_current_context().with_resource(compiling_for(sample, repeats))


def _draw(
    scenarios: Mapping[str, Scenario], known: Mapping[str, Result], folder: Path, animate: bool
) -> None:
    from worm_bringup.closed_loop.simulation import simulate
    from worm_bringup.pictures.comparison import plot_side_by_side
    from worm_bringup.studies.comparison import EQUAL_LINK_SPEED, EQUAL_POWER

    results = {
        name: known.get(name) or simulate(scenarios[name], trace=True)
        for name in list(scenarios)[:_MOST_DRAWN]
    }
    plot_side_by_side(results, folder / "compare.png")
    if animate:
        from worm_bringup.pictures import animation

        raced = [name for name in results if name not in (EQUAL_LINK_SPEED, EQUAL_POWER)]
        animation.animate({name: results[name] for name in raced}, folder / "compare.gif")


@click.command()
@scenario_argument
@click.option(
    "--vary", multiple=True, required=True, metavar="KEY=VALUES",
    help="As robot.segments=6,8,10 or robot.mass=0.5:2:4 (first:last:count). Repeat for a grid.",
)  # fmt: skip
@_seeds_option(1)
@set_option
@output.plugin_option
@output.out_option
@output.json_option
def sweep(
    source: str,
    vary: tuple[str, ...],
    seeds: int,
    overrides: tuple[str, ...],
    plugins: tuple[str, ...],
    out: Path | None,
    as_json: bool,
) -> None:
    """Run a scenario over ranges of its keys and over seeds. Ctrl-C keeps what is done."""
    from worm_bringup.studies.cases import Study, combinations, parse_ranges

    ranges = parse_ranges(vary)
    study, cases = Study(source, overrides, plugins), combinations(ranges)
    _prepare(study, cases, seeds)
    from worm_bringup.studies.batch import run_cases

    runs = run_cases(study, cases, seeds)
    output.prepare_out(out, names=["sweep.csv", "sweep.png"])
    journal = click.get_current_context().with_resource(Journal(out, "sweep"))

    def publish() -> None:
        from worm_bringup.pictures.sweep import plot_sweep

        with journal.publishing() as folder:
            plot_sweep(sorted(journal.rows, key=place), ranges, folder / "sweep.png")

    try:
        _collect(runs, len(cases) * seeds, journal)
    except KeyboardInterrupt:
        _print(journal.rows, cases, as_json)
        if out and journal.rows and not (out / "sweep.csv").exists():
            publish()
        raise
    _print(journal.rows, cases, as_json)
    _require_a_run(journal)
    if out:
        publish()


def _collect(
    runs: Generator[Row, None, None], total: int, journal: Journal, names: Sequence[str] = ()
) -> None:
    with closing(runs), output.progress("Running") as progress:
        for row in runs:
            journal.add(row | {"name": names[row["case"]]} if names else row)
            progress(len(journal.rows), total)


def _require_a_run(journal: Journal) -> None:
    if all(row["status"] == "error" for row in journal.rows):
        journal.discard()
        raise InputError(f"Every run failed. The first: {journal.rows[0]['reason']}")


def _print(
    rows: Sequence[Row], labels: Sequence[Any], as_json: bool, notes: Sequence[str] = ()
) -> None:
    from worm_bringup.studies.batch import summarise

    by_case: dict[int, list[Row]] = {}
    rows = sorted(rows, key=place)
    for row in rows:
        by_case.setdefault(row["case"], []).append(row)
    summaries = {index: summarise(runs) for index, runs in by_case.items()}
    if as_json:
        cases = [{**labels[i], **summary} for i, summary in summaries.items()]
        output.print_json({"cases": cases, "runs": rows, "notes": notes})
        return
    for columns in _TABLES:
        table = (
            [*labels[index].values(), *(_cell(summary, name) for name in columns)]
            for index, summary in summaries.items()
        )
        output.print_table(table, [*labels[0], *columns.values()])
        click.echo()
    for index, summary in summaries.items():
        if summary["reason"]:
            click.echo(f"{', '.join(labels[index].values())}: {summary['reason']}")
    for note in notes:
        click.echo(note)


def _cell(summary: Mapping[str, Any], name: str) -> str:
    value = summary[name]
    if name == "finished":
        return f"{value} of {summary['runs']}"
    if name == "limits_passed":
        return ", ".join(value) or "none"
    if not isinstance(value, dict):
        return value or ""
    scale = 1e3 if name.endswith("_m") else 1.0
    mean, deviation = scale * value["mean"], round(scale * value["deviation"], 9)
    return f"{mean:.4g} +- {deviation:.1g}" if deviation else f"{mean:.4g}"
