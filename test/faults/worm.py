"""Faults while the worm crawls up 30 degrees at full speed."""

import math
import re
import time
from pathlib import Path

from faults.injector import MANAGER, Injector, Trial
from trajectory_msgs.msg import JointTrajectory

SLOPE = "duration: 100000\ncourse: {length: null, sections: [{start: 0, slope_deg: 30}]}"
LIMITS = {"peak spike [N]": 100, "peak actuator [N]": 90, "peak strain": 0.4}
SPEED = "fastest segment [m/s]"


class WormInjector(Injector):
    victims = "worm_gait_manager", "worm_reference_generator", "worm_adaptive_controller", MANAGER

    def __init__(self, folder):
        scenario = Path(folder) / "slope.yaml"
        scenario.write_text(SLOPE)
        super().__init__(folder, "robot", scenario=scenario)

    def start_drives(self):
        self.start_node("worm:simulator", behind_ros2_control=True, priority=45, **self._arguments)

    def trial(self, victim, number, phase):
        self.insist("gait_manager/start")
        self.wait(1.8 + 0.7 * phase)
        topic, commands = "drive_controller/joint_trajectory", []

        def note(command):
            point = command.points[0]
            commands.append((time.time(), any(point.effort), max(point.velocities)))

        listener = self.node.create_subscription(JointTrajectory, topic, note, 100)
        self.wait(0.2)
        speed, struck = self.figure(SPEED), self.strike(victim, number)
        self.wait(1.5)
        self.until(lambda: self.fresh_figure(SPEED) < 0.02)
        self.node.destroy_subscription(listener)
        logged = re.findall(r"\[(\d+\.\d+)\].*(?:command timeout|No commands)", self.log)
        ordered = [at for at, pushes, _ in commands if not pushes and victim != MANAGER]
        holds = [at for at in [*map(float, logged), *ordered] if at > struck]
        driven = [rate for _, pushes, rate in commands if pushes]
        distance = self.figure("distance [m]")
        self.bring_back(victim, number)
        return Trial(
            was_moving=speed > 1,
            safe_after=min(holds, default=math.inf) - struck,
            controlled_stop=bool(driven) and driven[-1] == 0,
            moved_on_return=self.fresh_figure("distance [m]") - distance,
            within_limits=all(self.figure(key) <= limit for key, limit in LIMITS.items()),
        )

    def fresh_figure(self, name):
        reported = self.figure("time [s]")
        self.until(lambda: self.figure("time [s]") > reported)
        return self.figure(name)
