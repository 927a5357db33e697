"""`worm compare` and `worm sweep`."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from worm_bringup.cli import output
from worm_bringup.cli.journal import Journal, Row, place
from worm_bringup.cli.worm import scenario_argument, set_option
from worm_common.errors import InputError

_COLUMNS = {
    "time_s": ("time [s]", 1.0),
    "speed_m_s": ("speed [m/s]", 1.0),
    "peak_spike_n": ("spike [N]", 1.0),
    "peak_actuator_n": ("actuator [N]", 1.0),
    "peak_link_speed": ("link [m/s]", 1.0),
    "mean_power_w": ("power [W]", 1.0),
    "rms_error_m": ("RMS error [mm]", 1e3),
    "tube_m": ("tube [mm]", 1e3),
    "cost_of_transport": ("cost of transport", 1.0),
}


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
    """Run methods on the same robot, course and seeds: by default, the paper's and ours."""
    from worm_bringup.scenario import load_scenario
    from worm_bringup.studies import batch, comparison

    study = batch.Study(source, overrides, plugins)
    cases = comparison.cases(load_scenario(source, overrides, plugins), parts, ablation)
    for case in cases.values():
        study.scenario(case)
    runs = batch.run_cases(study, list(cases.values()), seeds)
    output.prepare_out(out, animate, ["compare.csv", "compare.png", "compare.gif"])
    journal = click.get_current_context().with_resource(Journal(out, "compare"))
    try:
        _collect(runs, len(cases) * seeds, journal)
    finally:
        _print(journal.rows, [{"name": name} for name in cases], as_json)
    _require_a_run(journal)
    if out:
        failed = {row["case"] for row in journal.rows if row["status"] == "error"}
        drawn = {name: cases[name] for index, name in enumerate(cases) if index not in failed}
        with journal.publishing() as folder:
            if drawn:
                comparison.draw(study, drawn, folder, animate)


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
    from worm_bringup.studies import batch

    ranges = batch.parse_ranges(vary)
    cases = batch.combinations(ranges)
    runs = batch.run_cases(batch.Study(source, overrides, plugins), cases, seeds)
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


def _collect(runs: Generator[Row, None, None], total: int, journal: Journal) -> None:
    with closing(runs), output.progress("Running") as progress:
        for row in runs:
            journal.add(row)
            progress(len(journal.rows), total)


def _require_a_run(journal: Journal) -> None:
    if all(row["status"] == "error" for row in journal.rows):
        journal.discard()
        raise InputError(f"Every run failed. The first: {journal.rows[0]['reason']}")


def _print(rows: Sequence[Row], labels: Sequence[Any], as_json: bool) -> None:
    from worm_bringup.studies.batch import summarise

    by_case: dict[int, list[Row]] = {}
    rows = sorted(rows, key=place)
    for row in rows:
        by_case.setdefault(row["case"], []).append(row)
    summaries = {index: summarise(runs) for index, runs in by_case.items()}
    if as_json:
        output.print_json(
            {"cases": [{**labels[i], **summary} for i, summary in summaries.items()], "runs": rows}
        )
        return
    table = [
        [
            *labels[index].values(),
            f"{summary['finished']} of {summary['runs']}",
            *(_spread(summary[name], scale) for name, (_, scale) in _COLUMNS.items()),
            summary["limited_by"] or "",
            ", ".join(summary["limits_passed"]) or "none",
        ]
        for index, summary in summaries.items()
    ]
    titles = [title for title, _ in _COLUMNS.values()]
    output.print_table(table, [*labels[0], "finished", *titles, "limited by", "limits passed"])
    for index, summary in summaries.items():
        if summary["reason"]:
            click.echo(f"{', '.join(labels[index].values())}: {summary['reason']}")


def _spread(figure: dict[str, float] | None, scale: float) -> str:
    if figure is None:
        return ""
    mean, deviation = scale * figure["mean"], round(scale * figure["deviation"], 9)
    return f"{mean:.4g} +- {deviation:.1g}" if deviation else f"{mean:.4g}"
