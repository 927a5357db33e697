"""One control step: observe, then let a law write the drives' command.

A law is a function of (controller, reading, reference, command, elapsed). It also leaves the
forces that the actuators are to give in `controller.work.forces`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.compiling.decorators import inlined, kernel
from worm_control.estimation.estimator import Estimator, new_estimator, note_command, observe
from worm_control.estimation.examination import examine_parts
from worm_control.estimation.faults.actuator_test import forget
from worm_control.laws.braking import Brakes, brake, new_brakes
from worm_control.laws.feedforward import (
    Workspace,
    feedback_gain,
    find_forces,
    follow_reference,
    foresee,
    hasten,
    lead_time,
    new_workspace,
    spare_spikes,
    undo_errors,
)
from worm_control.laws.paper import AdaptiveGain, new_gain, track
from worm_control.laws.servo import lead_servos
from worm_control.laws.servo_halt import Halt, halt_servos, new_halt
from worm_control.laws.sharing import Sharing, new_sharing
from worm_control.laws.steering import Helm, note_progress, steering_angle
from worm_control.model.body import Body
from worm_control.model.reference import Reference, gear, motion_at
from worm_control.model.route import Route, no_route
from worm_control.model.settings import Robot, Tracking
from worm_control.model.signals import Command, Reading
from worm_control.model.storage import copy, fill, flag, scalars

OURS, PAPERS, USERS = range(3)


@dataclass
class ControllerState:
    law: int


class Controller(NamedTuple):
    state: ControllerState
    body: Body
    estimator: Estimator
    work: Workspace
    brakes: Brakes
    halt: Halt
    sharing: Sharing
    gain: AdaptiveGain
    helm: Helm
    route: Route


Law = Callable[[Controller, Reading, Reference, Command, float], None]
ControlFunction = Callable[[Controller, Reading, Reference, Command], None]


def new_controller(
    robot: Robot, body: Body, law: int, tracking: Tracking, max_force: float
) -> Controller:
    """`tracking` and `max_force` serve the paper's law."""
    estimator = new_estimator(robot, body, our_law=law == OURS)
    parts = (
        new_workspace(body),
        new_brakes(body),
        new_halt(body),
        new_sharing(body),
        new_gain(robot, tracking, max_force),
    )
    state = scalars(ControllerState(law))
    return Controller(state, body, estimator, *parts, scalars(Helm()), no_route())


@inlined
def control(
    controller: Controller, reading: Reading, reference: Reference, command: Command, law: Law
) -> None:
    """Answer a reading with a command."""
    body, estimator = controller.body, controller.estimator
    header = estimator.estimate.header
    if not header.active:  # a run begins from the lengths as they are
        reference.state.bent = False
    motion_at(reference, reading.header.time - body.delay * body.period, estimator.wanted)
    if body.position_drive and header.suspect_actuator:  # the gait no longer counts
        sent = controller.halt.lengths if controller.halt.state.time else command.target.lengths
        copy(sent, estimator.wanted.lengths)
        fill(estimator.wanted.rates, 0.0)
    elapsed = observe(estimator, body, reading)
    if header.active and (body.position_drive or estimator.state.knows_forces):
        examine_parts(estimator, body, reading, elapsed)
    header.active = True
    if body.steers:
        wanted, speeds = estimator.wanted, estimator.wanted_speeds
        gear(reference, body, estimator.estimate, wanted, speeds, elapsed)
        note_progress(controller.route, body, estimator.estimate)
        speed, advance = estimator.twin.speeds[0], estimator.navigation.state.advance
        command.steering[0] = steering_angle(
            controller.helm, controller.route, body, estimator.estimate, speed, advance
        )
    law(controller, reading, reference, command, elapsed)
    test, aims = estimator.spike_test, command.target.lengths
    if test.shift and not header.suspect_actuator:  # under any law, servos press a spike so
        for link in range(max(test.segment - 1, 0), min(test.segment + 1, len(aims))):
            aims[link] += test.shift if link < test.segment else -test.shift
    if body.clamps and header.suspect_actuator:
        fill(command.target.clamps, 1.0)
    note_command(estimator, body, controller.work.forces, command.target.clamps, elapsed)


@kernel
def control_built_in(
    controller: Controller, reading: Reading, reference: Reference, command: Command
) -> None:
    control(controller, reading, reference, command, built_in_law)


@kernel
def stand_by(controller: Controller, reading: Reading) -> None:
    """Follow a worm that the drives are holding. Nothing adapts."""
    body, estimator, work = controller.body, controller.estimator, controller.work
    header, wanted = estimator.estimate.header, estimator.wanted
    header.active = header.overloaded = False
    header.failed_actuator = header.suspect_actuator = 0
    forget(estimator.actuator_test)
    estimator.spike_test.segment, estimator.spike_test.shift = -1, 0.0
    copy(reading.lengths, wanted.lengths)
    fill(wanted.clamps, flag(body.clamps))
    for j in range(len(reading.rates)):
        moving = abs(reading.rates[j]) > 5.0 * body.velocity_noise
        wanted.rates[j] = reading.rates[j] if moving else 0.0
    for values in estimator.length_errors, estimator.rate_errors, estimator.evidence.dead:
        fill(values, 0.0)
    fill(estimator.twin.forces, 0.0)
    fill(work.forces, 0.0)
    fill(controller.sharing.trims, 0.0)
    note_command(estimator, body, work.forces, wanted.clamps, observe(estimator, body, reading))
    if body.steers:
        controller.helm.heading = header.yaw
        note_progress(controller.route, body, estimator.estimate)


@inlined
def built_in_law(
    controller: Controller, reading: Reading, reference: Reference, command: Command, elapsed: float
) -> None:
    body, estimator, work = controller.body, controller.estimator, controller.work
    header, target, late = estimator.estimate.header, command.target, reading.header.lateness
    arrival = reading.header.time + late + body.latency * body.period
    if controller.state.law == PAPERS:
        # The drive compares its target with a reading as late as ours.
        motion_at(reference, arrival - body.delay * body.period, target)
        track(controller.gain, estimator, elapsed, command, work.forces)
        header.gain = controller.gain.value
        header.overloaded = controller.gain.value >= controller.gain.highest
        return
    if body.clamps:  # they have none of the actuators' lag, and must not close on a moving segment
        motion_at(reference, arrival, work.now)
        copy(work.now.clamps, target.clamps)
    acting = arrival + lead_time(body, header)
    motion_at(reference, acting, work.now)
    motion_at(reference, acting + body.period, work.then)
    if body.position_drive and header.suspect_actuator:
        halt_servos(controller.halt, estimator, body, target.lengths)
        return
    if body.position_drive:
        controller.halt.state.time = 0.0
        lead_servos(work, controller.sharing, estimator, body, reference, arrival, command)
        return
    copy(reading.lengths, target.lengths)
    copy(reading.rates, target.rates)
    foresee(work, estimator, body, late, command)
    if header.suspect_actuator:
        brake(controller.brakes, work.twin, body, estimator.estimate, work.forces)
    else:
        follow_reference(work, estimator, body)
        undo_errors(work, estimator, body)
        find_forces(work, estimator, body)
    hasten(work, estimator, body)
    spare_spikes(work, estimator, body)
    test, link = estimator.actuator_test, header.suspect_actuator - 1
    if test.pushes or header.failed_actuator:  # between pushes, a brake would hide the answer
        far = abs(work.twin.lengths[link] - body.rest_length) > body.max_swing
        if test.force or header.failed_actuator or not far:
            work.forces[link] = test.force
    copy(work.forces, command.forces)
    header.gain = feedback_gain(estimator, body)
