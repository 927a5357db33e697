"""Faults on a bus of emulated servos, under ROBOTIS' own driver."""

import os
import re
import signal
import time
from dataclasses import dataclass

from faults.injector import MANAGER
from rig import Rig
from sensor_msgs.msg import JointState

from worm_bringup import load_scenario
from worm_common.dynamixel.health import WAITING
from worm_common.ros.messages import seconds

SCENARIO = load_scenario("xl330")
JOINTS = [joint.name for joint in SCENARIO.robot.links]
FAULTS = "unplugged", "overloaded", "killed", "frozen"
_FIGURES = "run time [s]", "peak spike [N]", "peak actuator [N]", "peak strain"
_STILL = 2e-4  # [m]
_MOVING = 0.05  # [rad] in three samples


@dataclass
class Trial:
    false_starts: int  # times that a busy computer halted the worm before the fault came
    still_after: float  # [s] until no link moved
    crawled_on: float  # [m] from then until after the next launch
    cause: str
    named: bool
    peaks: dict  # since the servos were powered
    within_limits: bool

    @property
    def passed(self):
        safe = 0.0 < self.still_after < 0.5 and abs(self.crawled_on) < _STILL
        return safe and self.named and self.within_limits


def within_limits(rig):
    robot = SCENARIO.robot
    return (
        rig.figure("peak spike [N]") <= robot.max_spike_force
        and rig.figure("peak actuator [N]") <= robot.max_actuator_force
        and rig.figure("peak strain") <= robot.max_strain
    )


def crawl(folder):
    """Run the scenario's course with `port:=sim`, and return the emulator's figures."""
    with Rig(folder, "robot_sim") as rig:
        launch = rig.launch("robot", scenario="xl330", hardware="dynamixel", port="sim")
        rig.reports("servo_watch", "every servo is sound")
        rig.insist("gait_manager/start")
        rig.reports("adaptive_controller", "running")
        rig.until(
            lambda: (
                rig.figure("distance [m]") >= SCENARIO.course.length
                or rig.health["adaptive_controller"] != "running"
            )
        )
        assert rig.health["adaptive_controller"] == "running", rig.errors
        figures = {name: rig.figure(name) for name in _FIGURES}
        assert within_limits(rig), figures
        rig.ctrl_c(launch)
        assert rig.until_ended(launch) == 0
        assert rig.log.count("Torque OFF") == len(JOINTS)
        return figures


class BusInjector(Rig):
    """The servos run apart from the launch, as real ones do, and so outlive it."""

    def __init__(self, folder):
        super().__init__(folder, "robot")
        self._port = folder / "port"
        self._states = self.record(JointState, "joint_states")
        self.spoilt_launches = 0  # in which a busy computer tripped the watchdog

    def power_up(self):
        wiring = {"port": self._port, "joints": JOINTS, "scenario": "xl330", "priority": 45}
        self.start_node("dynamixel:servo_bus", **wiring)
        self.until(self._port.exists)
        self._bring_up()

    def trial(self, fault, joint, phase):
        starts = 1
        while not self._set_going(phase):
            starts += 1
            if starts % 5 == 0:
                self._recover("")
        logged, struck = len(self.log), time.time()
        expected = self._strike(fault, joint)
        self.wait(2.5)
        if fault == "killed":
            cause = expected * (expected in self.log[logged:])
        else:
            cause = self.health["adaptive_controller"]
            assert not self.call("gait_manager/start").success
        distance, still_at = self.figure("distance [m]"), self.figure("last motion [Unix s]")
        self._recover(fault)
        return Trial(
            false_starts=starts - 1,
            still_after=still_at - struck,
            crawled_on=self.figure("distance [m]") - distance,
            cause=cause,
            named=expected in cause,
            peaks={name: self.figure(name) for name in _FIGURES[1:]},
            within_limits=within_limits(self),
        )

    def _set_going(self, phase):
        """Say whether the worm is under way, with no complaint, soon after a start."""
        self.wait(0.3)
        began = len(self.log)
        if not self.call("gait_manager/start").success:
            return False
        self.wait(0.5 + 0.5 * phase)
        deadline = time.monotonic() + 1.0
        self.until(lambda: self._is_moving() or time.monotonic() > deadline)
        return self._is_moving() and not re.search(r"\[worm_.*ERROR", self.log[began:])

    def _is_moving(self):
        first, *_, last = self._states[-4:]
        swing = max(abs(a - b) for a, b in zip(first.position, last.position, strict=True))
        return swing > _MOVING and time.time() - seconds(last.header.stamp) < 0.1

    def _strike(self, fault, joint):
        """Cause the fault, and return the words that must name it."""
        if fault == "killed":
            os.kill(self.pid(MANAGER), signal.SIGKILL)
            return "The controller manager has died"
        if fault == "frozen":
            os.kill(self.pid(MANAGER), signal.SIGSTOP)
            self.wait(0.7)
            os.kill(self.pid(MANAGER), signal.SIGCONT)
            return "the bus watchdog has tripped"
        assert not self.set_parameter("servo_bus", fault, joint)
        what = "silent" if fault == "unplugged" else "shut down by an overload"
        return f"{joint} (servo {JOINTS.index(joint) + 1}): {what}"

    def _recover(self, fault):
        if fault != "killed":
            self.ctrl_c(self._launched)
        self.until_ended(self._launched)
        self.set_parameter("servo_bus", "unplugged", "none")
        self._bring_up()

    def _bring_up(self):
        self.health.clear()
        self._launched = self.launch(
            "robot", scenario="xl330", hardware="dynamixel", port=self._port
        )
        self.until(lambda: self.health.get("servo_watch", WAITING) != WAITING)
        self.wait(0.3)
        if "launch again" in self.health["servo_watch"].lower():
            self.spoilt_launches += 1
            self._recover("")
        self.reports("adaptive_controller", "waiting for start")
        self.reports("gait_manager", "waiting for start")
        self.set_parameter("servo_bus", "overloaded", "none")
