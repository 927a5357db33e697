"""The chain of masses on its course.

    T_j     = c (l_j - l0) + d dl_j/dt + link friction + u_j
    m_i a_i = T_i - T_{i+1} cos(b_{i+1}) - m_i g sin(slope_i) - friction_i + S_i

An ideal spike gives whatever force S_i >= 0 keeps its segment from moving backward, once the
segment has fallen back through the backlash. A bristle gives at most its friction coefficient
times the normal force, and then slips. A clamp holds both ways, as hard as it has closed.

Speeds and slopes are along each segment's heading, and its skid takes all that acts across it.
`positions` count back from the head's travel along the links, whose bends b are in `plane`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import catch_distance
from worm_control.model.settings import GRAVITY, Robot
from worm_control.model.signals import Command
from worm_control.model.storage import clip, scalars, vector, zeros
from worm_control.sim.plane import Plane, follow_head, new_plane, turn_rate
from worm_control.sim.world import Course, Fault

_LONGEST_STEP = 5e-4
_STICKING = 0.1
"""A stuck link is a spring and a damper of this share of a mass per step: stiff, yet stable."""


@dataclass
class ChainState:
    stiffness: float
    damping: float
    link_friction: float
    rest_length: float
    force_lag: float
    no_load_speed: float
    bristle_friction: float
    backlash: float
    catch_distance: float
    clamp_force: float  # or 0 for spikes
    clamp_time: float
    preload: float
    tether_drag: float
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
    state: ChainState
    masses: Floats
    positions: Floats
    speeds: Floats
    rates: Floats  # of the links
    sections: Floats  # the one that each segment is on
    slopes: Floats  # [deg]
    weights: Floats  # [N] down the slope
    drags: Floats  # [N] of Coulomb friction
    grips: Floats  # [N] that each spike or clamp can give
    closures: Floats  # of the clamps, 0 to 1
    play: Floats  # [m] of the backlash that is used up
    catches: Floats  # [N] with which each spike is stopping a fall
    forces: Floats  # of the actuators, behind their lag
    link_frictions: Floats
    peak_powers: Floats  # [W] of each actuator
    spike_impulses: Floats  # since time 0, so that any interval's mean force is a difference
    actuator_impulses: Floats
    spike_failure_times: Floats
    actuator_failure_times: Floats
    section_starts: Floats
    section_slopes: Floats
    section_frictions: Floats
    plane: Plane


Engine = Callable[[Chain, Command, float, float, float], None]
"""A function that does what `move` does."""


def new_chain(robot: Robot, course: Course, faults: tuple[Fault, ...] = ()) -> Chain:
    """Lay the true `robot` at the start, at rest."""
    count, links = robot.segments, robot.segments - 1
    spike_times, actuator_times = [math.inf] * count, [math.inf] * links
    for fault in sorted(faults, key=lambda fault: -fault.time):
        if fault.spike is not None:
            spike_times[fault.spike] = fault.time
        if fault.actuator is not None:
            actuator_times[fault.actuator - 1] = fault.time
    state = ChainState(
        stiffness=robot.stiffness,
        damping=robot.damping,
        link_friction=robot.link_friction,
        rest_length=robot.rest_length,
        force_lag=robot.force_lag if robot.drive == "force" else 0.0,
        no_load_speed=robot.no_load_speed or math.inf,
        bristle_friction=math.inf if robot.bristle_friction is None else robot.bristle_friction,
        backlash=0.0 if robot.clamps else robot.backlash,
        catch_distance=catch_distance(robot),
        clamp_force=robot.max_spike_force if robot.clamps else 0.0,
        clamp_time=robot.clamp_time,
        preload=robot.preload,
        tether_drag=robot.tether_drag,
        slopes_together=course.slope_change == "together",
        lightest=min(robot.masses),
    )
    sections = course.sections
    return Chain(
        state=scalars(state),
        masses=vector(robot.masses),
        positions=vector(-i * robot.rest_length for i in range(count)),
        speeds=zeros(count),
        rates=zeros(links),
        sections=vector([-1.0] * count),
        slopes=zeros(count),
        weights=zeros(count),
        drags=zeros(count),
        grips=zeros(count),
        closures=vector([float(bool(robot.clamps))] * count),
        play=vector([state.backlash] * count),
        catches=zeros(count),
        forces=zeros(links),
        link_frictions=zeros(links),
        peak_powers=zeros(links),
        spike_impulses=zeros(count),
        actuator_impulses=zeros(links),
        spike_failure_times=vector(spike_times),
        actuator_failure_times=vector(actuator_times),
        section_starts=vector(section.start for section in sections),
        section_slopes=vector(section.slope_deg for section in sections),
        section_frictions=vector(
            course.friction if section.friction is None else section.friction
            for section in sections
        ),
        plane=new_plane(robot, course),
    )


@kernel
def mean_distance(chain: Chain) -> float:
    """Return how far the worm has come: on a route, how far along that its head is."""
    if chain.plane.state.judges_route:
        return chain.plane.route.state.progress
    count, total = len(chain.positions), 0.0
    for position in chain.positions:
        total += position
    return total / count + 0.5 * (count - 1) * chain.state.rest_length


@kernel
def touch_ground(chain: Chain, clamps: Floats, duration: float) -> None:
    """Set each segment's slope and contact for the next `duration` seconds."""
    state, starts, count = chain.state, chain.section_starts, len(chain.masses)
    plane, steers = chain.plane, chain.plane.state.steers
    shared = mean_distance(chain) if state.slopes_together else 0.0
    for i in range(count):
        midway = chain.positions[i] + 0.5 * duration * chain.speeds[i]
        if steers:
            midway = plane.east[i] + 0.5 * duration * chain.speeds[i] * math.cos(plane.headings[i])
        place = shared if state.slopes_together else midway
        low, high = 0, len(starts)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if starts[middle] <= place else (low, middle)
        if chain.sections[i] != low:
            chain.sections[i], chain.slopes[i] = low, chain.section_slopes[low]
            slope, friction = math.radians(chain.slopes[i]), chain.section_frictions[low]
            normal = chain.masses[i] * GRAVITY * math.cos(slope) + state.preload
            chain.weights[i] = chain.masses[i] * GRAVITY * math.sin(slope)
            chain.drags[i] = friction * normal + (state.tether_drag if i == count - 1 else 0.0)
            chain.grips[i] = max(state.bristle_friction, friction) * normal
        if steers:
            lean(chain, i)
        if state.clamp_force > 0.0:
            travel, before = duration / state.clamp_time, chain.closures[i]
            chain.closures[i] = clip(clamps[i], before - travel, before + travel)
            chain.grips[i] = 0.5 * (before + chain.closures[i]) * state.clamp_force
        if state.time - state.faults_from >= chain.spike_failure_times[i]:
            chain.grips[i] = 0.0


