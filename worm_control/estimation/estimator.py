"""The one estimator: motion, odometry, slopes, parameters, loads and failed parts.

Under our law on force drives it knows the forces, and the twin does the work. On servos, under
another law, and while the drives hold, it follows the reference and the measured lengths.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import inlined, kernel, uncompiled
from worm_control.estimation.backlash import Catches, learn_backlash, new_catches
from worm_control.estimation.faults.actuator_test import (
    ActuatorTest,
)
from worm_control.estimation.faults.actuators import watch_actuators
from worm_control.estimation.faults.cells import read_cells
from worm_control.estimation.faults.evidence import Evidence, new_evidence
from worm_control.estimation.faults.spike_test import SpikeTest
from worm_control.estimation.faults.spikes import watch_spikes
from worm_control.estimation.navigation import Navigation, navigate, new_navigation
from worm_control.estimation.observer import (
    Observer,
    compare,
    correct,
    explain,
    new_observer,
    note_falls,
)
from worm_control.estimation.parameters import Learner, apply_learning, new_learner
from worm_control.estimation.servo_lag import ServoLag, learn_servo_lag
from worm_control.estimation.terrain import Terrain, new_terrain, survey, walk
from worm_control.estimation.twin import Contacts, Twin, copy_twin, move_twin, new_twin
from worm_control.estimation.weighing import weigh_ground
from worm_control.model.body import Body
from worm_control.model.forces import (
    AT_REST,
    LEAST_DRAG,
    link_rate,
    passive_tension,
    resistances,
    segment_speeds,
)
from worm_control.model.settings import GRAVITY, Robot
from worm_control.model.signals import Estimate, Motion, Reading, new_estimate, new_motion
from worm_control.model.storage import clip, copy, fill, scalars, table, vector, zeros

_LAG_RISE, _LAG_DECAY = 0.2, 3.0
"""[s] in which a busy computer's lateness is believed, and forgotten."""
_BIAS_SAMPLES = 400.0
"""A load cell's bias is its mean over this many samples in which its segment moved."""
_LANDING_TIME = 0.04
"""[s] in which a worm that coasts unplanned is taken to have landed."""
_ERROR_GAINS = 0.4, 0.1
"""An alpha-beta filter for links that report only their length."""
_STATED_FRICTION_DOUBT = 0.1
"""The share by which `expected_friction` may be off, on a robot that cannot learn it."""
_UNLEARNED_DOUBT = 0.4
"""The share by which a motion's forces may be off where none is measured: stiff links ring."""


@dataclass
class EstimatorState:
    knows_forces: bool
    leads_servos: bool
    samples: int = 0
    regular_samples: int = 0  # in a row, under control and one period apart
    error_norm: float = 0.0
    lost_time: float = 0.0
    rested_for: float = 0.0  # [s] of the reference
    tracks: bool = False  # the links have been near this motion's reference
    momentum: float = 0.0


class Estimator(NamedTuple):
    state: EstimatorState
    estimate: Estimate
    wanted: Motion  # the reference at the time of the measurement
    length_errors: Floats
    rate_errors: Floats
    coming_errors: Floats  # [m] that each link will have once the brakes can act
    twin: Twin
    contacts: Contacts
    observer: Observer
    learner: Learner
    servo_lag: ServoLag
    catches: Catches
    evidence: Evidence
    actuator_test: ActuatorTest
    spike_test: SpikeTest
    terrain: Terrain
    navigation: Navigation
    wanted_speeds: Floats
    known_drags: Floats  # as they were at the last reading, less their offsets
    spike_biases: Floats
    bias_counts: Floats
    sent_forces: Floats  # rings of the commands whose effect no reading has shown yet
    sent_clamps: Floats


