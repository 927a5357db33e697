"""One control step: observe, then let a control law write the drives' command.

A law is a function of (controller, reading, reference, command, elapsed). It also leaves the
forces that the drives will apply in `estimate.actuator_forces`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import inlined, kernel
from worm_control.adaptive_gain import AdaptiveGain, adapt
from worm_control.body import Body
from worm_control.dynamics import drive_force
from worm_control.estimator import Estimator, new_estimator, note_forces, observe
from worm_control.feedforward import (
    STIFFNESS,
    Workspace,
    guard_spikes,
    new_workspace,
    passive_tension,
    plan_forces,
)
from worm_control.recovery import brake
from worm_control.reference import Reference, motion_at
from worm_control.settings import Robot, Tracking
from worm_control.signals import Command, Reading
from worm_control.storage import clip, copy, fill, scalars, table

_HOPELESS_GAIN = 10.0
"""The paper's gain is past all use when it asks for this many force limits at the tube's edge."""


@dataclass
class ControllerHeader:
    paper_law: bool
    kappa: float
    max_force: float


class Controller(NamedTuple):
    header: ControllerHeader
    body: Body
    gain: AdaptiveGain
    estimator: Estimator
    work: Workspace
    sent: Floats  # a ring of the feed-forward forces on their way to the drives


Law = Callable[[Controller, Reading, Reference, Command, float], None]


def feedforward_controller(robot: Robot, body: Body) -> Controller:
    """Our law. Its feedback adapts as the paper's does, but only as far as is stable."""
    gain = AdaptiveGain(1.0, 0.4 * body.tube, 5.0, 0.5, 1.0, body.tube, lowest=1.0, highest=1.5)
    estimator = new_estimator(robot, body, learns=True, finds_faults=True)
    return _controller(ControllerHeader(False, 0.0, body.max_force), body, gain, estimator)


def paper_controller(
    robot: Robot, body: Body, tracking: Tracking, max_force: float, learns: bool = False
) -> Controller:
    """The paper's law, with forces clipped at `max_force`. `learns` serves our manager."""
    law = vars(tracking.scaled_to(robot))
    highest = _HOPELESS_GAIN * min(max_force, 100.0 * body.max_force) / law["tube"]
    gain = AdaptiveGain(
        value=law["initial_gain"],
        tube=law["tube"],
        gamma=law["gamma"],
        sigma=law["sigma"],
        dwell=law["dwell"],
        unit=robot.rest_length,
        highest=max(highest, 2.0 * law["initial_gain"]),
    )
    estimator = new_estimator(robot, body, learns, finds_faults=False)
    return _controller(ControllerHeader(True, law["kappa"], max_force), body, gain, estimator)


def _controller(
    header: ControllerHeader, body: Body, gain: AdaptiveGain, estimator: Estimator
) -> Controller:
    sent = table(body.latency + 1, body.segments - 1)
    return Controller(scalars(header), body, scalars(gain), estimator, new_workspace(body), sent)


@inlined
def control(
    controller: Controller, reading: Reading, reference: Reference, command: Command, law: Law
) -> None:
    """Answer a reading with a command."""
    body, estimator = controller.body, controller.estimator
    estimator.estimate.header.active = True
    measured_at = reading.header.time - body.delay * body.period
    motion_at(reference, measured_at, estimator.deviation.wanted)
    elapsed = observe(estimator, body, reading)
    law(controller, reading, reference, command, elapsed)
    note_forces(estimator, elapsed)


@kernel
def control_built_in(
    controller: Controller, reading: Reading, reference: Reference, command: Command
) -> None:
    control(controller, reading, reference, command, built_in_law)


@kernel
def stand_by(controller: Controller, reading: Reading) -> None:
    """Follow a worm that the drives are holding. Nothing adapts."""
    body, estimator = controller.body, controller.estimator
    estimate, deviation = estimator.estimate, estimator.deviation
    estimate.header.active = estimate.header.overloaded = False
    estimate.header.failed_actuator = 0
    copy(reading.lengths, deviation.wanted.lengths)
    for j in range(len(reading.rates)):
        moving = abs(reading.rates[j]) > 5.0 * body.velocity_noise
        deviation.wanted.rates[j] = reading.rates[j] if moving else 0.0
    fill(deviation.length_errors, 0.0)
    fill(deviation.rate_errors, 0.0)
    fill(estimate.actuator_forces, 0.0)
    for slot in range(len(controller.sent)):
        fill(controller.sent[slot], 0.0)
    note_forces(estimator, observe(estimator, body, reading))


