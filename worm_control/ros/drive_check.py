"""`drive_check`: runs the first check of the drives in place of the control nodes."""

from typing import Any

from worm_common.ros.guarded import GuardedNode
from worm_common.safety.interlock import JointSample
from worm_control.laws.drive_check import DriveCheck
from worm_control.model.body import Body
from worm_control.model.joints import JointMap
from worm_control.ros.commands import CommandWriter


class DriveCheckNode(GuardedNode):
    def __init__(self, body: Body, joints: JointMap, **options: Any) -> None:
        super().__init__("drive_check", joints.sensed, joints.ranges(1.1), **options)
        self._body, self._map, self._check = body, joints, DriveCheck(body, joints.names)
        self._announced, self._outgoing = -1, CommandWriter(joints, bool(body.position_drive))
        self.create_trigger("~/start", self._start)
        self.create_trigger("~/stop", self._stop)

    def step(self, sample: JointSample) -> None:
        check, joints = self._check, self._map
        if not self.interlock.running:
            return
        if check.link > self._announced:
            self._announced = check.link
            self.get_logger().info(f"Watch {joints.names[check.link]}: it must get longer first.")
        check.step(sample.time, joints.lengths(sample.positions[: len(joints.names)]))
        if check.link > self._announced:
            self.get_logger().info(check.findings[-1])
        if not check.passed:
            self.halt(check.findings[-1])
        elif check.link == len(joints.names):
            self.interlock.stop()
            self.get_logger().info("All drives passed.")
        else:
            check.command.steering[0] = joints.steering_angle(sample.positions)
            self.commands.publish(self._outgoing.write(check.command))

    def hold(self) -> None:
        """Nothing moves fast here, so the drives' own time-out is soon enough."""

    def figures(self) -> dict[str, float | str]:
        return super().figures() | dict(finding.split(": ", 1) for finding in self._check.findings)

    def _start(self) -> str:
        self.arm()
        self._check, self._announced = DriveCheck(self._body, self._map.names), -1
        return "Checking each link in turn: watch the robot and the log."

    def _stop(self) -> str:
        self.interlock.stop()
        return "Stopped."
