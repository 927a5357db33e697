"""The nodes' speed, with ROS 2 sourced: `python -m benchmarks.ros.nodes [worm] [leg] [lift]`."""

import os
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
from leg import walks
from rig import Rig
from scipy import signal
from sensor_msgs.msg import JointState

from benchmarks.harness import report, run_parts
from benchmarks.leg.speed import path_file
from benchmarks.worm.speed import RUNS
from worm_bringup import load_scenario
from worm_common.compiling.payback import SWITCH
from worm_common.ros.messages import seconds
from worm_common.safety.drives import STATES_TOPIC
from worm_common.settings.records import to_yaml

WORM_NODES = "simulator", "reference_generator", "adaptive_controller", "gait_manager"
WORMS = {
    name: RUNS[name]
    for name in RUNS
    if name not in ("ramp", "10 segments for 300 s")  # the nodes have no part that grows with time
}
CRAWLED = 5.0
"""[s] of the worm's time."""


def crawl(rig, folder, source, *overrides):
    """Run the four control nodes in lockstep and flat out. The time is that of all four."""
    scenario = Path(folder) / "scenario.yaml"
    scenario.write_text(to_yaml(load_scenario(source, overrides)))
    options = {"scenario": scenario, "lockstep": True, "autostart": True, "real_time_factor": 100}
    nodes = [psutil.Process(rig.start_node(f"worm:{name}", **options).pid) for name in WORM_NODES]

    def clocks_after(run_time):
        rig.until(lambda: rig.figure("run time [s]") > run_time, patience=300)
        spent = sum(sum(node.cpu_times()[:2]) for node in nodes)
        return np.array([rig.figure("run time [s]"), spent, time.perf_counter()])

    first = clocks_after(1.0)
    crawled, spent, wall = clocks_after(first[0] + CRAWLED) - first
    return spent / crawled, f"{crawled / wall:.2f} times real time"


def fit(rig, folder, points):
    gait = path_file(Path(folder, "path.csv"), signal.resample(walks.gait().path, points))
    wiring = "-r", f"{STATES_TOPIC}:=joint_states"
    rig.start_node("servo:servo", *wiring, joints="[crank]", initial_positions=[0], max_speeds=[15])
    rig.start_node("leg:leg_kinematics", preview=True, gait=gait, **vars(walks.LEG))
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


def measure(case, job, *arguments):
    with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
        duration, note = job(rig, folder, *arguments)
    report(f"nodes: {case}", duration, note=note)


def worm():
    for numba in [True, False] if find_spec("numba") else [False]:
        os.environ[SWITCH] = str(int(numba))
        for name, scenario in WORMS.items():
            case = f"a second of the worm, {name.removesuffix(' for 30 s')}"
            measure(case + ", without numba" * (not numba), crawl, *scenario)
    del os.environ[SWITCH]


def leg():
    for points in 100, 1000:
        measure(f"leg fit, a path of {points} points, in wall time", fit, points)


def lift():
    for duration in 4.8, 48.0:
        measure(f"lift plan, motions of {duration:g} s, in wall time", plan, duration)


if __name__ == "__main__":
    run_parts(worm, leg, lift)
