"""Kill or freeze one process of the control path while the worm crawls at full speed."""

import os
import re
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from rig import Rig
from trajectory_msgs.msg import JointTrajectory

MANAGER = "ros2_control_node"
CONTROL_PATH = "worm_adaptive_controller", "worm_reference_generator", "worm_gait_manager", MANAGER
SLOPE = "duration: 100000\ncourse: {length: null, sections: [{start: 0, slope_deg: 30}]}"


@dataclass
class Trial:
    speed: float  # [m/s] of the fastest segment before the fault
    safe_after: float  # [s] until the drives only held
    controlled_stop: bool
    moved_on_return: float  # [m]
    within_limits: bool

    @property
    def passed(self):
        stopped = self.controlled_stop or self.safe_after <= 0.2
        return self.speed > 1 and stopped and self.moved_on_return < 0.01 and self.within_limits


class Injector(Rig):
    """The simulated drives run apart from the launch, as real ones do, and so outlive it."""

    def __init__(self, folder):
        super().__init__(folder, "robot")
        self.scenario = Path(folder) / "slope.yaml"
        self.scenario.write_text(SLOPE)
        self.start_node(
            "worm:simulator", scenario=self.scenario, behind_ros2_control=True, priority=45
        )
        self.bring_up()

    def bring_up(self):
        activations = self.log.count("Configured and activated")
        self.launched = self.launch("robot", hardware="topic", scenario=self.scenario)
        self.until(lambda: self.log.count("Configured and activated") >= activations + 2)

    def trial(self, name, number, after):
        self.insist("gait_manager/start")
        self.wait(after - 0.2)
        topic, moving = "drive_controller/joint_trajectory", []

        def note(command):
            moving.append(
                (time.time(), any(command.points[0].effort), max(command.points[0].velocities))
            )

        listener = self.node.create_subscription(JointTrajectory, topic, note, 100)
        self.wait(0.2)
        speed, pid, struck = (
            self.fresh_figure("fastest segment [m/s]", wait=False),
            self.pid(name),
            time.time(),
        )
        os.kill(pid, number)
        self.wait(1.5)
        self.until(lambda: self.fresh_figure("fastest segment [m/s]") < 0.02)
        self.node.destroy_subscription(listener)
        logged = re.findall(r"\[(\d+\.\d+)\].*(?:command timeout|No commands)", self.log)
        holds = [
            *map(float, logged),
            *(at for at, pushes, _ in moving if not pushes and name != MANAGER),
        ]
        driven = [rate for _, pushes, rate in moving if pushes]
        distance = self.figure("distance [m]")
        self.bring_back(name, number, pid)
        moved = self.fresh_figure("distance [m]") - distance
        limits = {"peak spike [N]": 100, "peak actuator [N]": 90, "peak strain": 0.4}
        return Trial(
            speed=speed,
            safe_after=min((at for at in holds if at > struck), default=struck + 99) - struck,
            controlled_stop=bool(driven) and driven[-1] == 0,
            moved_on_return=moved,
            within_limits=all(self.figure(key) <= limit for key, limit in limits.items()),
        )

    def bring_back(self, name, number, pid):
        if number == signal.SIGSTOP:
            os.kill(pid, signal.SIGCONT)
        elif name == MANAGER:
            self.until(lambda: self.launched.poll() is not None)
            self.bring_up()
        else:
            node = name.removeprefix("worm_")
            self.health.pop(node, None)
            self.reports(node, "waiting for start")
        self.wait(0.7)

    def fresh_figure(self, name, wait=True):
        reported = self.figure("time [s]")
        self.until(lambda: not wait or self.figure("time [s]") > reported)
        return self.figure(name)