@kernel
def lean(chain: Chain, segment: int) -> None:
    """Split a segment's weight down its section into the parts along and across its heading."""
    plane, mass = chain.plane, chain.masses[segment]
    steepness = math.sin(math.radians(chain.section_slopes[int(chain.sections[segment])]))
    climb = steepness * math.cos(plane.headings[segment])
    chain.slopes[segment] = math.degrees(math.asin(climb))
    chain.weights[segment] = mass * GRAVITY * climb
    plane.bank_sines[segment] = -steepness * math.sin(plane.headings[segment])
    swerving = chain.speeds[segment] * turn_rate(plane, chain.speeds, segment)
    plane.side_loads[segment] = mass * (GRAVITY * plane.bank_sines[segment] + swerving)


@kernel
def step_count(chain: Chain, drives: Command, duration: float) -> int:
    """Return how many steps resolve the stiffest mode, whose mass is a quarter of a segment's."""
    state = chain.state
    p_gain = d_gain = 0.0
    for j in range(len(drives.forces)):
        p_gain, d_gain = max(p_gain, drives.p_gains[j]), max(d_gain, drives.d_gains[j])
    stiffness = state.stiffness + p_gain
    # The drive's damping only has to be stable; the body's own sets forces, so it must be exact.
    rate = max(
        1.0 / _LONGEST_STEP,
        (3.0 * d_gain + 40.0 * state.damping) / state.lightest,
        20.0 * math.sqrt(stiffness / state.lightest),
    )
    return max(1, math.ceil(duration * rate - 1e-9))


