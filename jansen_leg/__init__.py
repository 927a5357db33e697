"""Fit a Jansen linkage to an ankle path, and study the result.

Points are complex numbers, x forward and y up, in metres from the hip.
"""

from jansen_leg.design import Design
from jansen_leg.design_file import load_design, save_design
from jansen_leg.fit import Fit, fit_linkage
from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.reader import read_gait
from jansen_leg.human import HumanLeg
from jansen_leg.limits import Limits
from jansen_leg.linkage import TABLE_1, Linkage, Placement, transmission_angles
from jansen_leg.loads import foot_loads
from jansen_leg.motion import joint_motion
from jansen_leg.study import BuildOptions, Study
from jansen_leg.target import Gait
from jansen_leg.tolerance import foot_drift

__all__ = [
    "TABLE_1",
    "BuildOptions",
    "Design",
    "Fit",
    "Gait",
    "GaitOptions",
    "HumanLeg",
    "Limits",
    "Linkage",
    "Placement",
    "Study",
    "fit_linkage",
    "foot_drift",
    "foot_loads",
    "joint_motion",
    "load_design",
    "read_gait",
    "save_design",
    "transmission_angles",
]
