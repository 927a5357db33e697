"""Stopping part-way through a routine without tipping over.

The robot stays on its path and slows the plan's clock s. Each dynamic limit is then linear in
(ds/dt)^2 and d2s/dt2, so the hardest braking that keeps them all has a closed form at each step.
"""

import numpy as np

from lift_planner.body.model import MIN_FLOOR_SHARE, Lifter, Loads
from lift_planner.execution.routine import Routine
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

MAX_SLOWING = 5.0
"""[1/s]: a stop takes at least 0.2 s."""
MARGIN_KEPT = 0.5
"""A quick lift runs along the ZMP's margin. Braking may use up the rest, or it could not begin."""


class Brakes:
    """Gives, for any waypoint of a routine, the quickest safe way to rest."""

    def __init__(self, routine: Routine) -> None:
        self.motion = routine.trajectory()
        constraints = [_constraints(stage.lifter, stage.motion) for stage in routine.stages]
        self._before = np.concatenate([stage[:, :-1] for stage in constraints], axis=1)
        self._after = np.concatenate([stage[:, 1:] for stage in constraints], axis=1)

    def stopping(self, first: int, last: int) -> tuple[Trajectory, Floats]:
        """Follow the plan from waypoint `first` to `last`, and then brake to rest.

        Return that motion, and the time in the plan of each of its waypoints.
        """
        motion = self.motion
        last = min(last, len(motion.times) - 1)
        rates = np.sqrt(np.concatenate([np.ones(last - first), self._squared_rates(last)]))
        part = slice(first, first + len(rates))
        gaps = 2.0 * np.diff(motion.times[part]) / (rates[1:] + rates[:-1])
        times = motion.times[first] + np.append(0.0, np.cumsum(gaps))
        speeds = motion.speeds[part] * rates[:, None]
        return Trajectory(times, motion.angles[part], speeds), motion.times[part]

    def _squared_rates(self, waypoint: int) -> Floats:
        squares = [1.0]
        for step in range(waypoint, len(self.motion.times) - 1):
            gap = self.motion.times[step + 1] - self.motion.times[step]
            resting, moving, slowing = np.hstack([self._before[:, step], self._after[:, step]])
            half = len(slowing) // 2
            slowing[half:] += 2.0 * gap * moving[half:]
            room = np.maximum(-resting - squares[-1] * moving, 0.0)
            hardest = (room / np.maximum(-slowing, 1e-12)).min(
                where=slowing < 0, initial=MAX_SLOWING
            )
            squares.append(squares[-1] - 2.0 * gap * hardest)
            if squares[-1] <= 0.0:
                # Blend with not braking, which is safe too, so as to stop right on a waypoint.
                return (np.array(squares) - squares[-1]) / (1.0 - squares[-1])
        return np.array(squares)


def _constraints(lifter: Lifter, motion: Trajectory) -> Floats:
    """Return (3, waypoints, constraints): at rest, for a unit rate, and for a unit change."""
    angles, speeds, accelerations = motion.at(motion.times)
    resting = _excess(lifter, lifter.statics(angles))
    moving = _excess(lifter, lifter.dynamics(angles, speeds, accelerations))
    slowing = _excess(lifter, lifter.dynamics(angles, np.zeros_like(speeds), speeds))
    return np.array([resting, moving - resting, slowing - resting])


def _excess(lifter: Lifter, loads: Loads) -> Floats:
    margin = MARGIN_KEPT * lifter.body.zmp_margin / lifter.body.foot
    least = margin * loads.floor_force  # on the heel and on the toe, for the ZMP to keep its margin
    return np.column_stack(
        [
            loads.torques - lifter.max_torques,
            -loads.torques - lifter.max_torques,
            least - loads.heel_force,
            least - loads.toe_force,
            MIN_FLOOR_SHARE * lifter.weight - loads.floor_force,
        ]
    )