def new_estimator(robot: Robot, body: Body, our_law: bool) -> Estimator:
    knows_forces = our_law and not body.position_drive
    count, links, depth = body.segments, body.segments - 1, body.delay + body.latency + 1
    estimate, learner = new_estimate(robot), new_learner(body, robot.masses)
    header = estimate.header
    uncompiled(apply_learning)(learner, body, estimate, 0)
    if not knows_forces:
        header.friction = robot.expected_friction
        header.model_doubt, header.lag_doubt = _UNLEARNED_DOUBT, 0.0
        if robot.expected_friction and not body.has_spike_force:
            header.friction_doubt = _STATED_FRICTION_DOUBT * robot.expected_friction
    return Estimator(
        state=scalars(EstimatorState(knows_forces, our_law and not knows_forces)),
        estimate=estimate,
        wanted=new_motion(body),
        length_errors=zeros(links),
        rate_errors=zeros(links),
        coming_errors=zeros(links),
        twin=new_twin(body),
        contacts=Contacts(zeros(count), zeros(count)),
        observer=new_observer(body),
        learner=learner,
        servo_lag=scalars(ServoLag()),
        catches=new_catches(body),
        evidence=new_evidence(body),
        actuator_test=scalars(ActuatorTest()),
        spike_test=scalars(SpikeTest()),
        terrain=new_terrain(body),
        navigation=new_navigation(body),
        wanted_speeds=zeros(count),
        known_drags=vector([math.nan] * count),
        spike_biases=zeros(count),
        bias_counts=zeros(count),
        sent_forces=table(depth, links),
        sent_clamps=table(depth, count),
    )


@kernel
def observe(estimator: Estimator, body: Body, reading: Reading) -> float:
    """Take in a reading, given `wanted` at its time. Return the time since the last."""
    state, estimate, twin = estimator.state, estimator.estimate, estimator.twin
    header = estimate.header
    elapsed = _keep_time(estimator, body, reading)
    if body.has_spike_force:
        _weigh_spikes(estimator, body, reading)
    momentum = state.momentum
    copy_twin(twin, estimator.observer.before)
    coasting = _plan_speeds(estimator, body, elapsed)
    if state.knows_forces and state.regular_samples:
        _follow_forces(estimator, body, reading, coasting, elapsed)
    else:
        _follow_reference(estimator, body, reading, state.momentum - momentum, elapsed)
    copy(twin.lengths, estimate.lengths)
    walk(estimator.terrain, estimator.observer.before.speeds, twin.speeds, elapsed, estimate)
    navigation = estimator.navigation
    navigate(navigation, body, estimate, estimator.observer.before.lengths, reading, elapsed)
    survey(estimator.terrain, reading, navigation.headings, estimate)
    _update_contacts(estimator, body)
    square, worst, errors = 0.0, 0, estimator.length_errors
    still = 4.0 * body.velocity_noise + 0.01 * body.rest_length
    header.settled = True
    for j in range(len(errors)):
        square += errors[j] ** 2
        worst = j if abs(errors[j]) > abs(errors[worst]) else worst
        header.settled &= abs(estimator.wanted.rates[j] + estimator.rate_errors[j]) < still
    state.error_norm = math.sqrt(square)
    header.error = max(header.error, state.error_norm)
    header.worst_link = worst + 1
    return elapsed


@kernel
def note_command(
    estimator: Estimator, body: Body, forces: Floats, clamps: Floats, elapsed: float
) -> None:
    """Remember what the drives were just told to apply."""
    estimate, slot = estimator.estimate, estimator.state.samples % len(estimator.sent_forces)
    copy(forces, estimator.sent_forces[slot])
    copy(clamps, estimator.sent_clamps[slot])
    copy(forces, estimate.actuator_forces)
    estimator.state.samples += 1
    for j in range(len(forces)):
        estimate.actuator_impulses[j] += abs(forces[j]) * elapsed
    if not body.has_spike_force:
        _infer_spike_forces(estimator, body, forces)
    for force in estimate.spike_forces:
        estimate.header.spike_peak = max(estimate.header.spike_peak, abs(force))


@kernel
def restart_peaks(estimate: Estimate) -> None:
    """Call this once an estimate has gone to the manager."""
    estimate.header.error = estimate.header.spike_peak = 0.0


