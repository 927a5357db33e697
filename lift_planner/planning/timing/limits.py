"""The dynamic limits on a route, and one solve for a motion within them.

Shape and time are optimised together: a path that was shaped for statics alone is ten times
slower.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lift_planner.body.body import PAPER_BODY
from lift_planner.planning.constraints.dynamics import MotionConstraints, lasting
from lift_planner.planning.constraints.statics import Constraints, joint_angles
from lift_planner.planning.route import DENSE, HOLDS, Path, Route
from lift_planner.solver.interior_point import Blocks, Evaluate, Linearised
from lift_planner.solver.spline import COARSE, Spline
from worm_common.arrays import Floats

RINGING, LEAST_RINGING = 3.0, 1.8
"""Servos are springs, so the robot sways. The ZMP's constraints count inertia so many times.

The solver aims for the first, and a lift is slowed if it misses the second.
"""
AIM_WEIGHT = 0.15
"""They are this cheap to break, so that a lack of time never pushes a path into something."""
MIN_DURATION, GENTLE_DURATION = 0.1, 4.8
"""[s] of any motion, and of a lift of the paper's body."""
MAX_STRETCH = 1.04
"""A lift that just misses a limit is slowed by up to this, and else planned anew for longer."""
PAD = 6e-3
"""Limits are tightened by this much, over the samples in a span, for what happens between."""
SPARE = 2e-3
"""The share of each limit that stays unused, for rounding and for waypoints' differences."""
TIMED: dict[str, Any] = {"iterations": 60, "damping": 1.0}
"""Inertia is far from linear in the path, so these solves begin with cautious steps."""


def usual_duration(height: float) -> float:
    """Return a gentle lift's time [s]. The root of the height [m] keeps inertia's share."""
    return GENTLE_DURATION * (height / PAPER_BODY.height) ** 0.5


class Timing:
    """The dynamic limits on one route, whose least peak at rest is `peak`."""

    def __init__(self, route: Route, peak: float, gentle: bool = False) -> None:
        limits, kept = route.limits, 1.0 - SPARE
        strain = max(limits.max_strain * kept, (limits.max_strain + peak) / 2.0)
        self._route = route
        limits = limits._replace(max_strain=strain)
        self._constraints = MotionConstraints(
            route.lifter, limits, LEAST_RINGING if gentle else 1.0
        )
        self._aims = (
            MotionConstraints(route.lifter, limits, RINGING, AIM_WEIGHT)
            if gentle
            else self._constraints
        )

    def safe(self, path: Path, duration: float) -> Path:
        """Return the path in `duration` or slowed to its limits, for ever if it is not valid."""
        sound = path.valid and path.peak < self._route.limits.max_strain
        return path._replace(duration=max(duration, self.least_duration(path)) if sound else np.inf)

    def with_true_peak(self, path: Path) -> Path:
        if not np.isfinite(path.duration):
            return path
        motion = joint_angles(path.spline.sample(path.control, path.spline.grid(COARSE)))
        loads = self._route.lifter.dynamics(
            *motion / path.duration ** np.arange(3.0)[:, None, None]
        )
        return path._replace(peak=float(loads.ratios.max()))

    def least_duration(self, path: Path) -> float:
        """Return the time in which a path just meets its limits: inertia goes as 1 / time^2."""
        poses, spins, spin_ups = path.spline.sample(path.control, path.spline.grid(DENSE))
        resting, moving = self._constraints.split(poses, spins, spin_ups)
        by_inertia = np.sqrt(max((moving / (np.maximum(-resting, 0.0) + HOLDS)).max(), 0.0))
        return float(max(by_inertia, self._constraints.speed_shares(spins).max()) * (1.0 + SPARE))

    def time_for_speeds(self, spline: Spline, control: Floats) -> float:
        return float(
            self._constraints.speed_shares(spline.sample(control, spline.grid(3))[1]).max()
        )

    def solve(
        self,
        spline: Spline,
        guess: Floats,
        last: float,
        times: Floats,
        statics: Constraints,
        duration: float | None = None,
        others: Sequence[Blocks] = (),
        peak_pad: float = 0.0,
        **options: Any,
    ) -> tuple[Path, float, bool]:
        """Minimise the true peak in `duration` [s], or without one the duration's logarithm.

        Between the ends, the shares stay `peak_pad` under that peak.
        """
        joints, pad = self._route.lifter.count, PAD * spline.spans / (len(times) - 1)
        pads = pad * spline.freedom(times) * self._aims.scales
        if duration is not None:  # these constraints are then the cost, and no limit
            pads[:, self._constraints.torque_constraints] = peak_pad * spline.freedom(times)

        def padded(inputs: Floats) -> Linearised:
            constraints = self._aims.forces(inputs)
            return constraints._replace(values=constraints.values + pads)

        forces: Evaluate = padded
        speeds: Evaluate = self._constraints.speeds
        if duration is not None:
            share = self._route.limits.max_strain
            forces = lasting(duration, forces, self._constraints.torque_constraints, share)
            speeds = lasting(duration, speeds)
        # A spline is no faster than the steps between its control points.
        pairs = np.arange(spline.points - 1)[:, None] + np.arange(2)
        steps = np.tile([[[-1.0, 1.0]]], (spline.points - 1, 1, 1)) * spline.spans
        moving = [
            *others,
            Blocks(*spline.inputs(*spline.basis(times), joints), forces),
            Blocks(*spline.inputs(pairs, steps, joints), speeds),
        ]
        options = TIMED | options
        return self._route.solve(spline, guess, last, times, statics, pad, moving, **options)
