"""Everything that a builder needs from a design, in one folder."""

from pathlib import Path

import numpy as np

from jansen_leg.description import robot_description
from jansen_leg.export import pictures
from jansen_leg.export.outlines import lay_out, write_dxf, write_svg
from jansen_leg.study import Study


def write_build_files(study: Study, folder: Path, animate: bool = False) -> None:
    """Write leg.png, loads.png, stride.csv, parts.svg, parts.dxf, leg.urdf and perhaps leg.gif."""
    design, columns = study.design, study.columns()
    sheet = lay_out(design, study.options.pin_mm, study.options.width_mm)
    write_svg(sheet, folder / "parts.svg")
    write_dxf(sheet, folder / "parts.dxf")
    (folder / "leg.urdf").write_text(robot_description(design), encoding="utf-8")
    table = np.transpose(list(columns.values()))
    np.savetxt(folder / "stride.csv", table, "%.7g", ",", header=",".join(columns), comments="")
    pictures.plot_design(design, folder / "leg.png")
    pictures.plot_loads(study, folder / "loads.png")
    if animate:
        pictures.animate_stride(design, folder / "leg.gif")
