"""Fit a Jansen linkage to an ankle path, and study the result.

Points are complex numbers, x forward and y up, in metres from the hip.
"""

from worm_common.exports import on_first_use

__all__, __getattr__ = on_first_use(
    __name__,
    {
        "design": ["Design"],
        "design_file": ["load_design", "save_design"],
        "fit": ["Fit", "fit_linkage"],
        "gait.options": ["GaitOptions"],
        "gait.reader": ["read_gait"],
        "human": ["HumanLeg"],
        "limits": ["Limits"],
        "linkage": ["TABLE_1", "Linkage", "Placement", "transmission_angles"],
        "loads": ["foot_loads"],
        "motion": ["joint_motion"],
        "study": ["BuildOptions", "Study"],
        "target": ["Gait"],
        "tolerance": ["foot_drift"],
    },
)
