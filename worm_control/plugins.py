"""A user's own gait or control law, which `parts` of a scenario holds or names.

`part(robot)` is called once, and returns a function:

- a gait maps a phase, counted in periods, to the link lengths [m];
- a law maps a `Reading` and the reference `Motion` to the actuator forces [N].
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from worm_common.arrays import Floats
from worm_common.compile import uncompiled
from worm_common.errors import InputError
from worm_common.user_code import Part, failure, is_users, name_of, resolve
from worm_control.controller import Controller, control, control_built_in
from worm_control.gaits import Gait, advance_gait, advance_phase
from worm_control.reference import Reference
from worm_control.settings import Robot
from worm_control.signals import Command, Motion, Order, Reading

GaitFunction = Callable[[Gait, Order, float, Motion], None]
ControlFunction = Callable[[Controller, Reading, Reference, Command], None]
_PHASE_STEP = 1e-4


def gait_function(part: Part, robot: Robot) -> GaitFunction:
    if not is_users(part):
        return advance_gait
    lengths_at, count = _load("parts.gait", part, robot), robot.segments

    def advance(gait: Gait, order: Order, duration: float, motion: Motion) -> None:
        advance_phase(gait, order, duration)
        header = gait.header
        phase = (max(header.steps - 1, 0) + header.phase) / count
        before, now, after = (lengths_at(phase + k * _PHASE_STEP) for k in (-1, 0, 1))
        slope = (after - before) / (2.0 * _PHASE_STEP * count)
        curvature = (after - 2.0 * now + before) / (_PHASE_STEP * count) ** 2
        motion.lengths[:] = now.tolist()
        motion.rates[:] = (slope * header.pace).tolist()
        motion.accelerations[:] = (curvature * header.pace**2 + slope * header.pace_rate).tolist()

    return advance


def control_function(part: Part, robot: Robot) -> ControlFunction:
    if not is_users(part):
        return control_built_in
    forces_for, limit = _load("parts.law", part, robot), robot.max_actuator_force

    def law(
        controller: Controller, reading: Reading, _: Reference, command: Command, __: float
    ) -> None:
        estimator = controller.estimator
        seen = Reading(reading.header, *map(np.array, reading[1:]))
        forces = forces_for(seen, Motion(*map(np.array, estimator.deviation.wanted)))
        command.forces[:] = estimator.estimate.actuator_forces[:] = forces.clip(
            -limit, limit
        ).tolist()
        command.target.lengths[:] = reading.lengths  # leaves the drives' own feedback idle
        command.target.rates[:] = reading.rates

    return functools.partial(uncompiled(control), law=law)


def _load(key: str, part: Part, robot: Robot) -> Callable[..., Floats]:
    factory, links, what = resolve(part), robot.segments - 1, f"{key}: `{name_of(part)}`"
    try:
        function = factory(robot)
    except Exception as error:
        raise failure(what, error) from error

    def checked(*arguments: Any) -> Floats:
        try:
            values = np.asarray(function(*arguments), dtype=float)
        except Exception as error:
            raise failure(what, error) from error
        if values.shape != (links,) or not np.isfinite(values).all():
            raise InputError(f"{what} must return {links} finite values, one a link.")
        return values

    return checked
