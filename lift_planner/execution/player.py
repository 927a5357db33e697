"""Plays a routine against a clock: what to send to the drives, and whether they follow."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from lift_planner.body.joints import JointMap
from lift_planner.execution.braking import Brakes
from lift_planner.execution.routine import Routine, Stage
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats
from worm_common.settings.records import Range, Settings

LEAD = 0.1
"""[s] that a command is given to reach the drives."""
HORIZON = 0.25
"""[s] of the plan in each command. A stop follows them, in case no other command comes."""
EARLY, RECENT_SAMPLES = 0.02, 8
"""[s] by which a reading may seem ahead of its command, and the set-points to compare."""


@dataclass(frozen=True)
class Following(Settings):
    """A joint must be within `max_lag_deg` of where it was sent in the last `max_delay` [s]."""

    max_lag_deg: Annotated[float, Range(0.01, 180.0)] = 3.0
    max_delay: Annotated[float, Range(0.0, 10.0)] = 0.15


class Player:
    """One run of a routine, which begins just after `now` [s] on the caller's clock."""

    def __init__(self, routine: Routine, brakes: Brakes, now: float, following: Following) -> None:
        self._stages, self._brakes, self._following = routine.stages, brakes, following
        self._begin = now + LEAD
        self._ends = np.cumsum([stage.motion.duration for stage in routine.stages])
        self._motion, self._plan_times = brakes.motion, brakes.motion.times
        self._sent_until = 0
        self.stopping = False

    def command(self, now: float) -> Trajectory:
        """Return the motion from `now` on, in the caller's time. It always ends at rest."""
        times = self._motion.times
        first = int(np.clip(np.searchsorted(times, now - self._begin) - 1, 0, len(times) - 2))
        if self.stopping:
            motion = Trajectory(*(part[first:] for part in self._motion))
        else:
            self._sent_until = int(np.searchsorted(times, now - self._begin + HORIZON))
            motion, _ = self._brakes.stopping(first, max(self._sent_until, first + 1))
        return motion._replace(times=motion.times + self._begin)

    def stop(self, now: float = math.inf) -> None:
        """Brake as soon after `now` as a command can arrive, or else as the last command says."""
        if not self.stopping:
            self.stopping = True
            soonest = int(np.searchsorted(self._motion.times, now - self._begin + LEAD))
            last = max(min(soonest, self._sent_until), 1)
            self._motion, self._plan_times = self._brakes.stopping(0, last)

    def finished(self, now: float) -> bool:
        return now - self._begin > self._motion.times[-1] + self._following.max_delay

    def state(self, now: float) -> tuple[Floats, Floats, Floats]:
        """Return the angles, speeds and accelerations that the drives were sent for `now`."""
        angles, speeds, accelerations = self._motion.at(now - self._begin)
        return angles, speeds, accelerations * (now - self._begin < self._motion.times[-1])

    def stage(self, now: float) -> Stage:
        in_plan = np.interp(now - self._begin, self._motion.times, self._plan_times)
        return self._stages[int(np.searchsorted(self._ends[:-1], in_plan))]

    def straying(self, now: float, joints: JointMap, positions: Floats) -> str:
        """Return how one of the robot's own joints fails to follow, or an empty string."""
        recent = now - self._begin - np.linspace(-EARLY, self._following.max_delay, RECENT_SAMPLES)
        sent = joints.positions(self._motion.at(recent)[0])
        errors = np.degrees(np.maximum(sent.min(axis=0) - positions, positions - sent.max(axis=0)))
        if errors.max() <= self._following.max_lag_deg:
            return ""
        joint = joints.names[errors.argmax()]
        return f"{joint} is {errors.max():.1f} degrees off its path: its drive is blocked or dead"
