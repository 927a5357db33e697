"""The three machines' nodes, as processes of their own. This needs a sourced ROS 2."""

import os
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from rig import Rig
from sensor_msgs.msg import JointState

from benchmarks.harness import report
from worm_bringup import load_scenario
from worm_common.ros.messages import seconds
from worm_common.safety.drives import STATES_TOPIC
from worm_common.settings.records import to_yaml

WORM_NODES = "simulator", "reference_generator", "adaptive_controller", "gait_manager"
WORMS = {
    "10 segments": ("ramp",),
    "100 segments": ("ramp", "robot.segments=100"),
    "4 segments on clamps": ("pipe",),
    "40 segments on clamps": ("pipe", "robot.segments=40"),
    "steering": ("slalom",),
}


def crawl(rig, folder, source, *overrides):
    """Time simulated seconds through the four control nodes, in lockstep and flat out."""
    scenario = Path(folder) / "scenario.yaml"
    scenario.write_text(to_yaml(load_scenario(source, overrides)))
    options = {"scenario": scenario, "lockstep": True, "autostart": True, "real_time_factor": 100}
    for name in WORM_NODES:
        rig.start_node(f"worm:{name}", **options)
    rig.until(lambda: rig.figure("run time [s]") > 1, patience=300)
    first, started = rig.figure("run time [s]"), time.perf_counter()
    rig.until(lambda: rig.figure("run time [s]") > first + 10, patience=300)
    factor = (rig.figure("run time [s]") - first) / (time.perf_counter() - started)
    return 10 / factor, f"{factor:.2f} x real time"


def fit(rig, folder):
    wiring = "-r", f"{STATES_TOPIC}:=joint_states"
    rig.start_node("servo:servo", *wiring, joints="[crank]", initial_positions=[0], max_speeds=[15])
    rig.start_node("leg:leg_kinematics", preview=True)
    return serve(rig, "leg_kinematics/fit", "linkage_states")


def plan(rig, folder, duration):
    rig.start_node("lift:lift_planner", preview=True, min_duration=duration)
    return serve(rig, "lift_planner/plan", "joint_states")


def serve(rig, service, topic):
    """Time a service, and the longest gap in the joint states while it works."""
    states = rig.record(JointState, topic)
    rig.until(lambda: states)
    rig.wait(2.0)  # while the node finishes starting
    answer, began = rig.request(service), time.perf_counter()
    del states[:-1]
    rig.until(answer.done)
    assert answer.result().success, answer.result().message
    gap = np.diff([seconds(state.header.stamp) for state in states]).max()
    return time.perf_counter() - began, f"joint states at most {1e3 * gap:.0f} ms apart"


def main():
    for name, numba, measure, *arguments in [
        *(
            (f"worm for 10 s, {name}", numba, crawl, *scenario)
            for name, scenario in WORMS.items()
            for numba in (True, False)
            if find_spec("numba") or not numba
        ),
        ("leg, the fit service", True, fit),
        ("leg, the fit service", False, fit),
        ("lift, the plan service", True, plan, 0),
        ("lift, the plan service for motions of 10 s", True, plan, 10),
    ]:
        os.environ["WORM_COMPILE"] = str(int(numba))
        with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
            duration, note = measure(rig, folder, *arguments)
        report(f"nodes: {name}" + ", without numba" * (not numba), duration, note=note)


if __name__ == "__main__":
    main()
