"""`worm leg`: read a gait, fit a linkage to it, and write what is needed to build one."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping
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
)
from worm_common.errors import InputError

if TYPE_CHECKING:
    from jansen_leg.fit import Fit
    from jansen_leg.limits import Limits
    from jansen_leg.linkage import Linkage
    from jansen_leg.target import Gait

MAX_PATH_POINTS = 1_000_000
_GAIT_OPTIONS = {
    "side": ("right|left", "Which leg.  [default: right]"),
    "stride": ("N", "Which whole stride of the recording.  [default: 1]"),
    "ankle": ("LABEL", "The ankle's marker."),
    "knee": ("LABEL", "The knee's marker, which gives the leg's lengths."),
    "hip": ("LABEL", "The hip's marker."),
    "thigh": ("M", "Length from hip to knee."),
    "shank": ("M", "Length from knee to ankle."),
    "units": ("m|cm|mm", "For a file that names none."),
}
_LIMIT_OPTIONS = {
    "min_transmission_deg": ("DEG", "Least transmission angle.  [default: 30]"),
    "min_length": ("M", "Shortest link.  [default: 0.03]"),
    "max_length": ("M", "Longest link.  [default: 1]"),
    "box": ("M", "Side of the square that holds the joints.  [default: 1.5]"),
    "floor": ("M", "How far a joint may go below the path.  [default: 0.05]"),
    "reach_margin": ("M", "How far inside the leg's reach the foot stays.  [default: 0]"),
}
_BUILD_OPTIONS = {
    "cadence": ("STEPS", "Steps a minute; a crank turn is two.  [default: 100]"),
    "tolerance_mm": ("MM", "Machining tolerance of each hole.  [default: 0.1]"),
    "pin_mm": ("MM", "Diameter of the holes.  [default: 8]"),
    "width_mm": ("MM", "Width of the links.  [default: three pins]"),
}
_FIGURES = {
    "shape_rms_mm": ("Shape error", "{:.2f} mm RMS"),
    "area_percent": ("Area between the paths", "{:.1f}%"),
    "profile_rms_mm": ("Timed error, as driven", "{:.2f} mm RMS"),
    "timed_rms_mm": ("Timed error, crank at constant speed", "{:.1f} mm RMS"),
    "hip_rms_deg": ("Hip error", "{:.1f} deg RMS"),
    "knee_rms_deg": ("Knee error", "{:.1f} deg RMS"),
    "reach_margin_mm": ("Margin to the leg's reach", "{:.2f} mm"),
    "target_out_of_reach_mm": ("The target is out of the leg's reach by", "{:.1f} mm"),
    "min_transmission_deg": ("Least transmission angle", "{:.1f} deg"),
    "min_crank_speed": ("Slowest crank speed", "{:.2f} of the mean"),
    "max_crank_speed": ("Fastest crank speed", "{:.2f} of the mean"),
    "peak_crank_speed_rad_s": ("Peak crank speed", "{:.2f} rad/s"),
    "peak_torque_nm": ("Peak crank torque", "{:.1f} N m"),
    "peak_power_w": ("Peak power", "{:.0f} W"),
    "worst_drift_mm": ("Foot shift from the tolerance, worst", "{:.2f} mm"),
    "rms_drift_mm": ("Foot shift from the tolerance, typical", "{:.2f} mm RMS"),
    "most_sensitive_length": ("Most sensitive length", "{}"),
    "seconds": ("Time to fit", "{:.2f} s"),
}
_design_option = click.option(
    "--design", default="default", show_default=True, metavar="default|report|example|FILE"
)


def design_source(name: str) -> str | Path:
    """Return what `load_design` takes, where `example` is the design in config/leg."""
    return CONFIG / "leg" / "example_design.json" if name == "example" else name


def _options(table: Mapping[str, tuple[str, str]]) -> Callable[[Any], Any]:
    """Add text options, which a settings record of the same keys converts and checks."""

    def add(command: Any) -> Any:
        for key, (metavar, text) in reversed(list(table.items())):
            command = click.option(f"--{key.replace('_', '-')}", metavar=metavar, help=text)(
                command
            )
        return command

    return add


def _given(values: Mapping[str, Any], table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: values[key] for key in table if values[key] is not None}


@click.group()
def leg() -> None:
    """Fit a Jansen linkage to an ankle path. It is no medical device."""


@leg.command()
@_design_option
@click.option("--points", type=click.IntRange(1, MAX_PATH_POINTS), default=100, show_default=True)
@json_option
def path(design: str, points: int, as_json: bool) -> None:
    """Print the foot's path at constant crank speed.

    A design file gives metres from the hip. `default` and `report` give the report's own units.
    """
    from jansen_leg import TABLE_1, load_design

    if design in TABLE_1:
        _print_path(TABLE_1[design].turn(points)[-1], as_json)
    else:
        _print_path(load_design(design_source(design)).path(points), as_json)


@leg.command()
@click.argument("file")
@_options(_GAIT_OPTIONS)
@json_option
def read(file: str, as_json: bool, **options: Any) -> None:
    """Print the stride that a fit would take from FILE."""
    gait = _read_gait(file, options)
    _print_path(gait.path, as_json, leg=gait.leg and vars(gait.leg))


@leg.command()
@click.argument("file")
@click.option("--method", type=click.Choice(["best", "report"]), default="best", show_default=True)
@click.option("--timed", is_flag=True, help="Also match the timing, at constant crank speed.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@_options(_GAIT_OPTIONS)
@_options(_LIMIT_OPTIONS)
@click.option("--bound", multiple=True, metavar="c=LOW:HIGH", help="One length's range in m.")
@click.option("--design", metavar="FILE", help="Refit this design.")
@click.option("--free", metavar="c,q,r", help="The lengths of --design that may change.")
@json_option
@out_option
@animate_option
def fit(file: str, as_json: bool, out: Path | None, animate: bool, **options: Any) -> None:
    """Fit a linkage to the ankle path in FILE, or to `example`.

    FILE is an x,y table, a table of hip and knee angles, .mot, .trc, C3D or Winter's Table A.1.
    """
    from jansen_leg import fit_linkage, load_design
    from jansen_leg.design_file import to_mapping

    gait = _read_gait(file, options)
    base = load_design(design_source(options["design"])).linkage if options["design"] else None
    limits = _limits(options, base)
    prepare_out(out, animate)
    method, timed, seed = options["method"], options["timed"], options["seed"]
    with contextlib.nullcontext(lambda *_: None) if as_json else progress("Fitting") as advance:
        result = fit_linkage(gait, method, timed, seed, limits, base, advance)
    measurements = result.measurements()
    if out is not None:
        _write_fit(result, measurements, out, animate)
    if as_json:
        print_json(measurements | to_mapping(result.design))
    else:
        _print_fit(result, measurements, out)


@leg.command()
@_design_option
@click.option("--load", nargs=2, metavar="FX FY", help="Force on the foot in N.  [default: 0 -100]")
@_options(_BUILD_OPTIONS)
@json_option
@out_option
@animate_option
def build(design: str, as_json: bool, out: Path | None, animate: bool, **options: Any) -> None:
    """Give a design's torque, pin forces and drift; --out adds outlines to cut and a URDF."""
    from jansen_leg import BuildOptions, Study, load_design

    settings = BuildOptions(**_given(options, {"load": None, **_BUILD_OPTIONS}))
    study = Study(load_design(design_source(design)), settings)
    prepare_out(out, animate)
    if out is not None:
        from jansen_leg.export.folder import write_build_files

        write_build_files(study, out, animate)
    figures = study.design.figures() | study.figures()
    if as_json:
        print_json(figures | {"dimensions": study.design.linkage.dimensions} | vars(settings))
    else:
        forces = ", ".join(
            f"{pin} {n:.0f}" for pin, n in study.figures()["peak_pin_forces_n"].items()
        )
        print_table([*_figure_rows(figures), ("Peak pin forces", f"{forces} N")])