@kernel
def move(chain: Chain, drives: Command, max_force: float, age: float, duration: float) -> None:
    """Advance by leapfrog steps, with each spike's force taken from the clamp on its speed.

    At every step the drive asks for force + p (l - target) + d (dl/dt - target rate), up to
    `max_force`. The target, which is `age` seconds old, moves on by its own derivatives. The
    actuator follows with its lag, and gives less the faster it runs.
    """
    (lengths, rates, accelerations, clamps), commanded, p_gains, d_gains, _ = drives
    touch_ground(chain, clamps, duration)
    state, x, v, masses = chain.state, chain.positions, chain.speeds, chain.masses
    weights, drags, grips, forces = chain.weights, chain.drags, chain.grips, chain.forces
    spike_impulses, actuator_impulses = chain.spike_impulses, chain.actuator_impulses
    failure_times, peak_powers = chain.actuator_failure_times, chain.peak_powers
    stiffness, damping, rest_length = state.stiffness, state.damping, state.rest_length
    peak_spike, peak_actuator = state.peak_spike, state.peak_actuator
    time, no_load_speed = state.time - state.faults_from, state.no_load_speed
    links, steps = len(x) - 1, step_count(chain, drives, duration)
    step = duration / steps
    half, per_step, work = 0.5 * step, 1.0 / step, 0.0
    kept = math.exp(-step / state.force_lag) if state.force_lag > 0.0 else 0.0
    rubs, has_play, clamped = state.link_friction > 0.0, state.backlash > 0.0, state.clamp_force > 0
    free_play = state.backlash - state.catch_distance
    plane, steers, cosines = chain.plane, chain.plane.state.steers, chain.plane.cosines
    for _step in range(steps):
        ahead = shortcut = 0.0
        for i in range(links + 1):
            behind, cosine = 0.0, 1.0
            if i < links:
                cosine = cosines[i]
                rate = v[i] * cosine - v[i + 1]
                length = x[i] - x[i + 1]
                behind = stiffness * (length + half * rate - rest_length) + damping * rate
                if rubs:
                    behind += _rub(chain, i, rate * per_step)
                if time < failure_times[i]:
                    force = commanded[i]
                    if p_gains[i] > 0.0 or d_gains[i] > 0.0:
                        wanted_rate = rates[i] + accelerations[i] * age
                        wanted = lengths[i] + 0.5 * (rates[i] + wanted_rate) * age
                        force += p_gains[i] * (length - wanted) + d_gains[i] * (rate - wanted_rate)
                    if abs(force) > max_force:
                        force = math.copysign(max_force, force)
                    forces[i] = force = force + kept * (forces[i] - force)
                    if force * rate < 0.0:
                        if no_load_speed < math.inf:
                            most = max_force * max(1.0 - abs(rate) / no_load_speed, 0.0)
                            force = clip(force, -most, most)
                        work -= force * rate
                        if -force * rate > peak_powers[i]:
                            peak_powers[i] = -force * rate
                    behind += force
                    actuator_impulses[i] += force * step
                    if abs(force) > peak_actuator:
                        peak_actuator = abs(force)
            # The force that the ground would need to give to leave this segment at rest.
            load = behind * cosine - ahead + weights[i]
            needed = load - masses[i] * v[i] * per_step
            ahead, spike = behind, 0.0
            if needed < -drags[i]:
                if clamped:
                    spike = max(needed + drags[i], -grips[i])
                speed = (spike - (needed + drags[i])) * step / masses[i]
            elif needed <= 0.0:
                speed = 0.0
            elif clamped:
                spike = clip(needed - drags[i], 0.0, grips[i])
                speed = min(spike - (needed - drags[i]), 0.0) * step / masses[i]
            elif grips[i] > 0.0 and (not has_play or chain.play[i] >= free_play):
                spike = needed if needed < grips[i] else grips[i]
                if has_play:
                    spike = min(spike, max(load, 0.0) + chain.catches[i])
                speed = (spike - needed) * step / masses[i]
            else:
                speed = min(drags[i] - needed, 0.0) * step / masses[i]
            if spike != 0.0:
                spike_impulses[i] += spike * step
                if abs(spike) > peak_spike:
                    peak_spike = abs(spike)
            if has_play:
                _take_up_play(chain, i, speed, step)
            x[i] += half * (v[i] + speed)
            if steers:
                x[i] += shortcut
                shortcut += half * (v[i] + speed) * (1.0 - cosine)
                side = plane.side_loads[i] - (behind * plane.sines[i] if i < links else 0.0)
                plane.side_forces[i] = side
                plane.state.peak_side_force = max(plane.state.peak_side_force, abs(side))
            v[i] = speed
        age += step
    state.peak_spike, state.peak_actuator = peak_spike, peak_actuator
    state.work += work * step
    if steers:
        follow_head(plane, x, duration)
    for j in range(links):
        chain.rates[j] = v[j] * cosines[j] - v[j + 1]
    end_move(chain, duration)


@kernel
def end_move(chain: Chain, duration: float) -> None:
    """Advance the clock, and note the links' peaks."""
    state, x = chain.state, chain.positions
    state.time += duration
    for j in range(len(x) - 1):
        state.peak_swing = max(state.peak_swing, abs(x[j] - x[j + 1] - state.rest_length))
        state.peak_link_speed = max(state.peak_link_speed, abs(chain.rates[j]))


@kernel
def _rub(chain: Chain, link: int, rate_per_step: float) -> float:
    """Return the Coulomb friction in a link, which also keeps it still under a smaller force."""
    most, change = chain.state.link_friction, _STICKING * chain.state.lightest * rate_per_step
    chain.link_frictions[link] = clip(chain.link_frictions[link] + change, -most, most)
    return clip(chain.link_frictions[link] + change, -most, most)


@kernel
def _take_up_play(chain: Chain, segment: int, speed: float, step: float) -> None:
    state = chain.state
    if chain.play[segment] < state.backlash - state.catch_distance:
        energy = 0.5 * chain.masses[segment] * speed * speed
        chain.catches[segment] = energy / state.catch_distance
    chain.play[segment] = clip(chain.play[segment] - speed * step, 0.0, state.backlash)
