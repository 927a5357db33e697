"""The chain of masses on its course.

    T_j     = c (l_j - l0) + d dl_j/dt + u_j
    m_i a_i = T_i - T_{i+1} - m_i g sin(slope_i) - friction_i + S_i

An ideal spike gives whatever force S_i >= 0 keeps its segment from moving backward. A bristle
gives at most its friction coefficient times the normal force, and then slips.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.settings import GRAVITY, Course, Fault, Plant, Robot
from worm_control.signals import Command
from worm_control.storage import clip, scalars, vector, zeros

_LONGEST_STEP = 5e-4


@dataclass
class ChainHeader:
    stiffness: float
    damping: float
    rest_length: float
    friction: float
    bristle_friction: float
    slopes_together: bool
    lightest: float
    time: float = 0.0
    faults_from: float = 0.0  # the time that faults are counted from
    peak_spike: float = 0.0
    peak_actuator: float = 0.0
    peak_swing: float = 0.0
    peak_link_speed: float = 0.0
    work: float = 0.0  # [J] that the actuators put in; none is won back


class Chain(NamedTuple):
    header: ChainHeader
    masses: Floats
    positions: Floats
    speeds: Floats
    slopes: Floats  # [deg]
    weights: Floats  # [N] down the slope
    drags: Floats  # [N] of Coulomb friction
    grips: Floats  # [N] that each spike can give
    spike_impulses: Floats  # since time 0, so that any interval's mean force is a difference
    actuator_impulses: Floats
    spike_failure_times: Floats
    actuator_failure_times: Floats
    section_starts: Floats
    section_slopes: Floats


def new_chain(robot: Robot, course: Course, plant: Plant, faults: tuple[Fault, ...]) -> Chain:
    count, masses = robot.segments, plant.masses or robot.masses
    spike_times, actuator_times = [math.inf] * count, [math.inf] * (count - 1)
    for fault in sorted(faults, key=lambda fault: -fault.time):
        if fault.spike is not None:
            spike_times[fault.spike] = fault.time
        if fault.actuator is not None:
            actuator_times[fault.actuator - 1] = fault.time
    bristles = (plant.bristle_friction, robot.bristle_friction, math.inf)
    header = ChainHeader(
        stiffness=robot.stiffness if plant.stiffness is None else plant.stiffness,
        damping=robot.damping if plant.damping is None else plant.damping,
        rest_length=robot.rest_length,
        friction=course.friction,
        bristle_friction=next(value for value in bristles if value is not None),
        slopes_together=course.slope_change == "together",
        lightest=min(masses),
    )
    return Chain(
        header=scalars(header),
        masses=vector(masses),
        positions=vector(-i * robot.rest_length for i in range(count)),
        speeds=zeros(count),
        slopes=vector([math.nan] * count),
        weights=zeros(count),
        drags=zeros(count),
        grips=zeros(count),
        spike_impulses=zeros(count),
        actuator_impulses=zeros(count - 1),
        spike_failure_times=vector(spike_times),
        actuator_failure_times=vector(actuator_times),
        section_starts=vector(section.start for section in course.sections),
        section_slopes=vector(section.slope_deg for section in course.sections),
    )


@kernel
def mean_distance(chain: Chain) -> float:
    count, total = len(chain.positions), 0.0
    for position in chain.positions:
        total += position
    return total / count + 0.5 * (count - 1) * chain.header.rest_length


@kernel
def touch_ground(chain: Chain, duration: float) -> None:
    """Set each segment's slope and contact for the next `duration` seconds."""
    header, starts = chain.header, chain.section_starts
    shared = mean_distance(chain) if header.slopes_together else 0.0
    for i in range(len(chain.masses)):
        midway = chain.positions[i] + 0.5 * duration * chain.speeds[i]
        place = shared if header.slopes_together else midway
        low, high = 0, len(starts)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if starts[middle] <= place else (low, middle)
        if chain.slopes[i] != chain.section_slopes[low]:
            chain.slopes[i] = chain.section_slopes[low]
            slope = math.radians(chain.slopes[i])
            normal = chain.masses[i] * GRAVITY * math.cos(slope)
            chain.weights[i] = chain.masses[i] * GRAVITY * math.sin(slope)
            chain.drags[i] = header.friction * normal
            chain.grips[i] = max(header.bristle_friction, header.friction) * normal
        if header.time - header.faults_from >= chain.spike_failure_times[i]:
            chain.grips[i] = 0.0