def _read_gait(file: str, options: Mapping[str, Any]) -> Gait:
    from jansen_leg import GaitOptions, read_gait

    source = CONFIG / "leg" / "example_angles.csv" if file == "example" else file
    return read_gait(source, GaitOptions(**_given(options, _GAIT_OPTIONS)))


def _limits(options: Mapping[str, Any], base: Linkage | None) -> Limits:
    from jansen_leg import Limits

    bounds: list[Any] = []
    for text in options["bound"]:
        if not (match := re.fullmatch(r"\s*(\w+)\s*=([^:]+):?([^:]*)", text)):
            raise InputError(f"--bound `{text}`: write it as c=0.1:0.2, or c=0.15 to fix it.")
        bounds.append((match[1], match[2], match[3] or match[2]))
    limits = Limits(bounds=tuple(bounds), **_given(options, _LIMIT_OPTIONS))
    if options["free"] is None:
        return limits
    if base is None:
        raise InputError("--free needs a design whose other lengths to keep: add --design FILE.")
    return limits.keeping(base, re.sub(r"[\s,;]", "", options["free"].lower()))


def _write_fit(result: Fit, measurements: dict[str, Any], out: Path, animate: bool) -> None:
    from jansen_leg import Study, save_design
    from jansen_leg.export.folder import write_build_files
    from jansen_leg.export.pictures import animate_fit

    save_design(result.design, out / "design.json", measurements)
    write_build_files(Study(result.design), out, animate)
    if animate and result.sweeps and result.design.target is not None:
        animate_fit(result.sweeps, result.design.target, out / "fit.gif")


def _print_path(points: Any, as_json: bool, **more: Any) -> None:
    pairs = [[point.real, point.imag] for point in points.tolist()]
    if as_json:
        print_json({"path": pairs, **more})
    else:
        click.echo("\n".join(["x,y", *(f"{x:.6f},{y:.6f}" for x, y in pairs)]))


def _print_fit(result: Fit, measurements: Mapping[str, Any], out: Path | None) -> None:
    from jansen_leg.linkage import BARS

    place, changes = result.design.placement, result.changes_percent()
    rows = [
        [name, BARS.get(name, "OB"), f"{1e3 * size:.2f}"]
        for name, size in result.design.linkage.dimensions.items()
    ]
    header = ["Dimension", "Pins", "mm"]
    if result.start:
        header += ["Start, mm", "Change"]
        for row, (name, size) in zip(rows, result.start.dimensions.items(), strict=True):
            row += [f"{1e3 * size:.2f}", f"{changes[name]:+.1f}%" if name in changes else ""]
    print_table(rows, header)
    click.echo()
    mount = (
        f"x {1e3 * place.x:.1f} mm, y {1e3 * place.y:.1f} mm, turned {place.rotation_deg:.2f} deg"
    )
    print_table(
        [
            ("Crank axle from the hip", mount + ", mirrored" * place.mirror),
            *_figure_rows(measurements),
            *(("Not buildable", breach) for breach in result.breaches),
            (
                "Design",
                str(out / "design.json") if out else "add --out DIR to save it, with drawings",
            ),
        ]
    )


def _figure_rows(figures: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (label, form.format(figures[key]))
        for key, (label, form) in _FIGURES.items()
        if key in figures
    ]
