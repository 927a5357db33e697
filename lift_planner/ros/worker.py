"""Planning in a process of its own.

A thread will not do: on a busy computer it is put to sleep while it holds Python's lock, and the
node then misses its joint states.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from rclpy.serialization import serialize_message
from trajectory_msgs.msg import JointTrajectory

from lift_planner.body.joints import JointMap
from lift_planner.execution.braking import Brakes
from lift_planner.execution.routine import Routine
from lift_planner.trajectory import Trajectory
from worm_common.errors import InfeasibleError, WormError
from worm_common.ros.messages import trajectory_point


class Ready(NamedTuple):
    """A checked routine, its brakes, and its JointTrajectory in the form that goes on the wire."""

    routine: Routine
    brakes: Brakes
    message: bytes


class Worker:
    """Runs one job at a time. The process ends when its input closes, so it dies with the node."""

    def __init__(self) -> None:
        self._waiter = ThreadPoolExecutor(1)
        self._process, self._killed = _start_process(), False

    def submit(self, plan: Callable[[], Any]) -> Future[Any]:
        """Return what `plan` does, or for a routine its `Ready`."""
        return self._waiter.submit(self._run, plan)

    def interrupt(self) -> None:
        """End the job in hand. The next gets a new process."""
        self._killed = True
        self._process.kill()

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def _run(self, plan: Callable[[], Any]) -> Any:
        if self._killed or self._process.poll() is not None:
            self._process, self._killed = _start_process(), False
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(plan, self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise InfeasibleError("The planning process ended. Plan again.") from None
        if isinstance(answer, WormError):
            raise answer
        return answer


def trajectory_message(joints: JointMap, motion: Trajectory) -> JointTrajectory:
    """Return the robot's own waypoints, with a zero stamp, which a controller reads as now."""
    motion = joints.motion(motion)
    times = (motion.times - motion.times[0]).tolist()
    waypoints = zip(motion.angles.tolist(), motion.speeds.tolist(), times, strict=True)
    points = [trajectory_point(angles, speeds, time=time) for angles, speeds, time in waypoints]
    return JointTrajectory(joint_names=joints.names, points=points)


def serve() -> None:
    """Answer the jobs on standard input."""
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))  # not the node's real-time priority
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    while True:
        try:
            answer = pickle.load(sys.stdin.buffer)()
            if isinstance(answer, Routine):
                brakes, joints = Brakes(answer), JointMap(answer.stages[0].lifter.body)
                message = trajectory_message(joints, brakes.motion)
                answer = Ready(answer, brakes, serialize_message(message))
        except EOFError:
            return
        except WormError as error:
            answer = error
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()


def _start_process() -> subprocess.Popen[bytes]:
    # It takes the node's path whole, since `-c` would put the working folder on it.
    program = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
    return subprocess.Popen(
        [sys.executable, "-c", program, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C then reaches only the node
    )
