"""`worm leg`: read a gait, fit a linkage to it, and write what is needed to build one."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from worm_bringup.builtin import CONFIG, design_source, driven_design
from worm_bringup.cli.leg import tables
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
from worm_common.compiling.payback import run_plain
from worm_common.errors import InfeasibleError, InputError
from worm_common.extras import import_extra

if TYPE_CHECKING:
    from jansen_leg.design import Design
    from jansen_leg.fitting.fit import Fit
    from jansen_leg.fitting.limits import Limits
    from jansen_leg.gait.reading import Reading
    from jansen_leg.linkage.dimensions import Linkage
    from jansen_leg.machine.options import BuildOptions
    from jansen_leg.machine.study import Machine

MAX_PATH_POINTS = 1_000_000
_GAIT_OPTIONS = {
    "side": ("right|left", "Which leg.  [default: right]"),
    "stride": ("N|mean", "Which good stride, or the mean of them all.  [default: 1]"),
    "ankle": ("LABEL", "The ankle's marker."),
    "knee": ("LABEL", "The knee's marker, or the column of its angle."),
    "hip": ("LABEL", "The hip's marker, or the column of its angle."),
    "thigh": ("M", "Length from hip to knee."),
    "shank": ("M", "Length from knee to ankle."),
    "units": ("m|cm|mm", "For a file that names none, or markers that name the wrong one."),
    "tilt": ("forward|backward", "Which tilt of the pelvis is positive."),
    "hip_positive": ("flexion|extension", "Which hip angle is positive.  [default: flexion]"),
    "level": ("file|floor", "Trust the file's axes, or level them by the floor."),
}
_LIMIT_OPTIONS = {
    "min_transmission_deg": ("DEG", "Least transmission angle.  [default: 30]"),
    "min_length": ("M", "Shortest link.  [default: 0.03]"),
    "max_length": ("M", "Longest link.  [default: 1]"),
    "box": ("M", "Side of the square that holds the joints.  [default: 1.5]"),
    "floor": ("M", "How far a joint may go below the path.  [default: 0.05]"),
    "reach_margin": ("M", "How far inside the leg's reach every build stays.  [default: 0]"),
    "knee_acceleration": ("TIMES", "The knee's peak, over the recording's.  [default: 1.5]"),
    "tolerance_mm": ("MM", "How far each dimension may be off.  [default: 0.1]"),
}
_BUILD_OPTIONS = {
    "cadence": ("STEPS", "Steps a minute; a crank turn is two.  [default: 100]"),
    "body_mass": ("KG", "The person's, which gives the limb's.  [default: 70; 0 with no gait]"),
    "hip_width": ("M", "Across the person, whom the machine clears.  [default: 0.4]"),
    "material": ("plywood|aluminium|steel|acrylic", "Of the cut parts.  [default: plywood]"),
    "thickness_mm": ("MM", "Of the sheet.  [default: the lightest that holds]"),
    "width_mm": ("MM", "Of the links.  [default: what each needs]"),
    "pin_mm": ("MM", "Diameter of the pins.  [default: what they need]"),
    "kerf_mm": ("MM", "Width of the cut.  [default: 0.2]"),
}
_DRIVES = click.Choice(["one-leg", "one-shaft", "two-motors"])
_DESIGNS = "default|report|example|FILE"
_load_option = click.option(
    "--load", nargs=2, metavar="FX FY", help="A push on the foot in N.  [default: 0 -100]"
)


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
@click.option("--design", default="default", show_default=True, metavar=_DESIGNS)
@click.option("--points", type=click.IntRange(1, MAX_PATH_POINTS), default=100, show_default=True)
@json_option
def path(design: str, points: int, as_json: bool) -> None:
    """Print the foot's path at constant crank speed.

    A design file gives metres from the hip. `default` and `report` give the report's own units.
    """
    run_plain()
    from jansen_leg import TABLE_1, load_design

    if design in TABLE_1:
        _print_path(TABLE_1[design].turn(points)[-1], as_json)
    else:
        _print_path(load_design(design_source(design)).path(points), as_json)


@leg.command()
@click.argument("file")
@_options(_GAIT_OPTIONS)
@json_option
@out_option
def read(file: str, as_json: bool, out: Path | None, **options: Any) -> None:
    """Print the stride that a fit would take from FILE. --out draws it among the others."""
    run_plain()
    reading = _read(file, options)
    prepare_out(out, names=["gait.png"])
    gait, faults = reading.gait, [stride.fault for stride in reading.strides]
    found = {"source": reading.source, "good_strides": faults.count("")}
    found["left_out"] = [fault for fault in faults if fault]
    _print_path(gait.path, as_json, leg=gait.leg and vars(gait.leg), **found)
    if out is not None:
        from jansen_leg.export.gait_picture import plot_reading

        with writing(out) as folder:
            plot_reading(reading, folder / "gait.png")


@leg.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--method", type=click.Choice(["best", "report"]), default="best", show_default=True)
@click.option("--timed", is_flag=True, help="Also match the timing, at constant crank speed.")
@click.option("--drive", type=_DRIVES, default="one-leg", show_default=True)
@click.option(
    "--adjust",
    default="3",
    show_default=True,
    metavar="N|c,d,k",
    help="Bars that differ by person.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@_options(_GAIT_OPTIONS)
@_options(_LIMIT_OPTIONS)
@click.option("--bound", multiple=True, metavar="c=LOW:HIGH", help="One length's range in m.")
@click.option("--design", metavar="FILE", help="Refit this design.")
@click.option("--free", metavar="c,q,r", help="The lengths of --design that may change.")
@_load_option
@_options(_BUILD_OPTIONS)
@json_option
@out_option
@animate_option
@click.option("--percent", is_flag=True, hidden=True)  # progress as lines, for the node's feedback
def fit(
    files: Sequence[str], as_json: bool, out: Path | None, animate: bool, **options: Any
) -> None:
    """Fit a linkage to the ankle path in FILE, or to `example`; or one machine to several people.

    FILE holds an x,y path, joint angles or markers. The options from --load on size the parts
    that --out draws.
    """
    # The job decides, and not the cache: compiled round-off leads a seed to another design.
    if len(files) == 1 and options["method"] == "best":  # it gains no more than numba takes to load
        run_plain()
    from jansen_leg import load_design
    from jansen_leg.design_file import to_mapping

    readings = [_read(file, options) for file in files]
    base = load_design(design_source(options["design"])).linkage if options["design"] else None
    limits, settings = _limits(options, base), _build_options(options)
    _prepare(out, animate, len(files))
    tell = _print_percent if options["percent"] else lambda *_: None
    with contextlib.nullcontext(tell) if as_json else progress("Fitting") as advance:
        fits = _fit(readings, options, limits, base, advance)
    measurements = [
        result.measurements() | {"file": Path(file).name}
        for result, file in zip(fits, files, strict=True)
    ]
    if as_json:
        people = [
            each | to_mapping(result.design)
            for each, result in zip(measurements, fits, strict=True)
        ]
        print_json(people[0] if len(people) == 1 else _family(people))
    else:
        tables.print_fits(fits, measurements, out is not None)
    if out is not None:
        _write_fits(fits, readings, measurements, settings, out, animate)


@leg.command()
@click.option(
    "--design",
    "sources",
    multiple=True,
    default=["default"],
    show_default=True,
    metavar=_DESIGNS,
    help="Repeat it for each person of one machine.",
)
@click.option("--drive", type=_DRIVES, help="[default: the design's]")
@_load_option
@_options({"tolerance_mm": _LIMIT_OPTIONS["tolerance_mm"], **_BUILD_OPTIONS})
@json_option
@out_option
@animate_option
def build(
    sources: Sequence[str], as_json: bool, out: Path | None, animate: bool, **options: Any
) -> None:
    """Size a design's parts and its motor. --out adds what to cut, buy and simulate."""
    run_plain()
    from jansen_leg import Machine

    designs = [driven_design(source, options["drive"]) for source in sources]
    if options["body_mass"] is None and designs[0].target is None:
        options["body_mass"] = 0.0  # it was fitted to no one
    settings = _build_options(options)
    _prepare(out, animate, len(designs), leave_out=("design", "gait"))
    machine = Machine(designs, settings)
    figures = designs[0].figures() if len(designs) == 1 else {}
    figures |= vars(settings) | machine.figures()
    if as_json:
        print_json(figures | {"dimensions": designs[0].linkage.dimensions})
    else:
        rows = [*tables.figure_rows([figures]), *tables.machine_rows(figures)]
        print_table([*rows, tables.NO_MEDICAL_DEVICE])
    if out is not None:
        with writing(out) as folder:
            _write_machine(designs, machine, folder, animate)


