"""The leg's peers: pylinkage's kinematics, and scipy's `least_squares` from our own starts."""

import contextlib
import functools
import time

import numpy as np
from scipy.optimize import least_squares

from jansen_leg import TABLE_1, Limits
from jansen_leg.design import Design
from jansen_leg.fitting.costs.crank import first_profiles, with_profile
from jansen_leg.fitting.costs.problem import Detail, Problem
from jansen_leg.fitting.goal import Goal
from jansen_leg.fitting.starts import draw_starts
from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.linkage.statics import Change
from worm_common.errors import InputError

STAGES = (
    (24, 0.03, Detail.SHAPE, 25),
    (48, 0.15, Detail.TOLERANCE, 30),
    (64, 0.5, Detail.KNEE, 30),
    (96, 1.2, Detail.KNEE, 30),
    (240, 4.0, Detail.KNEE, 30),
)
"""Crank angles, stiffness, detail and evaluations, as in our own rounds."""
PROMISING = 1.3
"""A start goes on to the next stage if its cost is within this of the stage's best so far."""


def pylinkage_leg(steps):
    import pylinkage

    leg = TABLE_1["default"]
    at = dict(zip(JOINTS, leg.turn(1)[:, 0], strict=True))
    parts = {"O": pylinkage.Ground(0, 0), "B": pylinkage.Ground(-leg.a, -leg.b)}
    crank = pylinkage.Crank(parts["O"], leg.c, angular_velocity=2 * np.pi / steps)
    parts["A"] = crank.output
    for pin, start, end, near, far in ("CBAfd", "DBCgh", "EBAmk", "FDEnp", "GEFqr"):
        lengths = getattr(leg, near), getattr(leg, far)
        parts[pin] = pylinkage.RRRDyad(
            parts[start], parts[end], *lengths, x=at[pin].real, y=at[pin].imag
        )
    peer = pylinkage.Linkage(list((parts | {"A": crank}).values()))
    peer.set_input_velocity(crank, omega=1.0)
    foot = peer.step_fast(steps)[:, -1] @ [1, 1j]
    assert np.allclose(foot, np.roll(leg.turn(steps)[-1], -1)), "the peer traces another path"
    return peer


def descend(problem, start, evaluations):
    """Run MINPACK's Levenberg-Marquardt on our compiled residuals and their exact slopes."""

    @functools.lru_cache(maxsize=1)
    def model(values):
        errors, slopes, excesses, limits = (
            part[0] for part in problem.linearise(start._replace(values=np.array([values])))
        )
        residuals = np.append(errors, np.maximum(excesses, 0.0))
        jacobian = np.hstack([slopes, limits * (excesses > 0.0)]).T
        return np.nan_to_num(residuals, nan=1.0), np.nan_to_num(jacobian)

    with np.errstate(all="ignore"):
        found = least_squares(
            lambda values: model(tuple(values))[0],
            start.values[0],
            lambda values: model(tuple(values))[1],
            method="lm",
            x_scale=1.0,
            ftol=1e-4,
            max_nfev=evaluations,
        )
    return start._replace(values=found.x[None]), found.cost


def multi_start(gait, seed, wanted_mm, allowance):
    """Return the least error of the designs that the peer finds within the limits.

    It takes our own starts, best first, and stops at `wanted_mm` or after `allowance` [s].
    """
    started, goal = time.process_time(), Goal(gait.path, False, Limits(), gait.leg)
    problems = [Problem(goal, *stage[:3]) for stage in STAGES]
    starts, best, least = draw_starts(goal, 1000, np.random.default_rng(seed)), {}, np.inf
    for row in range(len(starts.values)):
        candidate = starts.pick([row])
        for problem, (*_, detail, evaluations) in zip(problems, STAGES, strict=True):
            if detail >= Detail.TIMING and candidate.values.shape[1] == len(Change):
                candidate = first_profiles(goal, candidate)
            candidate, cost = descend(problem, candidate, evaluations)
            best[problem] = min(best.get(problem, np.inf), cost)
            if cost > PROMISING * best[problem]:
                break
        else:
            with contextlib.suppress(InputError):
                design = Design(*candidate.placed(0, goal.limits), None, gait.path, gait.leg)
                design = with_profile(design, goal, candidate.values[0, len(Change) :])
                if not goal.limits.breaches(design):
                    least = min(least, design.figures()["shape_rms_mm"])
        if least <= wanted_mm or time.process_time() - started > allowance:
            break
    return least
