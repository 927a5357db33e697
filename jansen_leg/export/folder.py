"""Everything that a builder needs from a machine, in one folder."""

from pathlib import Path

import numpy as np

from jansen_leg.export import pictures
from jansen_leg.export.cutting import lay_out, write_dxf, write_svg
from jansen_leg.export.exploded import plot_exploded
from jansen_leg.export.mjcf import mujoco_model
from jansen_leg.export.parts_list import write_parts_list
from jansen_leg.export.pieces import pieces
from jansen_leg.export.urdf import robot_description
from jansen_leg.machine.study import Machine, Study

_SHARED = ("parts.svg", "parts.dxf", "parts.csv", "exploded.png")
_EACH = ("design.json", "gait.png", "leg.png", "leg.gif", "loads.png", "stride.csv")
_EACH_MODEL = ("leg.urdf", "leg.xml")


def numbered(name: str, index: int, count: int) -> str:
    """Return `leg.png` for one person, and `leg_2.png` for the second of several."""
    return name if count == 1 else name.replace(".", f"_{index + 1}.")


def file_names(count: int) -> list[str]:
    own = [numbered(name, at, count) for name in (*_EACH, *_EACH_MODEL) for at in range(count)]
    return [*_SHARED, *own]


def write_build_files(machine: Machine, folder: Path) -> None:
    """Write what is cut, bought and assembled, and each design's loads and models."""
    sheet = lay_out(pieces(machine), machine.options.kerf_mm)
    write_svg(sheet, folder / "parts.svg")
    write_dxf(sheet, folder / "parts.dxf")
    write_parts_list(machine, folder / "parts.csv")
    plot_exploded(machine, folder / "exploded.png")
    for at, study in enumerate(machine.studies):
        names = ("stride.csv", "loads.png", *_EACH_MODEL)
        _write_study(study, *(folder / numbered(name, at, len(machine.studies)) for name in names))


def _write_study(study: Study, curves: Path, plot: Path, urdf: Path, mjcf: Path) -> None:
    columns = study.columns()
    table = np.transpose(list(columns.values()))
    np.savetxt(curves, table, "%.7g", ",", header=",".join(columns), comments="")
    pictures.plot_loads(study, plot)
    urdf.write_text(robot_description(study.design, sizes=study.sizes), encoding="utf-8")
    mjcf.write_text(mujoco_model(study), encoding="utf-8")
