"""Kill or freeze one process of a machine's control path while the machine moves."""

import contextlib
import os
import signal
import time
from dataclasses import dataclass

import numpy as np
from rig import Rig
from sensor_msgs.msg import JointState

from worm_common.ros.messages import seconds
from worm_common.safety.drives import STATES_TOPIC

MANAGER, SERVO = "ros2_control_node", "worm_servo"
SIGNALS = signal.SIGSTOP, signal.SIGKILL


@dataclass
class Trial:
    was_moving: bool
    safe_after: float  # [s] until the drives only held
    controlled_stop: bool
    moved_on_return: float  # [m] or [rad]
    within_limits: bool

    @property
    def passed(self):
        stopped = self.controlled_stop or self.safe_after <= 0.2
        return self.was_moving and stopped and self.moved_on_return < 0.01 and self.within_limits


class Injector(Rig):
    """The simulated drives run apart from the launch, as real ones do, and so outlive it.

    A subclass names its `victims`, and has `start_drives()` and `trial(victim, number, phase)`,
    for a phase in 0 to 1.
    """

    def __init__(self, folder, machine, **arguments):
        super().__init__(folder, machine)
        self._arguments = arguments

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.start_drives()
            self.bring_up()
            on_failure.pop_all()
        return self

    def bring_up(self):
        activations = self.log.count("Configured and activated")
        self.launched = self.launch(self.namespace, hardware="topic", **self._arguments)
        self.until(lambda: self.log.count("Configured and activated") >= activations + 2)

    def strike(self, victim, number):
        """Send the signal, and return the time."""
        pid, struck = self.pid(victim), time.time()
        os.kill(pid, number)
        return struck

    def bring_back(self, victim, number):
        if number == signal.SIGSTOP:
            os.kill(self.pid(victim), signal.SIGCONT)
        elif victim == MANAGER:
            self.until(lambda: self.launched.poll() is not None)
            self.bring_up()
        else:
            node = victim.removeprefix("worm_")
            self.health.pop(node, None)
            self.reports(node, "waiting for start")
        self.wait(0.7)


class ServoInjector(Injector):
    """For a machine on the example servos. A subclass has `set_going` and `judge`."""

    def __init__(self, folder, machine, drives, **arguments):
        super().__init__(folder, machine, **arguments)
        self.joints, self.states = drives.joints, self.record(JointState, STATES_TOPIC, 1000)

    def start_drives(self):
        self.start_servos([joint.initial for joint in self.joints])

    def start_servos(self, angles):
        self.servos = self.start_node(
            "servo:servo",
            joints=[joint.name for joint in self.joints],
            initial_positions=list(angles),
            max_speeds=[joint.max_speed for joint in self.joints],
            priority=45,
        )

    def pid(self, executable):
        return self.servos.pid if executable == SERVO else super().pid(executable)

    def bring_back(self, victim, number):
        if (victim, number) == (SERVO, signal.SIGKILL):
            count = len(self.states)
            self.start_servos(self.states[-1].position)
            self.until(lambda: len(self.states) > count)
            self.wait(0.7)
        else:
            super().bring_back(victim, number)

    def trial(self, victim, number, phase):
        self.set_going(phase)
        del self.states[:-10]
        struck = self.strike(victim, number)
        self.wait(1.2)
        times = np.array([seconds(state.header.stamp) for state in self.states])
        angles = np.array([state.position for state in self.states])
        speeds = np.abs(np.diff(angles, axis=0)).max(axis=1) / np.diff(times)
        moving = times[1:][speeds > 0.02]
        safe_after = max(moving.max(initial=0.0) - struck, 0.0)
        controlled_stop, within_limits = self.judge(victim, safe_after, angles)
        del self.states[:-1]
        self.bring_back(victim, number)
        self.wait(0.5)
        return Trial(
            was_moving=bool(np.any(moving < struck)),
            safe_after=safe_after,
            controlled_stop=controlled_stop,
            moved_on_return=np.ptp([state.position for state in self.states], axis=0).max(),
            within_limits=within_limits,
        )
