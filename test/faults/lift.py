"""Faults in the middle of a lift of 20 kg in 1.5 s."""

from faults.injector import MANAGER, SERVO, ServoInjector
from std_msgs.msg import Bool

from lift_planner import PAPER_BODY, Lifter
from lift_planner.body.description import drives
from worm_common.ros.node import LATCHED

PLANNER = "worm_lift_planner"
LADEN = Lifter(PAPER_BODY, 20)


class LiftInjector(ServoInjector):
    victims = PLANNER, MANAGER, SERVO

    def __init__(self, folder):
        super().__init__(folder, "lift", drives(PAPER_BODY), min_duration=1.5)
        self.gripping = self.record(Bool, "gripping", LATCHED)

    def set_going(self, phase):
        self.insist("lift_planner/start")
        answer = self.call("lift_planner/plan")
        assert answer.success, answer.message
        self.gripping.clear()
        self.until(lambda: self.gripping and self.gripping[-1].data)
        self.wait(0.6 + 0.6 * phase)

    def judge(self, victim, safe_after, angles):
        # Without the planner, the controller plays the stop that ends its last command.
        braked = victim == PLANNER and safe_after < 1.0
        return braked, LADEN.clearance(LADEN.statics(angles[-1]).zmp) > 0.0
