"""The heaviest load that a body can lift, and what decides it."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from lift_planner.body.body import PAPER_BODY, Body
from lift_planner.body.model import Lifter
from lift_planner.body.parts import Mass
from lift_planner.errors import ImpossibleError, NoLiftError
from lift_planner.planning.optimal import DEFAULT_TASK, plan_untimed
from lift_planner.planning.plan import Plan
from lift_planner.planning.task import Pace, Start, Task
from worm_common.settings import convert_key

PRECISION = 5e-4
"""Of the result, as a share of it."""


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
    ladder = [heavy, *(own * 2.0**power for power in range(2, -6, -1) if own * 2.0**power < heavy)]
    failures: list[NoLiftError] = []
    for payload in [*ladder, 0.0]:
        best = attempt(payload)
        if isinstance(best, Plan):
            break
        heavy = payload
        failures.append(best)
    if not isinstance(best, Plan):
        raise best
    halvings = 0
    while heavy - best.lifter.payload > PRECISION * max(heavy, 1e-2 * own):
        payload = (heavy + best.lifter.payload) / 2.0
        found = attempt(payload)
        if isinstance(found, Plan):
            best = found
        else:
            heavy = payload
            failures.append(found)
        progress(halvings := halvings + 1, 12)
    if failures and best.peak > 0.99:
        limited_by = best.frailest_joint
    else:  # right at the edge the search gives up, which says less than a proof a little past it
        proofs = [error for error in failures if isinstance(error, ImpossibleError)]
        limited_by = (proofs or failures)[-1].limited_by if failures else "up_to"
    return Capacity(replace(best, seconds=time.perf_counter() - began), limited_by)