@inlined
def _keep_time(estimator: Estimator, body: Body, reading: Reading) -> float:
    state, header = estimator.state, estimator.estimate.header
    elapsed, header.time = reading.header.time - header.time, reading.header.time
    if not (header.active and 0.0 < elapsed < 10.0 * body.period):
        state.regular_samples = 0
        return body.period
    lateness = reading.header.lateness + max(elapsed - 1.4 * body.period, 0.0)
    memory = _LAG_RISE if lateness > header.lateness else _LAG_DECAY
    header.lateness += (lateness - header.lateness) * min(elapsed / memory, 1.0)
    on_time = lateness == 0.0 and elapsed > 0.6 * body.period
    state.regular_samples = state.regular_samples + 1 if on_time else 1
    return elapsed


@inlined
def _weigh_spikes(estimator: Estimator, body: Body, reading: Reading) -> None:
    """Take each cell's bias from the times when its segment is too fast to be holding."""
    biases, counts, twin = estimator.spike_biases, estimator.bias_counts, estimator.twin
    free = 3.0 * body.velocity_noise + GRAVITY * body.period
    for i in range(len(biases)):
        force = reading.spike_forces[i] - biases[i]
        if abs(twin.speeds[i]) > free and abs(force) < 0.1 * body.max_spike:
            counts[i] = min(counts[i] + 1.0, _BIAS_SAMPLES)
            biases[i] += force / (counts[i] + 1.0)
        estimator.estimate.spike_forces[i] = force


@inlined
def _infer_spike_forces(estimator: Estimator, body: Body, forces: Floats) -> None:
    estimate, v, ahead = estimator.estimate, estimator.twin.speeds, 0.0
    for i in range(len(v)):
        behind = 0.0
        if i < len(forces):
            rate = link_rate(estimate, v, i)
            behind = forces[i] + passive_tension(body, estimate.header, estimate.lengths[i], rate)
        load = behind - ahead + estimate.masses[i] * GRAVITY * estimate.slope_sines[i]
        estimate.spike_forces[i], ahead = 0.0 if v[i] else max(load, 0.0), behind


@inlined
def _plan_speeds(estimator: Estimator, body: Body, elapsed: float) -> float:
    """Find the segments' speeds under the reference. Return that of the slowest, if all coast."""
    estimate, wanted, speeds = estimator.estimate, estimator.wanted, estimator.wanted_speeds
    fastest = segment_speeds(wanted.rates, wanted.clamps, estimate, speeds)
    momentum, drag, mass = 0.0, sum(estimator.contacts.forward), sum(estimate.masses)
    for i in range(len(speeds)):
        momentum += estimate.masses[i] * speeds[i] / estimate.gearings[i]
    left = estimator.state.momentum - max(drag, mass * LEAST_DRAG) * elapsed
    coasting = 0.0 if max(wanted.clamps) else max(left - momentum, 0.0) / mass
    estimator.state.momentum = momentum + mass * coasting
    for i in range(len(speeds)):
        speed = speeds[i] if abs(speeds[i]) > AT_REST * fastest else 0.0
        speeds[i] = coasting * estimate.gearings[i] + speed
    return coasting


@inlined
def _follow_forces(
    estimator: Estimator, body: Body, reading: Reading, coasting: float, elapsed: float
) -> None:
    state, estimate, twin = estimator.state, estimator.estimate, estimator.twin
    observer, slot = estimator.observer, state.samples % len(estimator.sent_forces)
    forces, clamps = estimator.sent_forces[slot], estimator.sent_clamps[slot]
    move_twin(twin, body, estimate, estimator.contacts, forces, clamps, elapsed)
    if estimate.header.backlash > 0.0:
        note_falls(observer, twin, body, estimate.header.backlash, elapsed)
    if body.has_spike_force and not body.clamps:
        read_cells(estimator.evidence, observer, twin, body, estimate)
    compare(observer, twin, reading, estimate)
    correct(observer, twin, body, estimate, reading, elapsed)
    # No reading shows the speed that all segments share. So it must not outlast the plan's.
    slowest = math.inf
    for i in range(len(twin.speeds)):
        if not estimate.loose_spikes[i]:
            slowest = min(slowest, twin.speeds[i] / estimate.gearings[i])
    surplus = (slowest - coasting) * min(elapsed / _LANDING_TIME, 1.0)
    if 0.0 < surplus < math.inf:
        for i in range(len(twin.speeds)):
            twin.speeds[i] -= surplus * estimate.gearings[i]
    if state.regular_samples > len(estimator.sent_forces):
        _weigh_surprises(estimator, body, elapsed)
    wanted = estimator.wanted
    for j in range(len(twin.lengths)):
        estimator.length_errors[j] = twin.lengths[j] - wanted.lengths[j]
        estimator.rate_errors[j] = link_rate(estimate, twin.speeds, j) - wanted.rates[j]


