"""A motion to find, as the solver sees it: the rules along it, and what holds at its ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lift_planner.body.model import Lifter
from lift_planner.errors import GaveUpError
from lift_planner.planning.constraints.gaps import GapConstraints
from lift_planner.planning.constraints.statics import (
    Constraints,
    balance_constraints,
    floor_constraints,
    joint_angles,
    range_constraints,
    ratio_constraints,
    wrist_constraints,
)
from lift_planner.planning.constraints.strains import Strains
from lift_planner.solver.effort import Effort
from lift_planner.solver.interior_point import Blocks, Evaluate, minimise, together
from lift_planner.solver.spline import COARSE, Spline
from lift_planner.task.task import Limits
from lift_planner.task.workspace import CHECKED_SHARE, Workspace
from worm_common.arrays import Bools, Floats

HOLDS = 5e-5
"""The largest constraint that still counts as met: 0.1 mm on the paper's body."""
DENSE = 32
"""Samples a span at which a solution is judged."""
NEAR = 0.1
"""Pairs that stay this many body heights apart along a guess are left out of its solve."""
NEARLY_SPENT, OVERSPENT = 0.75, 0.005
"""Of the reserve of strength. A guess that takes less than the first is solved without it.
A path may take the second more than all of it, between samples."""
SMOOTHING = 2e-6, 2
"""A small price on bending, which settles the control points that no constraint holds."""
KEPT_SHARE = 1.25 * CHECKED_SHARE
"""A path counts as clear with this much of each clearance, which leaves the check some to spare."""


class Path(NamedTuple):
    """Control points, their peak at rest, their worst breach, and the times of all breaches.

    Once it has a `duration` [s], its peak is the true one. It `dawdles` if the solver found no
    timing for it, so that it is only played slowly. Its `hazard` is what servos would make of it in
    the time that it was planned for. That is a `mishap` if more time is no cure.
    """

    spline: Spline
    control: Floats
    peak: float
    breach: float
    faults: Floats
    duration: float = np.inf
    dawdles: bool = False
    hazard: str = ""
    mishap: GaveUpError | None = None

    @property
    def valid(self) -> bool:
        return self.breach < HOLDS

    def poses(self, samples: int = COARSE) -> Floats:
        return self.spline.sample(self.control, self.spline.grid(samples))[0]

    def angles(self) -> Floats:
        """Return closely spaced joint angles along the path."""
        return joint_angles(self.poses(DENSE))


