"""The heaviest load that a body can lift, and what decides it."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lift_planner.body.body import PAPER_BODY, Body
from lift_planner.body.model import Lifter
from lift_planner.body.parts import Mass
from lift_planner.errors import ImpossibleError, NoLiftError
from lift_planner.planning.constraints.strains import RESERVE
from lift_planner.planning.optimal import DEFAULT_TASK, plan_untimed
from lift_planner.planning.plan import Plan
from lift_planner.planning.problem import MISJUDGED
from lift_planner.task.task import Pace, Start, Task
from worm_common.settings.records import convert_key

PRECISION, ROUGH_PRECISION = 5e-4, 1e-2
"""Of the result, as a share of it: without collisions, and with."""
LIGHT = 0.01
"""Of the body's mass. Under this load the precision is absolute, so that a search near 0 ends."""
AT_LIMIT = 0.99
"""A joint decides the capacity if its share is over this, less the precision."""
USUAL_TRIES = 8
"""For the progress bar."""


class Capacity(NamedTuple):
    """The untimed lift of the heaviest load. `limited_by` is a joint, `balance` or `up_to`."""

    plan: Plan
    limited_by: str

    @property
    def payload(self) -> float:
        return self.plan.lifter.payload


def find_capacity(
    start: Start,
    body: Body = PAPER_BODY,
    up_to: float = 500.0,
    progress: Callable[[float, float], None] = lambda done, total: None,
    task: Task = DEFAULT_TASK,
) -> Capacity:
    """Return the greatest payload, of at most `up_to` [kg], that a slow lift can raise.

    Without collisions it has the paper's setting, which is that of the fastest lifts.
    Raise `NoLiftError` if no payload can be lifted.
    """
    heavy = convert_key("up_to", up_to, Mass)
    began, own = time.perf_counter(), sum(link.mass for link in body.links)
    pace = Pace(fastest=not task.collisions)

    def attempt(payload: float) -> Plan | NoLiftError:
        try:
            return plan_untimed(Lifter(body, payload), start, pace, task)
        except NoLiftError as error:
            return error

    # A load can be a counterweight, so the lightest is not always the easiest.
    ladder = [min(own * 2.0**power, heavy) for power in (-2, -4, -6, 0, 2)]
    failures: list[tuple[float, NoLiftError]] = []
    for payload in dict.fromkeys([*ladder, heavy, 0.0]):
        best = attempt(payload)
        if isinstance(best, Plan):
            break
        failures.append((payload, best))
    if not isinstance(best, Plan):
        raise best
    failures = [failure for failure in failures if failure[0] > payload]
    precision, tries = ROUGH_PRECISION if task.collisions else PRECISION, 0
    while best.lifter.payload < heavy:
        low, high = best.lifter.payload, min((kg for kg, _ in failures), default=np.inf)
        step = precision * max(low, LIGHT * own)
        if high - low <= step:
            break
        # The best path so far would carry this much, and one made for that will carry more.
        payload = min(max(_strongest_on(best, pace), low + 0.99 * step), heavy)  # within a step
        payload = payload if payload < high - step / 2.0 else (low + high) / 2.0
        found = attempt(payload)
        if isinstance(found, Plan):
            best = found
        else:
            failures.append((payload, found))
        progress(tries := tries + 1, max(tries + 1, USUAL_TRIES))
    errors = [error for _, error in sorted(failures, key=lambda failure: -failure[0])]
    if errors and best.peak > AT_LIMIT - precision:
        limited_by = best.frailest_joint
    else:  # right at the edge the search gives up, which says less than a proof a little past it
        proofs = [error for error in errors if isinstance(error, ImpossibleError)]
        limited_by = (proofs or errors)[-1].limited_by if errors else "up_to"
    return Capacity(replace(best, seconds=time.perf_counter() - began), limited_by)


def _strongest_on(plan: Plan, pace: Pace) -> float:
    """Return the payload [kg] at which some joint on this path reaches what it may bear."""
    lifter, (most, heavier) = plan.lifter, (1.0, 1.0) if pace.fastest else (RESERVE, MISJUDGED[-1])
    torques = lifter.statics(plan.angles).torques
    per_kg = Lifter(lifter.body, lifter.payload + 1.0).statics(plan.angles).torques - torques
    room = most * lifter.max_torques - np.sign(per_kg) * torques
    return (lifter.payload + float((room / np.maximum(np.abs(per_kg), 1e-12)).min())) / heavier
