"""The simulated robot as its controller meets it: sensors, and drives that time out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.compiling.decorators import inlined, kernel
from worm_common.safety.drives import COMMAND_TIMEOUT
from worm_control.model.body import SERVO_SAG, Body
from worm_control.model.forces import drive_force
from worm_control.model.settings import Robot
from worm_control.model.signals import Command, Reading, new_command, new_reading
from worm_control.model.storage import clip, copy, fill, scalars
from worm_control.sim.physics import Chain, Engine, move
from worm_control.sim.plane import aim_steering
from worm_control.sim.sensors import Sensing


@dataclass
class DriveState:
    continuous: bool  # the drive closes its loop at every physics step, on the true state
    max_force: float
    servo_lag: float
    servo_speed: float
    timeout: float = COMMAND_TIMEOUT
    commanded_at: float = -math.inf
    holding: bool = False


class Simulator(NamedTuple):
    state: DriveState
    body: Body  # as stated, which is what the drives were set up from
    chain: Chain
    sensing: Sensing
    reading: Reading
    command: Command
    inner: Command  # what the drives make of it until their next sample


def new_simulator(
    body: Body, truth: Robot, chain: Chain, sensing: Sensing, continuous: bool, max_force: float
) -> Simulator:
    state = DriveState(continuous, max_force, truth.drive_lag, truth.max_link_speed or math.inf)
    commands = new_command(body), new_command(body)
    simulator = Simulator(scalars(state), body, chain, sensing, new_reading(body), *commands)
    servo = max_force / (SERVO_SAG * truth.rest_length) if body.position_drive else 0.0
    links = body.segments - 1
    simulator.inner.p_gains[:] = [servo] * links
    simulator.inner.d_gains[:] = [math.sqrt(servo * body.mass)] * links
    simulator.inner.target.lengths[:] = [truth.rest_length] * links
    return simulator


@kernel
def accept_command(simulator: Simulator) -> None:
    """Note that `command` has just been written."""
    simulator.state.commanded_at = simulator.chain.state.time
    simulator.state.holding = False


@inlined
def drive_with(simulator: Simulator, duration: float, engine: Engine) -> None:
    """Move for `duration`. Without fresh commands the drives hold, and the clamps close."""
    state, body, command = simulator.state, simulator.body, simulator.command
    chain, reading, target = simulator.chain, simulator.reading, command.target
    age, inner = chain.state.time - state.commanded_at, simulator.inner
    if age > state.timeout and not state.holding:
        state.holding = True
        copy(reading.lengths, target.lengths)
        fill(target.rates, 0.0)
        fill(target.accelerations, 0.0)
        fill(target.clamps, 1.0)
        fill(command.forces, 0.0)
    copy(target.clamps, inner.target.clamps)
    if body.steers:
        aim_steering(chain.plane, command.steering[0], duration)
    if body.position_drive:
        parts = math.ceil(4.0 * duration / state.servo_lag)
        for _ in range(parts):
            _aim_servos(simulator)
            engine(chain, inner, state.max_force, 0.0, duration / parts)
            _advance_servos(simulator, duration / parts)
    elif state.continuous:
        engine(chain, command, state.max_force, min(age, body.period), duration)
    else:
        for j in range(len(inner.forces)):
            feedback = command.p_gains[j] * (reading.lengths[j] - target.lengths[j])
            feedback += command.d_gains[j] * (reading.rates[j] - target.rates[j])
            inner.forces[j] = drive_force(body, command.forces[j], feedback)
        engine(chain, inner, state.max_force, 0.0, duration)


@kernel
def drive(simulator: Simulator, duration: float) -> None:
    """`drive_with` our own physics."""
    drive_with(simulator, duration, move)


@kernel
def _aim_servos(simulator: Simulator) -> None:
    """Each servo stiffly follows its own set-point, which trails the target, critically damped."""
    state, (lengths, rates, accelerations, _) = simulator.state, simulator.inner.target
    for j in range(len(lengths)):
        chase = (simulator.command.target.lengths[j] - lengths[j]) / state.servo_lag
        chase = clip(chase, -state.servo_speed, state.servo_speed)
        accelerations[j] = 4.0 * (chase - rates[j]) / state.servo_lag


@kernel
def _advance_servos(simulator: Simulator, duration: float) -> None:
    lengths, rates, accelerations, _ = simulator.inner.target
    for j in range(len(lengths)):
        lengths[j] += duration * (rates[j] + 0.5 * duration * accelerations[j])
        rates[j] += duration * accelerations[j]
