"""The simulated sensors: late, noisy, biased and stepped."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats
from worm_common.compiling.decorators import JIT, kernel, uncompiled
from worm_control.model.bends import wrapped
from worm_control.model.body import pose_noise
from worm_control.model.settings import Robot, Sensors
from worm_control.model.signals import Reading
from worm_control.model.storage import scalars, table, vector, zeros
from worm_control.sim.physics import Chain, touch_ground

NOISE_ROWS = 1000
"""Samples that one `draw_noise` lasts for."""
_STEERING_STEP = math.tau / 4096
"""[rad] of the steering's encoder, as on a hobby servo."""
_STEERING_NOISES = 5
"""The IMU's bank and yaw, and the pose's east, north and yaw."""


@dataclass
class SensingState:
    position_noise: float
    position_step: float
    velocity_noise: float
    spike_noise: float
    slope_noise: float
    slope_bias: float
    has_spike_force: bool
    has_imu: bool
    yaw_drift: float
    pose_period: float  # infinite with no pose sensor
    pose_noise: float
    pose_yaw_noise: float
    samples: int = 0
    sensed_at: float = 0.0


class Sensing(NamedTuple):
    state: SensingState
    past_lengths: Floats  # rings of the true values at the last `delay + 1` samples
    past_rates: Floats
    past_spike_forces: Floats
    past_slopes: Floats
    past_turns: Floats  # steering, bank and yaw
    picture: Floats  # the time, east, north and yaw that the pose sensor is working on
    spike_biases: Floats
    sensed_impulses: Floats
    noise: Floats


def new_sensing(robot: Robot, sensors: Sensors, chain: Chain) -> Sensing:
    """Return the sensors of a worm that has lain still until now."""
    uncompiled(touch_ground)(chain, chain.closures, 0.0)
    count, depth = robot.segments, sensors.delay_samples + 1
    state = SensingState(
        position_noise=sensors.position_noise,
        position_step=sensors.position_step,
        velocity_noise=sensors.velocity_noise,
        spike_noise=sensors.spike_noise * robot.max_spike_force,
        slope_noise=math.radians(sensors.imu_noise_deg),
        slope_bias=math.radians(sensors.imu_bias_deg),
        has_spike_force=sensors.spike_force,
        has_imu=sensors.imu,
        yaw_drift=math.radians(sensors.imu_drift_deg),
        pose_period=1.0 / sensors.pose_rate if sensors.pose else math.inf,
        pose_noise=pose_noise(robot, sensors),
        pose_yaw_noise=math.radians(sensors.pose_noise_deg),
    )
    signs = np.random.default_rng([sensors.seed, 1]).choice([-1.0, 1.0], count)
    sensing = Sensing(
        state=scalars(state),
        past_lengths=table(depth, count - 1),
        past_rates=table(depth, count - 1),
        past_spike_forces=table(depth, count),
        past_slopes=vector([math.radians(chain.slopes[0])] * depth),
        past_turns=table(depth, 3),
        picture=vector([-1.0, 0.0, 0.0, 0.0]),
        spike_biases=vector(signs * sensors.spike_bias * robot.max_spike_force),
        sensed_impulses=zeros(count),
        noise=table(NOISE_ROWS, 3 * count - 1 + (_STEERING_NOISES if robot.steering else 0)),
    )
    for slot in range(depth):
        sensing.past_lengths[slot][:] = [chain.state.rest_length] * (count - 1)
        sensing.past_spike_forces[slot][:] = np.clip(chain.weights, 0.0, chain.grips).tolist()
    return sensing


def draw_noise(sensing: Sensing, random: np.random.Generator) -> None:
    """Refill the noise. Call this every `NOISE_ROWS` samples."""
    state = sensing.state
    noises = state.position_noise, state.velocity_noise, state.spike_noise, state.slope_noise
    if any(noises) or state.pose_period < math.inf:
        values = random.standard_normal((NOISE_ROWS, len(sensing.noise[0])))
        sensing.noise[:] = values if JIT else values.tolist()


@kernel
def sense(sensing: Sensing, chain: Chain, reading: Reading) -> None:
    """Take one sample, and put the one that arrives now in `reading`."""
    state, x, links = sensing.state, chain.positions, len(reading.lengths)
    depth = len(sensing.past_slopes)
    slot, elapsed = state.samples % depth, chain.state.time - state.sensed_at
    lengths, rates = sensing.past_lengths[slot], sensing.past_rates[slot]
    for j in range(links):
        lengths[j], rates[j] = x[j] - x[j + 1], chain.rates[j]
    if elapsed > 0.0:
        spike_forces = sensing.past_spike_forces[slot]
        for i in range(links + 1):
            spike_forces[i] = (chain.spike_impulses[i] - sensing.sensed_impulses[i]) / elapsed
            sensing.sensed_impulses[i] = chain.spike_impulses[i]
    sensing.past_slopes[slot] = math.radians(chain.slopes[0])
    noise = sensing.noise[state.samples % NOISE_ROWS]
    state.samples += 1
    state.sensed_at = reading.header.time = chain.state.time
    oldest, step = state.samples % depth, state.position_step
    lengths, rates = sensing.past_lengths[oldest], sensing.past_rates[oldest]
    for j in range(links):
        length = lengths[j] + state.position_noise * noise[j]
        reading.lengths[j] = step * math.floor(length / step + 0.5) if step > 0.0 else length
        if reading.header.has_rates:
            reading.rates[j] = rates[j] + state.velocity_noise * noise[links + j]
    if state.has_spike_force:
        spike_forces = sensing.past_spike_forces[oldest]
        for i in range(links + 1):
            error = sensing.spike_biases[i] + state.spike_noise * noise[2 * links + i]
            reading.spike_forces[i] = spike_forces[i] + error
    if state.has_imu:
        error = state.slope_bias + state.slope_noise * noise[-1]
        reading.header.slope = sensing.past_slopes[oldest] + error
    if chain.plane.state.steers:
        _sense_turns(sensing, chain, noise, slot, oldest, reading)


@kernel
def _sense_turns(
    sensing: Sensing, chain: Chain, noise: Floats, slot: int, oldest: int, reading: Reading
) -> None:
    """The pose sensor gives each pose one of its own periods after it saw it."""
    state, plane, header, picture = sensing.state, chain.plane, reading.header, sensing.picture
    now, then, first = sensing.past_turns[slot], sensing.past_turns[oldest], -1 - _STEERING_NOISES
    now[0], now[1], now[2] = plane.state.steering, math.asin(plane.bank_sines[0]), plane.headings[0]
    header.steering = _STEERING_STEP * math.floor(then[0] / _STEERING_STEP + 0.5)
    if state.has_imu:
        header.bank = then[1] + state.slope_bias + state.slope_noise * noise[first]
        error = state.slope_bias + state.yaw_drift * header.time
        header.yaw = wrapped(then[2] + error + state.slope_noise * noise[first + 1])
    if header.time - picture[0] >= state.pose_period - 1e-9:
        header.fix_time, header.fix_east = picture[0], picture[1]
        header.fix_north, header.fix_yaw = picture[2], picture[3]
        picture[0] = header.time
        picture[1] = plane.east[0] + state.pose_noise * noise[first + 2]
        picture[2] = plane.north[0] + state.pose_noise * noise[first + 3]
        picture[3] = wrapped(plane.headings[0] + state.pose_yaw_noise * noise[first + 4])
