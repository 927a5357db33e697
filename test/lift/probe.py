"""A ROS node that calls and watches the lifter, for the node tests and the launch tests."""

import time

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from worm_common.ros.messages import seconds


class Probe:
    def __init__(self, namespace, states="joint_states", patience=600.0):
        self.context, self.patience = rclpy.Context(), patience
        rclpy.init(context=self.context)
        self.place = {"context": self.context, "namespace": namespace}
        self.node = rclpy.create_node("probe", **self.place)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.states = self.record(JointState, states, 100)
        self._reports = self.record(DiagnosticArray, "/diagnostics", 100)
        self._clients = {}

    def record(self, kind, topic, qos=10):
        """Return a list that fills with the topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    @property
    def health(self):
        statuses = (status for report in reversed(self._reports) for status in report.status)
        return next((each.message for each in statuses if each.name.endswith("lift_planner")), "")

    def motion(self, first=0):
        """Return the times and the angles of the joint states from number `first` on."""
        states = self.states[first:]
        times = [seconds(state.header.stamp) for state in states]
        return np.array(times), np.array([state.position for state in states])

    def until(self, condition):
        deadline = time.monotonic() + self.patience
        while not condition():
            assert time.monotonic() < deadline, f"timed out; the node says: {self.health}"
            self.executor.spin_once(timeout_sec=0.01)

    def wait(self, duration):
        end = time.monotonic() + duration
        self.until(lambda: time.monotonic() > end)

    def request(self, service, kind=Trigger, **fields):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
            self.until(self._clients[service].service_is_ready)
            self.wait(0.2)  # the server finds this client a little later
        return self._clients[service].call_async(kind.Request(**fields))

    def call(self, service, kind=Trigger, **fields):
        answer = self.request(service, kind, **fields)
        self.until(answer.done)
        return answer.result()

    def close(self):
        for node in self.executor.get_nodes():
            node.destroy_node()
        rclpy.shutdown(context=self.context)