def _read(file: str, options: Mapping[str, Any]) -> Reading:
    from jansen_leg import GaitOptions, read_strides

    source = CONFIG / "leg" / "example_angles.csv" if file == "example" else file
    return read_strides(source, GaitOptions(**_given(options, _GAIT_OPTIONS)))


def _build_options(options: Mapping[str, Any]) -> BuildOptions:
    from jansen_leg import BuildOptions

    return BuildOptions(**_given(options, {"load": None, "tolerance_mm": None, **_BUILD_OPTIONS}))


def _prepare(out: Path | None, animate: bool, count: int, leave_out: tuple[str, ...] = ()) -> None:
    """Refuse before the work what could not be written after it."""
    names = []
    if out is not None:
        from jansen_leg.export.folder import file_names

        import_extra("ezdxf", "Writing parts.dxf")
        names = [name for name in file_names(count) if not name.startswith(leave_out)]
    prepare_out(out, animate, names)


def _print_percent(done: float, total: float) -> None:
    click.echo(f"{done / total:.0%}", err=True)


def _fit(
    readings: Sequence[Reading],
    options: Mapping[str, Any],
    limits: Limits,
    base: Linkage | None,
    advance: Callable[[float, float], None],
) -> list[Fit]:
    from jansen_leg import fit_linkage, fit_people

    gaits = [reading.gait for reading in readings]
    common = options["timed"], options["seed"], limits, base, advance, options["drive"]
    if len(gaits) == 1:
        return [fit_linkage(gaits[0], options["method"], *common)]
    if options["method"] == "report":
        raise InputError("the report's method fits one person: use method best.")
    return fit_people(gaits, options["adjust"], *common)


