"""Real ROS processes, and a probe that watches them. This needs rclpy."""

import contextlib
import itertools
import os
import random
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import rclpy
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from std_msgs.msg import String
from std_srvs.srv import Trigger

from worm_common.ros.node import LATCHED

PATIENCE = float(os.environ.get("WORM_TEST_PATIENCE", "60"))
"""[s]. CI raises it where it emulates another processor."""
ROOT = Path(__file__).parents[1]
_DOMAINS = itertools.cycle(random.SystemRandom().sample(range(1, 100), 99))
"""In turn, so that a rig never meets what the last ones left behind."""


class Goal:
    """An action's goal as its client sees it."""

    def __init__(self, rig, client, request):
        self.rig, self.feedback = rig, []
        sent = client.send_goal_async(request, lambda news: self.feedback.append(news.feedback))
        rig.until(sent.done)
        self.cancel, self._ending = (
            sent.result().cancel_goal_async,
            sent.result().get_result_async(),
        )
        self.done = self._ending.done

    def end(self, status):
        """Wait for the result, which must have this status: SUCCEEDED, CANCELED or ABORTED."""
        self.rig.until(self.done)
        answer = self._ending.result()
        assert answer.status == getattr(GoalStatus, f"STATUS_{status}"), answer.result.message
        return answer.result


class Rig:
    """Use it in a `with` block. Each rig has a DDS domain of its own, on this computer only."""

    def __init__(self, folder, namespace=""):
        self.namespace, self.log_path, self.processes = namespace, Path(folder) / "log.txt", []
        self.domain = next(_DOMAINS)
        os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        os.environ |= {"ROS_HOME": str(folder), "ROS_LOG_DIR": str(folder), "PYTHONUNBUFFERED": "1"}
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context, domain_id=self.domain)
        self.place = {"context": self.context, "namespace": namespace}
        self.node = rclpy.create_node("probe", **self.place)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.health, self.figures, self.errors, self._clients = {}, {}, [], {}
        self._actions = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnose, 100)
        self.log_path.write_text("")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)
        for node in self.executor.get_nodes():  # first, since a shutdown forgets them
            node.destroy_node()
        self.executor.shutdown()
        rclpy.shutdown(context=self.context)

    @property
    def log(self):
        return self.log_path.read_text()

    def run(self, *command):
        env = os.environ | {"ROS_DOMAIN_ID": str(self.domain)}
        with self.log_path.open("a") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                stdout=log,
                stderr=log,
                env=env,
                cwd=ROOT,
                start_new_session=True,
                # A job in the background would pass on that it ignores Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self.processes.append(process)
        return process

    def launch(self, name, **arguments):
        """Run a launch file of the package as colcon built it."""
        words = (f"{key}:={value}" for key, value in ({"rviz": False} | arguments).items())
        return self.run("ros2", "launch", "worm_bringup", f"{name}.launch.py", *words)

    def start_node(self, main, *ros_arguments, **parameters):
        """Run a node from the source tree. `main` is as `worm:simulator`."""
        module, function = main.split(":")
        code = f"from worm_bringup.mains.{module} import {function}; {function}()"
        words = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        place = "-r", f"__ns:=/{self.namespace}"
        return self.run(sys.executable, "-c", code, "--ros-args", *place, *ros_arguments, *words)

    def pid(self, executable):
        """Return the process that a launch last started under this name."""
        return int(
            re.findall(rf"\[{executable}-\d+\]: process started with pid \[(\d+)", self.log)[-1]
        )

    def interrupt(self, process, number=signal.SIGINT):
        """Signal this process alone, and return its exit code."""
        process.send_signal(number)
        return process.wait(PATIENCE)

    def ctrl_c(self, process, number=signal.SIGINT):
        """Signal a process and all its children at once, as a terminal does."""
        os.killpg(process.pid, number)

    def kill(self, process):
        """End a process and all its children, also the drivers in sessions of their own."""
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGSTOP)  # so that it starts no more
        groups = children.read_text().split() if process.poll() is None else []
        for group in [*map(int, groups), process.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        process.wait()

    def until_ended(self, process):
        self.until(lambda: process.poll() is not None)
        return process.returncode

    def watch_state(self):
        """Return a function that gives the machine's last `state`."""
        states = self.record(String, "state", LATCHED)
        return lambda: states[-1].data if states else ""

    def set_parameter(self, node, name, value):
        """Return the reason for which the node refuses it, or an empty string."""
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        answer = self.request(f"{node}/set_parameters", SetParameters, request)
        self.until(answer.done)
        return answer.result().results[0].reason

    def describe_parameters(self, node):
        """Return the descriptor of each parameter, by name."""
        listed = self.request(f"{node}/list_parameters", ListParameters)
        self.until(listed.done)
        request = DescribeParameters.Request(names=listed.result().result.names)
        answer = self.request(f"{node}/describe_parameters", DescribeParameters, request)
        self.until(answer.done)
        return {descriptor.name: descriptor for descriptor in answer.result().descriptors}

    def record(self, kind, topic, qos=100):
        """Return a list that fills with the topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def until(self, condition, patience=PATIENCE):
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, f"{self.health}\n{self.figures}\n{self.log[-3000:]}"
            self.executor.spin_once(timeout_sec=0.02)

    def wait(self, duration):
        end = time.monotonic() + duration
        self.until(lambda: time.monotonic() > end, duration + PATIENCE)

    def request(self, service, kind=Trigger, request=None):
        client = self._clients.get(service)
        if client is None or not client.service_is_ready():
            client = self._clients[service] = client or self.node.create_client(kind, service)
            self.until(client.service_is_ready)
            self.wait(0.2)  # the server finds this client a little later
        return client.call_async(request or kind.Request())

    def call(self, service):
        answer = self.request(service)
        self.until(answer.done)
        return answer.result()

    def insist(self, service):
        """Call a service until it succeeds."""
        self.until(lambda: self.call(service).success or self.wait(0.2))

    def pursue(self, kind, action, **fields):
        """Send a goal, and return it once the server has taken it."""
        if action not in self._actions:
            self._actions[action] = ActionClient(self.node, kind, action)
            self.until(self._actions[action].server_is_ready)
            self.wait(0.2)  # the server finds this client a little later
        return Goal(self, self._actions[action], kind.Goal(**fields))

    def until_driven(self):
        """Wait for ros2_control to take commands."""
        self.until(lambda: re.search("activated.*drive_controller", self.log))

    def reports(self, node, text):
        """Wait for a node's diagnostic to hold this text."""
        self.until(lambda: text in self.health.get(node, ""))

    def figure(self, name, default=0.0):
        return float(self.figures.get(name, default))

    def _diagnose(self, report):
        for status in report.status:
            node = status.name.rsplit("/", 1)[-1]
            self.health[node] = status.message
            self.figures |= {item.key: item.value for item in status.values}
            if status.level == status.ERROR and (node, status.message) not in self.errors:
                self.errors.append((node, status.message))
