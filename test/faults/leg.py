"""Faults while the crank turns at 60 steps a minute."""

import numpy as np
from faults.injector import MANAGER, SERVO, ServoInjector

from worm_common.safety.drives import DrivenJoint, Drives


class LegInjector(ServoInjector):
    victims = "worm_leg_kinematics", MANAGER, SERVO

    def __init__(self, folder):
        crank = DrivenJoint("crank", 0.0, max_speed=15.0, max_effort=0.0)
        super().__init__(folder, "leg", Drives((crank,)), acceleration=120, wearer="none")

    def set_going(self, phase):
        self.insist("leg_kinematics/start")
        self.wait(0.7 + 2.0 * phase)  # up to speed, and then any part of a turn

    def judge(self, victim, safe_after, angles):
        steps = np.diff(angles[:, 0])
        return False, min(steps.max(), -steps.min()) < 0.01  # the crank never turns back