def _family(people: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    sizes = [person["dimensions"] for person in people]
    shared = {
        name: size for name, size in sizes[0].items() if all(own[name] == size for own in sizes)
    }
    return {
        "rms_mm": max(person["rms_mm"] for person in people),
        "seconds": people[0]["seconds"],
        "shared": shared,
        "adjustable": [name for name in sizes[0] if name not in shared],
        "people": people,
    }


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


def _write_fits(
    fits: Sequence[Fit],
    readings: Sequence[Reading],
    measurements: Sequence[dict[str, Any]],
    settings: BuildOptions,
    out: Path,
    animate: bool,
) -> None:
    """The designs are saved even if no parts can bear their loads."""
    from jansen_leg import Machine, save_design
    from jansen_leg.export.folder import numbered
    from jansen_leg.export.gait_picture import plot_reading
    from jansen_leg.export.pictures import animate_fit

    designs, machine, failure = [fit.design for fit in fits], None, None
    try:
        machine = Machine(designs, settings)
    except InfeasibleError as error:
        failure = InfeasibleError(f"The design is saved, but has no parts. {error}")
    with writing(out) as folder:
        for at, (design, reading) in enumerate(zip(designs, readings, strict=True)):
            save_design(design, folder / numbered("design.json", at, len(fits)), measurements[at])
            plot_reading(reading, folder / numbered("gait.png", at, len(fits)))
        _write_machine(designs, machine, folder, animate)
        if animate and fits[0].sweeps:
            animate_fit(fits[0].sweeps, readings[0].gait.path, folder / "fit.gif")
    if failure and fits[0].method == "best":
        raise failure
    if failure:  # the report's method promises nothing buildable
        click.echo(str(failure), err=True)


def _write_machine(
    designs: Sequence[Design], machine: Machine | None, folder: Path, animate: bool
) -> None:
    from jansen_leg.export import pictures
    from jansen_leg.export.folder import numbered, write_build_files

    for at, design in enumerate(designs):
        pictures.plot_design(design, folder / numbered("leg.png", at, len(designs)))
        if animate:
            pictures.animate_stride(design, folder / numbered("leg.gif", at, len(designs)))
    if machine:
        write_build_files(machine, folder)


def _print_path(points: Any, as_json: bool, **more: Any) -> None:
    pairs = [[point.real, point.imag] for point in points.tolist()]
    if as_json:
        print_json({"path": pairs, **more})
    else:
        click.echo("\n".join(["x,y", *(f"{x:.6f},{y:.6f}" for x, y in pairs)]))
