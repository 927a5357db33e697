"""Fit a Jansen linkage to an ankle path, and study the result.

Points are complex numbers, x forward and y up, in metres from the hip.
"""

from worm_common.exports import on_first_use

__all__, __getattr__ = on_first_use(
    __name__,
    {
        "design": ["Design"],
        "design_file": ["load_design", "save_design"],
        "fitting.fit": ["Fit", "fit_linkage", "fit_people"],
        "gait.options": ["GaitOptions"],
        "gait.reader": ["read_gait", "read_strides"],
        "gait.human": ["HumanLeg"],
        "fitting.limits": ["Limits"],
        "linkage.dimensions": ["TABLE_1", "Linkage", "Placement", "transmission_angles"],
        "linkage.loads": ["foot_loads"],
        "linkage.motion": ["joint_motion"],
        "machine.options": ["BuildOptions"],
        "machine.study": ["Machine", "Study"],
        "gait.target": ["Gait"],
        "linkage.tolerance": ["foot_drift"],
    },
)
