"""The one estimator: odometry, slopes, masses, friction, loads and failed parts."""

from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import inlined, kernel
from worm_control.body import Body
from worm_control.deviation import Deviation, compare, locate_errors, new_deviation
from worm_control.faults import Watch, lost_link, new_watch, watch_actuators, watch_spikes
from worm_control.learning import Learner, learn, learn_from_spikes, new_learner
from worm_control.settings import Robot
from worm_control.signals import Estimate, Reading, new_estimate
from worm_control.storage import copy, scalars, table, zeros
from worm_control.terrain import (
    Terrain,
    feel_edges,
    look_up_slopes,
    new_terrain,
    notice_tilt,
    record_slope,
    walk,
)

_LAG_RISE, _LAG_DECAY = 0.2, 3.0  # [s]
_LONGEST_LOSS = 1.0
"""[s] for which a link may be far off its reference: a failed spike does that briefly."""


@dataclass
class EstimatorHeader:
    learns: bool
    finds_faults: bool
    samples: int = 0
    lost_time: float = 0.0
    regular_samples: int = 0  # in a row, under control and one period apart


class Estimator(NamedTuple):
    header: EstimatorHeader
    estimate: Estimate
    deviation: Deviation
    terrain: Terrain
    learner: Learner
    watch: Watch
    applied: Floats  # a ring of what the drives applied after each reading
    last_lengths: Floats
    last_rates: Floats
    link_accelerations: Floats


def new_estimator(robot: Robot, body: Body, learns: bool, finds_faults: bool) -> Estimator:
    links = body.segments - 1
    estimate = new_estimate(robot)
    blind = body.position_drive and not (body.has_spike_force and body.has_imu)
    # A worm that cannot learn friction, and is not told it, crawls as warily as it begins.
    estimate.header.learned = float(not learns or (blind and robot.expected_friction > 0.0))
    return Estimator(
        header=scalars(EstimatorHeader(learns and not body.position_drive, finds_faults)),
        estimate=estimate,
        deviation=new_deviation(body),
        terrain=new_terrain(body),
        learner=new_learner(robot.masses),
        watch=new_watch(body),
        applied=table(body.delay + 1, links),
        last_lengths=zeros(links),
        last_rates=zeros(links),
        link_accelerations=zeros(links),
    )


@kernel
def observe(estimator: Estimator, body: Body, reading: Reading) -> float:
    """Take in a reading, given `deviation.wanted` at its time. Return the time since the last."""
    header, estimate, deviation = estimator.header, estimator.estimate, estimator.deviation
    state = estimate.header
    elapsed = reading.header.time - state.time
    if not 0.0 < elapsed < 10.0 * body.period:
        header.regular_samples, elapsed = 0, body.period
    regular = state.active and abs(elapsed - body.period) < 0.4 * body.period
    regular = regular and reading.header.lateness == 0.0
    header.regular_samples = header.regular_samples + 1 if regular else 0
    if state.active:
        lateness = reading.header.lateness + max(elapsed - 1.4 * body.period, 0.0)
        memory = _LAG_RISE if lateness > state.lateness else _LAG_DECAY
        state.lateness += (lateness - state.lateness) * min(elapsed / memory, 1.0)
        body.loop_lag = body.prompt_lag + state.lateness
    state.time = reading.header.time
    compare(deviation, body, reading, estimate.failed_spikes, elapsed)
    still = 4.0 * body.velocity_noise + 0.01 * body.rest_length
    state.settled = True
    for j in range(len(reading.rates)):
        state.settled &= abs(deviation.wanted.rates[j] + deviation.rate_errors[j]) < still
    state.error = max(state.error, deviation.header.norm)
    if body.has_spike_force:
        copy(reading.spike_forces, estimate.spike_forces)
    walk(estimator.terrain, deviation, estimate)
    record_slope(estimator.terrain, reading.header.slope)
    look_up_slopes(estimator.terrain, body, deviation.wanted_speeds, estimate)
    if header.learns:
        _check_model(estimator, body, reading, elapsed)
    elif body.position_drive and body.has_spike_force and body.has_imu and state.active:
        learn_from_spikes(estimator.learner, body, deviation, estimate, elapsed)
    if header.finds_faults and state.active and not state.failed_actuator:
        lost = lost_link(body, deviation)
        if header.learns and body.has_spike_force:  # a dead actuator would have been named
            moving = deviation.header.anchor_count < body.segments - sum(estimate.failed_spikes)
            header.lost_time = header.lost_time + moving * elapsed if lost else 0.0
            state.overloaded = state.overloaded or header.lost_time > _LONGEST_LOSS
        else:
            state.failed_actuator = lost
    return elapsed


@kernel
def note_forces(estimator: Estimator, elapsed: float) -> None:
    """Remember `estimate.actuator_forces` as what the drives apply from now on."""
    estimate, ring = estimator.estimate, estimator.applied
    copy(estimate.actuator_forces, ring[estimator.header.samples % len(ring)])
    estimator.header.samples += 1
    for j in range(len(estimate.actuator_forces)):
        estimate.actuator_impulses[j] += abs(estimate.actuator_forces[j]) * elapsed
    for force in estimate.spike_forces:
        estimate.header.spike_peak = max(estimate.header.spike_peak, force)


@kernel
def restart_peaks(estimate: Estimate) -> None:
    """Call this once an estimate has gone to the manager."""
    estimate.header.error = estimate.header.spike_peak = 0.0


@inlined
def _check_model(estimator: Estimator, body: Body, reading: Reading, elapsed: float) -> None:
    header, estimate, deviation = estimator.header, estimator.estimate, estimator.deviation
    applied = estimator.applied[header.samples % len(estimator.applied)]
    forces, ahead = estimator.learner.forces, 0.0
    for j in range(len(applied)):
        length = 0.5 * (estimate.lengths[j] + estimator.last_lengths[j])
        rate = 0.5 * (reading.rates[j] + estimator.last_rates[j])
        estimator.link_accelerations[j] = (reading.rates[j] - estimator.last_rates[j]) / elapsed
        estimator.last_lengths[j], estimator.last_rates[j] = estimate.lengths[j], reading.rates[j]
        tension = body.stiffness * (length - body.rest_length) + body.damping * rate + applied[j]
        forces[j], ahead = ahead - tension + reading.spike_forces[j], tension
    forces[-1] = ahead + reading.spike_forces[-1]
    locate_errors(deviation)
    trusted = header.regular_samples > body.delay + body.latency + 1
    trusted = trusted and not estimate.header.failed_actuator
    grounded = trusted and deviation.header.anchor_count > 0
    learn(estimator.learner, body, reading, deviation, estimate, elapsed, grounded)
    feel_edges(estimator.terrain, body, estimator.learner.felt_sines, elapsed)
    if trusted and body.has_spike_force:
        notice_tilt(estimator.terrain, body, estimate, estimator.learner.supports)
        if header.finds_faults:
            watch_spikes(estimator.watch, body, reading, estimate, elapsed)
            accelerations = estimator.link_accelerations
            watch_actuators(
                estimator.watch, body, estimate, deviation, forces, applied, accelerations
            )