@dataclass(frozen=True)
class Route:
    """It starts within `grip` and ends within `place`, or else where its guess does.

    The solver keeps the ZMP `spare` [m] further in than the limits do. `stance` is in body heights,
    or None if it is free. Each of `misjudged` is another load, and the margin that it keeps.
    A robot that `must_move` out of its posture gets the least risky motion, even if none is safe.
    """

    lifter: Lifter
    limits: Limits
    space: Workspace
    gaps: GapConstraints
    strains: Strains
    degree: int
    stance: float | None
    grip: Constraints | None = None
    place: Constraints | None = None
    spare: float = 0.0
    misjudged: tuple[tuple[Lifter, float], ...] = ()
    must_move: bool = False
    effort: Effort = field(kw_only=True)

    def standing(self) -> Constraints:
        """Return the rules on any one posture, but for its ranges and gaps."""
        loads = [(self.lifter, self.limits.margin + self.spare), *self.misjudged]
        return Constraints.joined(
            [*(balance_constraints(*load) for load in loads), floor_constraints(self.lifter)]
        )

    def rules(self) -> Constraints:
        """Return the rules along the way."""
        if not np.isfinite(self.limits.lowest):
            return self.standing()
        return self.standing() & wrist_constraints(
            self.lifter, 1j * self.limits.lowest, [-np.pi / 2]
        )

    def solve(
        self,
        spline: Spline,
        guess: Floats,
        last: float,
        times: Floats,
        torques: Constraints,
        pad: float,
        others: Sequence[Blocks] = (),
        firmness: float = 1.0,
        roughly: bool = False,
        room: float = 1.0,
        smoothing: tuple[float, int] = SMOOTHING,
        **options: Any,
    ) -> tuple[Path, float, bool]:
        """Minimise the last variable from `last`. Return the path, that value, and convergence.

        The rules hold at `times`, tightened by `pad` for what happens between. The ends may lie on
        a limit, so the pad fades there. `firmness` raises the price of missing the load.
        `smoothing` is the price of a rough derivative, and its order. It aims for the share `room`
        of each clearance.
        """
        joints, (which, weights) = self.lifter.count, spline.basis(times)
        statics = torques & self.rules().shifted(pad * spline.freedom(times))
        others = [*others, *self._control_blocks(spline, firmness)]
        watched = self._near(spline.sample(guess, times)[0], NEAR)
        reserve = self.strains.reserve().shifted(pad * spline.freedom(times) - 1.0)
        strained = self.strains.reserve().at(guess).max(initial=0.0) > NEARLY_SPENT
        while True:
            gaps = self.gaps.only(watched).narrowed(room)
            parts: list[Evaluate] = [statics, *[reserve] * bool(strained)]
            constraints = together(*parts, *[gaps.roughly if roughly else gaps] * bool(len(gaps)))
            groups = [Blocks(*spline.inputs(which, weights[:, :1], joints), constraints), *others]
            if len(cornered := gaps.only(gaps.box_and_block)):
                groups.append(Blocks(*spline.inputs(*spline.steps(times), joints), cornered.swept))
            x, _, settled, work = minimise(
                groups,
                np.append(guess[:, :-1], [guess[0, -1], last])[None],
                self._free(spline),
                smoothing[0] * spline.roughness(joints, smoothing[1]),
                **options,
            )
            self.effort.spend(work)
            tilts = x[0, :-2].reshape(spline.points, joints)
            control = np.column_stack([tilts, np.full(spline.points, x[0, -2])])
            poses = spline.sample(control, times)[0]
            if not (self.gaps.only(~watched).lacking(poses) > 0.0).any():
                return self.judge(spline, control), float(x[0, -1]), bool(settled[0])
            watched |= self._near(poses, NEAR)  # it has run into something that seemed far off

    def judge(self, spline: Spline, control: Floats) -> Path:
        """Return a spline with its peak and its breaches of the static rules."""
        times = spline.grid(DENSE)
        poses = spline.sample(control, times)[0]
        along = replace(self, spare=self.spare / 2.0).rules().at(poses).max(axis=1)
        spent = self.strains.reserve().at(poses).max(axis=1, initial=0.0)
        along = np.maximum(along, spent - 1.0 - OVERSPENT)
        if len(gaps := self.gaps.only(self._near(poses[:: DENSE // COARSE], NEAR / 2.0))):
            along = np.maximum(along, gaps.lacking(poses, KEPT_SHARE).max(axis=1))
        breaches = [along.max(), range_constraints(self.lifter).at(control).max()]
        for constraints, pose in ((self.grip, control[0]), (self.place, control[-1])):
            breaches += [] if constraints is None else [constraints.at(pose).max()]
        inner = along[1:-1]
        worst = (inner >= HOLDS) & (inner >= along[:-2]) & (inner > along[2:])
        peak = float(ratio_constraints(self.lifter).at(poses).max())
        return Path(spline, control, peak, float(max(breaches)), times[1:-1][worst])

    def on_control_points(
        self, spline: Spline, which: Sequence[int], constraints: Evaluate
    ) -> Blocks:
        weights = np.ones((len(which), 1, 1))
        return Blocks(
            *spline.inputs(np.array(which)[:, None], weights, self.lifter.count), constraints
        )

    def _near(self, poses: Floats, within: float) -> Bools:
        return self.gaps.lacking(poses).max(axis=0) > -within

    def _control_blocks(self, spline: Spline, firmness: float) -> list[Blocks]:
        """Return the constraints on control points. A spline stays within their ranges."""
        blocks, ranges = partial(self.on_control_points, spline), range_constraints(self.lifter)
        found = [blocks(range(1, spline.points - 1), ranges)]
        for index, constraints in ((0, self.grip), (spline.points - 1, self.place)):
            if constraints is not None:
                found.append(
                    blocks([index], constraints.scaled(firmness) & ranges.scaled(firmness**0.5))
                )
        return found

    def _free(self, spline: Spline) -> Bools:
        free = np.ones((spline.points, self.lifter.count), dtype=bool)
        free[0], free[-1] = self.grip is not None, self.place is not None
        return np.append(free, [self.stance is None and self.grip is not None, True])