@inlined
def _weigh_surprises(estimator: Estimator, body: Body, elapsed: float) -> None:
    """Look for failed parts, also while one is tested: it may be the wrong one. Or else learn."""
    estimate, observer, twin = estimator.estimate, estimator.observer, estimator.twin
    suspect, test = estimate.header.suspect_actuator, estimator.actuator_test
    presses = estimator.spike_test.time > 0.0
    if estimate.header.failed_actuator or (suspect and body.clamps):
        return
    if not suspect or (body.has_spike_force and not test.force):
        watch_spikes(estimator.evidence, observer, twin, body, estimate, presses, elapsed)
    if not test.pushes:
        watch_actuators(estimator.evidence, observer, twin, body, estimate, elapsed)
    if not (suspect or presses):
        if not body.clamps:
            learn_backlash(estimator.catches, observer, twin, body, estimate, elapsed)
        explain(observer, twin, estimator.learner, body, estimate, elapsed)
        apply_learning(estimator.learner, body, estimate, estimator.state.samples % body.segments)


@inlined
def _follow_reference(
    estimator: Estimator, body: Body, reading: Reading, gained: float, elapsed: float
) -> None:
    """Filter the errors, which unlike the lengths change slowly. `gained` is momentum."""
    estimate, twin, wanted = estimator.estimate, estimator.twin, estimator.wanted
    errors, rate_errors = estimator.length_errors, estimator.rate_errors
    for j in range(len(errors)):
        measured = reading.lengths[j] - wanted.lengths[j]
        if reading.header.has_rates:
            errors[j], rate_errors[j] = measured, reading.rates[j] - wanted.rates[j]
        else:
            surprise = measured - (errors[j] + elapsed * rate_errors[j])
            errors[j] = measured - (1.0 - _ERROR_GAINS[0]) * surprise
            rate_errors[j] += _ERROR_GAINS[1] * surprise / elapsed
        twin.lengths[j] = wanted.lengths[j] + errors[j]
    if estimator.state.leads_servos and estimator.state.regular_samples > 1:
        learn_servo_lag(estimator.servo_lag, body, estimate.header, errors, wanted.rates, elapsed)
    fill(estimator.observer.leftovers, 0.0)
    copy(estimator.wanted_speeds, twin.speeds)
    if body.has_spike_force and estimate.header.active:
        weigh_ground(estimator.learner, body, estimate, twin.speeds, gained, elapsed)


@inlined
def _update_contacts(estimator: Estimator, body: Body) -> None:
    estimate, contacts = estimator.estimate, estimator.contacts
    offsets = estimate.drag_offsets
    for i in range(len(offsets)):
        forward, backward = resistances(body, estimate, i)
        # What the map or the learner now explains, the offset had only stood in for.
        known = forward - offsets[i]
        explained = 0.0
        if abs(known - estimator.known_drags[i]) > 0.0:
            change = known - estimator.known_drags[i]
            explained = clip(change, min(offsets[i], 0.0), max(offsets[i], 0.0))
        offsets[i] -= explained
        estimator.known_drags[i] = known
        contacts.forward[i], contacts.backward[i] = forward - explained, backward + explained
