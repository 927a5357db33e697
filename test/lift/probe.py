"""A rig that also keeps the lifter's joint states, for the node tests and the launch tests."""

import numpy as np
from rig import Rig
from sensor_msgs.msg import JointState

from worm_common.ros.messages import seconds


class Probe(Rig):
    def __init__(self, folder, namespace, states="joint_states"):
        super().__init__(folder, namespace)
        self.states = self.record(JointState, states)

    @property
    def says(self):
        return self.health.get("lift_planner", "")

    def motion(self, first=0):
        """Return the times and the angles of the joint states from number `first` on."""
        states = self.states[first:]
        times = [seconds(state.header.stamp) for state in states]
        return np.array(times), np.array([state.position for state in states])