@kernel
def step_count(chain: Chain, drives: Command, duration: float) -> int:
    """Return how many steps resolve the stiffest mode, whose mass is a quarter of a segment's."""
    header = chain.header
    p_gain = d_gain = 0.0
    for j in range(len(drives.forces)):
        p_gain, d_gain = max(p_gain, drives.p_gains[j]), max(d_gain, drives.d_gains[j])
    stiffness = header.stiffness + p_gain
    # The drive's damping only has to be stable; the body's own sets forces, so it must be exact.
    rate = max(
        1.0 / _LONGEST_STEP,
        (3.0 * d_gain + 40.0 * header.damping) / header.lightest,
        20.0 * math.sqrt(stiffness / header.lightest),
    )
    return max(1, math.ceil(duration * rate - 1e-9))


@kernel
def move(chain: Chain, drives: Command, max_force: float, age: float, duration: float) -> None:
    """Advance by leapfrog steps, with each spike's force taken from the clamp on its speed.

    At every step u = force + p (l - target) + d (dl/dt - target rate), up to `max_force`.
    The target, which is `age` seconds old, moves on by its own derivatives.
    """
    touch_ground(chain, duration)
    header, x, v, masses = chain.header, chain.positions, chain.speeds, chain.masses
    weights, drags, grips = chain.weights, chain.drags, chain.grips
    spike_impulses, actuator_impulses = chain.spike_impulses, chain.actuator_impulses
    failure_times = chain.actuator_failure_times
    (lengths, rates, accelerations), forces, p_gains, d_gains = drives
    stiffness, damping, rest_length = header.stiffness, header.damping, header.rest_length
    peak_spike, peak_actuator = header.peak_spike, header.peak_actuator
    time = header.time - header.faults_from
    links, steps = len(x) - 1, step_count(chain, drives, duration)
    step = duration / steps
    half, per_step, work = 0.5 * step, 1.0 / step, 0.0
    for _ in range(steps):
        ahead = 0.0
        for i in range(links + 1):
            behind = 0.0
            if i < links:
                rate = v[i] - v[i + 1]
                length = x[i] - x[i + 1]
                behind = stiffness * (length + half * rate - rest_length) + damping * rate
                if time < failure_times[i]:
                    force = forces[i]
                    if p_gains[i] > 0.0 or d_gains[i] > 0.0:
                        wanted_rate = rates[i] + accelerations[i] * age
                        wanted = lengths[i] + 0.5 * (rates[i] + wanted_rate) * age
                        force += p_gains[i] * (length - wanted) + d_gains[i] * (rate - wanted_rate)
                        force = clip(force, -max_force, max_force)
                    behind += force
                    actuator_impulses[i] += force * step
                    work += max(-force * rate, 0.0)
                    if abs(force) > peak_actuator:
                        peak_actuator = abs(force)
            # The force that the ground would need to give to leave this segment at rest.
            needed = behind - ahead + weights[i] - masses[i] * v[i] * per_step
            ahead = behind
            if needed < -drags[i]:
                speed = -(needed + drags[i]) * step / masses[i]
            elif needed <= 0.0:
                speed = 0.0
            elif grips[i] > 0.0:
                spike = needed if needed < grips[i] else grips[i]
                speed = (spike - needed) * step / masses[i]
                spike_impulses[i] += spike * step
                if spike > peak_spike:
                    peak_spike = spike
            else:
                speed = min(drags[i] - needed, 0.0) * step / masses[i]
            x[i] += half * (v[i] + speed)
            v[i] = speed
        age += step
    header.time += duration
    header.peak_spike, header.peak_actuator = peak_spike, peak_actuator
    header.work += work * step
    for i in range(links):
        header.peak_swing = max(header.peak_swing, abs(x[i] - x[i + 1] - rest_length))
        header.peak_link_speed = max(header.peak_link_speed, abs(v[i] - v[i + 1]))
