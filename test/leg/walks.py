"""Invented walks, and the files that a gait lab would write of them."""

import dataclasses
import functools

import numpy as np
from scipy.interpolate import CubicSpline

from jansen_leg import Gait, HumanLeg, Placement, fit_linkage, load_design
from worm_bringup.builtin import CONFIG

EXAMPLE_PATH = CONFIG / "leg" / "example_path.csv"
EXAMPLE_ANGLES = CONFIG / "leg" / "example_angles.csv"
EXAMPLE_DESIGN = CONFIG / "leg" / "example_design.json"
EXAMPLE = load_design(EXAMPLE_DESIGN)
MIRRORED = dataclasses.replace(load_design("report"), placement=Placement(0.1, 0.2, 25.0, True))
LEG = HumanLeg(0.43, 0.43)
HIP = [0, 12, 30, 52, 62, 74, 87], [22, 18, 3, -12, -5, 14, 24]
KNEE = [0, 14, 28, 41, 55, 64, 72, 82, 93], [6, 19, 12, 8, 24, 50, 62, 46, 10]


def joint_angles(strides, seed=None):
    """Return hip and knee [rad]. With no seed this is the example's walk; a seed varies it."""
    random = np.random.default_rng(seed)
    curves = []
    for percent, degrees in (HIP, KNEE):
        keys = np.array(degrees, float)
        if seed is not None:
            keys = keys * random.uniform(0.85, 1.1) + random.normal(0.0, 1.0, len(keys))
        spline = CubicSpline([*percent, 100], [*keys, keys[0]], bc_type="periodic")
        curves.append(np.radians(spline(100.0 * np.asarray(strides))))
    return curves


def gait(seed=None, leg=LEG):
    return Gait(leg.ankle_position(*joint_angles(np.arange(100) / 100, seed)), leg)


@functools.cache
def one_shaft_design():
    return fit_linkage(gait(seed=1), drive="one-shaft").design


def marker_tracks(frames=400, heading_deg=0.0, up="y", speed=1.3, side="R"):
    """Return {label: [frame, axis]} in m, at 100 Hz, for strides of 1.1 s from mid-stance."""
    time = np.arange(frames) / 100.0
    hip, knee = joint_angles(0.3 + time / 1.1)
    pelvis = speed * time + 1j * (0.95 + 0.02 * np.sin(11.0 * time))
    points = {"HIP": 0j, "KNEE": LEG.knee_position(hip), "ANKLE": LEG.ankle_position(hip, knee)}
    tracks = {}
    for label, point in points.items():
        level = (pelvis + point).real * np.exp(1j * np.radians(heading_deg)) + 0.4j
        axes = [level.real, level.imag]
        axes.insert("xyz".index(up), (pelvis + point).imag)
        tracks[side + label] = np.transpose(axes)
    return tracks


def trc_text(tracks, units="mm"):
    values = np.hstack(list(tracks.values())) * {"mm": 1e3, "m": 1.0, "": 1.0}[units]
    lines = [
        "PathFileType\t4\t(X/Y/Z)\twalk.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers" + "\tUnits" * bool(units),
        f"100\t100\t{len(values)}\t{len(tracks)}\t{units}",
        "Frame#\tTime\t" + "\t\t\t".join(tracks) + "\t\t",
        "\t\t" + "\t".join(f"{axis}{n + 1}" for n in range(len(tracks)) for axis in "XYZ"),
        "",
    ]
    for frame, row in enumerate(values.tolist()):
        cells = "\t".join(f"{value:.6f}" for value in row).replace("nan", "")
        lines.append(f"{frame + 1}\t{frame / 100:.2f}\t{cells}")
    return "\n".join(lines) + "\n"


def mot_text(degrees=True, times=None, warp=0.0):
    """`warp` moves time from the stance to the swing if it is negative."""
    time = np.arange(400) / 100.0 if times is None else times
    strides = 0.3 + time / 1.1
    hip, knee = joint_angles(strides - warp * np.sin(2.0 * np.pi * (strides - 0.3)))
    tilt = np.radians(5.0 + np.sin(time))
    angles = np.transpose([tilt, hip - tilt, -knee]) * (180.0 / np.pi if degrees else 1.0)
    rows = ("\t".join(f"{value:14.8f}" for value in row) for row in np.column_stack([time, angles]))
    heading = f"Coordinates\ninDegrees={'yes' if degrees else 'no'}\nendheader\n"
    return heading + "time\tpelvis_tilt\thip_flexion_r\tknee_angle_r\n" + "\n".join(rows)
