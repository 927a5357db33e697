"""A user's own gait or control law, which `parts` of a scenario holds or names.

`part(robot)` is called once, and returns a function:

- a gait maps a phase, counted in periods, to the link lengths [m]. If it takes a second argument,
  that is the latest `Reading`;
- a law maps a `Reading` and the reference `Motion` to the actuator forces [N], or on position
  servos to the lengths [m] that they are sent to.
"""

import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from worm_common.arrays import Floats
from worm_common.compiling.decorators import uncompiled
from worm_common.errors import InputError
from worm_common.settings.user_code import Part, failure, is_users, name_of, resolve
from worm_control.controller import ControlFunction, Controller, control, control_built_in
from worm_control.model.gaits.gait import GaitFunction, advance_gait
from worm_control.model.gaits.state import Gait
from worm_control.model.gaits.steps import advance_phase
from worm_control.model.reference import Reference
from worm_control.model.settings import Robot
from worm_control.model.signals import Command, Motion, Order, Reading
from worm_control.model.storage import scalar_values

_PHASE_STEP = 1e-4
_GROWTH = 0.25
"""Periods in which a gait takes over: the time in which a sine itself leaves its middle."""


def gait_function(part: Part, robot: Robot, reading: Reading) -> GaitFunction:
    """`reading` is the record that the caller keeps up to date."""
    if not is_users(part):
        return advance_gait
    function, what = instantiate("parts.gait", part, robot)
    lengths_at, count = _one_a_link(function, what, robot), robot.segments
    senses = _required_arguments(function) > 1

    origin = np.full(count - 1, robot.rest_length)

    def grown(phase: float, *seen: Reading) -> Floats:
        """The gait grows out of the shape that it finds, so no link jumps."""
        share = min(max(phase / _GROWTH, 0.0), 1.0)
        return origin + share**2 * (3.0 - 2.0 * share) * (lengths_at(phase, *seen) - origin)

    def advance(gait: Gait, order: Order, duration: float, motion: Motion) -> None:
        if gait.state.steps == 0:
            origin[:] = gait.lengths
        advance_phase(gait, order, duration)
        state, seen = gait.state, [as_arrays(reading)] if senses else []
        phase = (max(state.steps - 1, 0) + state.phase) / count
        before, now, after = (grown(phase + k * _PHASE_STEP, *seen) for k in (-1, 0, 1))
        slope = (after - before) / (2.0 * _PHASE_STEP * count)
        curvature = (after - 2.0 * now + before) / (_PHASE_STEP * count) ** 2
        motion.lengths[:] = now.tolist()
        motion.rates[:] = (slope * state.pace).tolist()
        motion.accelerations[:] = (curvature * state.pace**2 + slope * state.pace_rate).tolist()

    return advance


def control_function(part: Part, robot: Robot) -> ControlFunction:
    if not is_users(part):
        return control_built_in
    answer_to = _one_a_link(*instantiate("parts.law", part, robot), robot)

    def law(
        controller: Controller, reading: Reading, _: Reference, command: Command, __: float
    ) -> None:
        wanted = controller.estimator.wanted
        # How closely this law tracks is its own affair, and no sign that the pace is too high.
        controller.estimator.estimate.header.error = 0.0
        answer = answer_to(as_arrays(reading), Motion(*map(np.array, wanted)))
        command_drives(robot, reading, answer, command)
        command.target.clamps[:], controller.work.forces[:] = wanted.clamps, command.forces

    return functools.partial(uncompiled(control), law=law)


def command_drives(robot: Robot, reading: Reading, values: Floats, command: Command) -> None:
    """Send forces, or lengths to servos, each within its limit."""
    if robot.drive == "position":
        swing = robot.max_strain * robot.rest_length
        lengths = values.clip(robot.rest_length - swing, robot.rest_length + swing)
        command.target.lengths[:] = lengths.tolist()
        return
    command.forces[:] = values.clip(-robot.max_actuator_force, robot.max_actuator_force).tolist()
    command.target.lengths[:] = reading.lengths  # leaves the drives' own feedback idle
    command.target.rates[:] = reading.rates


def as_arrays(record: Any) -> Any:
    """Return a copy of a reading or an estimate, with numpy arrays, that the user may keep."""
    return type(record)(SimpleNamespace(**scalar_values(record.header)), *map(np.array, record[1:]))


def instantiate(key: str, part: Part, robot: Robot) -> tuple[Callable[..., Any], str]:
    """Return the user's function for this robot, and how messages name it."""
    factory, what = resolve(part), f"{key}: `{name_of(part)}`"
    try:
        function = factory(robot)
    except Exception as error:
        raise failure(what, error) from error
    if not callable(function):
        raise InputError(f"{what} must take the robot and return a function.")
    return function, what


def _required_arguments(function: Callable[..., Any]) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)


def _one_a_link(function: Callable[..., Any], what: str, robot: Robot) -> Callable[..., Floats]:
    links = robot.segments - 1

    def checked(*arguments: Any) -> Floats:
        try:
            values = np.asarray(function(*arguments), dtype=float)
        except Exception as error:
            raise failure(what, error) from error
        if values.shape != (links,) or not np.isfinite(values).all():
            raise InputError(f"{what} must return {links} finite values, one a link.")
        return values

    return checked
