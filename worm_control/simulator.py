"""The simulated robot as its controller meets it: late, noisy sensors, and drives that time out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats
from worm_common.compile import JIT, kernel
from worm_common.drives import COMMAND_TIMEOUT
from worm_control.body import Body
from worm_control.dynamics import drive_force
from worm_control.physics import Chain, move, touch_ground
from worm_control.signals import Command, Reading, new_command, new_reading
from worm_control.storage import clip, copy, fill, scalars, table, zeros

NOISE_ROWS = 1000
"""Samples that one `draw_noise` lasts for."""
_SERVO_SAG = 0.01
"""Rest lengths by which a position servo gives way at its force limit."""


@dataclass
class SimulatorHeader:
    continuous: bool  # the drive closes its loop at every physics step, on the true state
    max_force: float
    timeout: float = COMMAND_TIMEOUT
    samples: int = 0
    sensed_at: float = 0.0
    commanded_at: float = -math.inf
    holding: bool = False


class Simulator(NamedTuple):
    header: SimulatorHeader
    body: Body
    chain: Chain
    reading: Reading
    command: Command
    inner: Command  # what the drives make of it until their next sample
    past_lengths: Floats  # rings of the last `delay + 1` samples
    past_rates: Floats
    past_spike_forces: Floats
    past_slopes: Floats
    sensed_impulses: Floats
    noise: Floats


def new_simulator(
    body: Body, chain: Chain, continuous: bool = False, max_force: float | None = None
) -> Simulator:
    count, depth = body.segments, body.delay + 1
    simulator = Simulator(
        header=scalars(SimulatorHeader(continuous, max_force or body.max_force)),
        body=body,
        chain=chain,
        reading=new_reading(body),
        command=new_command(body),
        inner=new_command(body),
        past_lengths=table(depth, count - 1),
        past_rates=table(depth, count - 1),
        past_spike_forces=table(depth, count),
        past_slopes=zeros(depth),
        sensed_impulses=zeros(count),
        noise=table(NOISE_ROWS, 2 * (count - 1)),
    )
    stiffness = body.max_force / (_SERVO_SAG * body.rest_length) if body.position_drive else 0.0
    fill(simulator.inner.p_gains, stiffness)
    fill(simulator.inner.d_gains, math.sqrt(stiffness * body.mass))
    touch_ground(chain, 0.0)
    for slot in range(depth):  # before time 0 the worm lay still
        simulator.past_lengths[slot][:] = simulator.reading.lengths
        simulator.past_slopes[slot] = math.radians(chain.slopes[0])
        for i in range(count):
            simulator.past_spike_forces[slot][i] = min(max(chain.weights[i], 0.0), chain.grips[i])
    return simulator


def draw_noise(simulator: Simulator, random: np.random.Generator) -> None:
    """Refill the noise. Call this every `NOISE_ROWS` samples."""
    if simulator.body.position_noise or simulator.body.velocity_noise:
        values = random.standard_normal((NOISE_ROWS, len(simulator.noise[0])))
        simulator.noise[:] = values if JIT else values.tolist()


@kernel
def sense(simulator: Simulator) -> None:
    """Take one sample, and put the one that arrives now in `reading`."""
    header, body, chain = simulator.header, simulator.body, simulator.chain
    reading, x, v, links = simulator.reading, chain.positions, chain.speeds, body.segments - 1
    slot, elapsed = header.samples % (body.delay + 1), chain.header.time - header.sensed_at
    lengths, rates = simulator.past_lengths[slot], simulator.past_rates[slot]
    noise = simulator.noise[header.samples % NOISE_ROWS]
    for j in range(links):
        lengths[j] = x[j] - x[j + 1] + body.position_noise * noise[j]
        rates[j] = v[j] - v[j + 1] + body.velocity_noise * noise[links + j]
    if elapsed > 0.0:
        spike_forces = simulator.past_spike_forces[slot]
        for i in range(links + 1):
            spike_forces[i] = (chain.spike_impulses[i] - simulator.sensed_impulses[i]) / elapsed
            simulator.sensed_impulses[i] = chain.spike_impulses[i]
    simulator.past_slopes[slot] = math.radians(chain.slopes[0])
    header.samples += 1
    header.sensed_at = reading.header.time = chain.header.time
    oldest = header.samples % (body.delay + 1)
    copy(simulator.past_lengths[oldest], reading.lengths)
    if reading.header.has_rates:
        copy(simulator.past_rates[oldest], reading.rates)
    if body.has_spike_force:
        copy(simulator.past_spike_forces[oldest], reading.spike_forces)
    if body.has_imu:
        reading.header.slope = simulator.past_slopes[oldest]


@kernel
def accept_command(simulator: Simulator) -> None:
    """Note that `command` has just been written."""
    simulator.header.commanded_at = simulator.chain.header.time
    simulator.header.holding = False


@kernel
def drive(simulator: Simulator, duration: float) -> None:
    """Move for `duration`. Without fresh commands the drives hold, with no feed-forward."""
    header, body, command = simulator.header, simulator.body, simulator.command
    chain, reading, target = simulator.chain, simulator.reading, command.target
    age = chain.header.time - header.commanded_at
    if age > header.timeout and not header.holding:
        header.holding = True
        copy(reading.lengths, target.lengths)
        fill(target.rates, 0.0)
        fill(target.accelerations, 0.0)
        fill(command.forces, 0.0)
    inner, limit = simulator.inner, header.max_force
    if body.position_drive:
        parts = math.ceil(4.0 * duration / body.drive_lag)
        for _ in range(parts):
            _move_servos(simulator, duration / parts)
    elif header.continuous:
        move(chain, command, limit, min(age, body.period), duration)
    else:
        for j in range(len(inner.forces)):
            feedback = command.p_gains[j] * (reading.lengths[j] - target.lengths[j])
            feedback += command.d_gains[j] * (reading.rates[j] - target.rates[j])
            inner.forces[j] = drive_force(body, command.forces[j], feedback)
        move(chain, inner, limit, 0.0, duration)


@kernel
def _move_servos(simulator: Simulator, duration: float) -> None:
    """Each servo stiffly follows its own set-point, which trails the target, critically damped."""
    body, (lengths, rates, accelerations) = simulator.body, simulator.inner.target
    for j in range(len(lengths)):
        chase = (simulator.command.target.lengths[j] - lengths[j]) / body.drive_lag
        chase = clip(chase, -body.max_link_speed, body.max_link_speed)
        accelerations[j] = 4.0 * (chase - rates[j]) / body.drive_lag
    move(simulator.chain, simulator.inner, simulator.header.max_force, 0.0, duration)
    for j in range(len(lengths)):
        lengths[j] += duration * (rates[j] + 0.5 * duration * accelerations[j])
        rates[j] += duration * accelerations[j]