@inlined
def built_in_law(
    controller: Controller, reading: Reading, reference: Reference, command: Command, elapsed: float
) -> None:
    body = controller.body
    # The drive compares its target with a reading as late as ours.
    arrival = reading.header.time + reading.header.lateness + body.latency * body.period
    if not body.position_drive:
        motion_at(reference, arrival - body.delay * body.period, command.target)
    if controller.header.paper_law:
        _lambda_tracking(controller, command, elapsed)
        return
    motion_at(reference, arrival + 0.5 * body.period, controller.work.ahead)
    if body.position_drive:
        _lead_servos(controller, command)
    else:
        _feed_forward(controller, reading, command, elapsed)


@kernel
def _lambda_tracking(controller: Controller, command: Command, elapsed: float) -> None:
    """u = k (e + kappa de/dt). That loop needs kilohertz, so the drive closes it with our k."""
    estimate, deviation = controller.estimator.estimate, controller.estimator.deviation
    gain, kappa, limit = controller.gain, controller.header.kappa, controller.header.max_force
    adapt(gain, deviation.header.norm, elapsed)
    estimate.header.gain = gain.value
    estimate.header.overloaded = gain.value >= gain.highest
    for j in range(len(command.forces)):
        command.p_gains[j], command.d_gains[j] = gain.value, gain.value * kappa
        force = gain.value * (deviation.length_errors[j] + kappa * deviation.rate_errors[j])
        estimate.actuator_forces[j] = clip(force, -limit, limit)


@inlined
def _feed_forward(
    controller: Controller, reading: Reading, command: Command, elapsed: float
) -> None:
    body, work, estimator = controller.body, controller.work, controller.estimator
    estimate, deviation, forces = estimator.estimate, estimator.deviation, command.forces
    wanted, limit = deviation.wanted, body.max_force
    if estimate.header.failed_actuator:
        brake(work, body, estimate, reading.rates, forces)
        fill(work.speeds, 0.0)
        copy(reading.lengths, command.target.lengths)  # leaves the drives' feedback idle
        copy(reading.rates, command.target.rates)
        copy(estimate.lengths, work.ahead.lengths)
        copy(reading.rates, work.ahead.rates)
        wanted = command.target
    else:
        adapt(controller.gain, deviation.header.norm, elapsed)
        plan_forces(work, body, deviation, estimate, controller.gain.value, forces)
        for i in range(len(work.speeds)):
            work.speeds[i] += deviation.speed_errors[i]
        for j in range(len(forces)):
            work.ahead.lengths[j] += deviation.length_errors[j]
            work.ahead.rates[j] += deviation.rate_errors[j]
    estimate.header.gain = (
        body.p_gain + controller.gain.value * body.mass * STIFFNESS / body.loop_lag**2
    )
    feedbacks = work.demands
    for j in range(len(forces)):
        feedback = body.p_gain * (reading.lengths[j] - wanted.lengths[j])
        feedback += body.d_gain * (reading.rates[j] - wanted.rates[j])
        feedbacks[j] = clip(feedback, -body.max_drive_feedback, body.max_drive_feedback)
        forces[j] = clip(forces[j] + feedbacks[j], -limit, limit)
        work.tensions[j] = forces[j] + passive_tension(
            body, work.ahead.lengths[j], work.ahead.rates[j]
        )
    guard_spikes(body, estimate, work.speeds, work.tensions, forces)
    samples, sent = estimator.header.samples, controller.sent
    arriving, leaving = sent[samples % len(sent)], sent[(samples + body.latency) % len(sent)]
    for j in range(len(forces)):
        leaving[j] = forces[j] = forces[j] - feedbacks[j]
        estimate.actuator_forces[j] = drive_force(body, arriving[j], feedbacks[j])


@kernel
def _lead_servos(controller: Controller, command: Command) -> None:
    """Aim each critically damped servo ahead by its lag. The model supplies the loads."""
    body, ahead, estimator = controller.body, controller.work.ahead, controller.estimator
    estimate, target = estimator.estimate, command.target
    plan_forces(controller.work, body, estimator.deviation, estimate, 0.0, estimate.actuator_forces)
    shortest, longest = body.rest_length - body.max_swing, body.rest_length + body.max_swing
    for j in range(len(target.lengths)):
        rate = ahead.rates[j] + 0.25 * body.drive_lag * ahead.accelerations[j]
        aim = ahead.lengths[j] + body.drive_lag * rate
        if not estimate.header.failed_actuator:  # or else every servo stays where it was sent
            target.lengths[j] = clip(aim, shortest, longest)
