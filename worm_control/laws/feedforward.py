"""Our law for force drives: inverse dynamics, from where the twin says that the worm will be.

Feedback on links alone is soft where it matters, since a group of moving segments hangs on one
link. Here a segment's error asks for an acceleration, and the loads give the forces.
"""

import math
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.estimator import Estimator
from worm_control.estimation.twin import Twin, copy_twin, move_twin, new_twin
from worm_control.model.body import Body
from worm_control.model.forces import (
    AT_REST,
    Loads,
    bound_link,
    fits,
    gear_segments,
    hastened_lag,
    lift_off,
    link_rate,
    loop_lag,
    new_loads,
    passive_tension,
    quiet_time,
    segment_speeds,
    share_load,
    spike_hold,
    spike_strength,
    weight_on_spike,
)
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Command, EstimateHeader, Motion, new_motion
from worm_control.model.storage import clip, copy, flag, zeros

_STIFFNESS, _DAMPING = 0.12, 0.55
"""Feedback per error, in units of the response time: well damped, and stable at half the mass."""
_RESPONSE_LAGS = 1.5
_LEAST_LEAD = 0.25
"""In samples."""
_SPIKE_GUARD = 0.94
"""No command asks a spike for more than this share of its limit."""
_SERVO_GUARD = 0.82
"""The share of a servo's force within which the anchors share their load, if they can. A servo
rings, and once it has saturated it springs back past its speed."""
_SPARE_SPEED = 0.1
"""The share of a link's speed limit that no gait plans on."""
_ARREST = 0.12
"""[s] in which a bristle that slides is left the grip to stop itself."""
_HALVINGS = 5
"""Steps of the search for how much of the accelerations fits the limits."""
_CATCH_UP = 0.5 * GRAVITY
"""[m/s^2] that a segment may need to stop again once it has made up a large error."""


class Workspace(NamedTuple):
    now: Motion  # the reference when the command begins to act
    then: Motion  # and when it ends
    twin: Twin  # the worm at `now`
    speeds_now: Floats
    speeds_then: Floats
    anchors: Floats
    landed: Floats  # those of them that were down already
    position_errors: Floats
    accelerations: Floats
    moving_times: Floats
    loads: Loads
    forces: Floats  # that the actuators are to give
    smoothed_forces: Floats  # of servos


def new_workspace(body: Body) -> Workspace:
    motions = new_motion(body), new_motion(body)
    each_segment = (zeros(body.segments) for _ in range(7))
    loads, forces = new_loads(body.segments), (zeros(body.segments - 1) for _ in range(2))
    return Workspace(*motions, new_twin(body), *each_segment, loads, *forces)  # type: ignore[call-arg, arg-type]


@kernel
def foresee(
    work: Workspace, estimator: Estimator, body: Body, late: float, command: Command
) -> None:
    """Move a copy of the twin through the commands on their way, and through the actuators' lag.

    On the way, aim the drives' own feedback at what they will read, so that it stays idle.
    """
    twin, estimate, contacts = work.twin, estimator.estimate, estimator.contacts
    depth, newest = len(estimator.sent_forces), estimator.state.samples - 1
    copy_twin(estimator.twin, twin)
    for ahead in range(depth):
        if ahead and ahead == body.latency:
            copy(twin.lengths, command.target.lengths)
            for j in range(len(twin.lengths)):
                command.target.rates[j] = link_rate(estimate, twin.speeds, j)
        if ahead < depth - 1:
            slot = (newest + 2 + ahead) % depth
            forces, clamps = estimator.sent_forces[slot], estimator.sent_clamps[slot]
            move_twin(twin, body, estimate, contacts, forces, clamps, body.period)
    # Seen one lag ahead, with its force held, an actuator answers a command at once.
    lag = late + lead_time(body, estimate.header)
    if lag > 0.01 * body.period:
        copy(twin.forces, work.forces)
        move_twin(twin, body, estimate, contacts, work.forces, work.now.clamps, lag)


@kernel
def lead_time(body: Body, learned: EstimateHeader) -> float:
    """Return how far ahead [s] the law looks for the actuators' lag.

    A little would smear a pulse over one more sample, and give it all of that sample's force.
    """
    lag = hastened_lag(body, learned)
    return lag if lag > _LEAST_LEAD * body.period else 0.0


@kernel
def response_time(estimator: Estimator, body: Body) -> float:
    return max(_RESPONSE_LAGS * loop_lag(body, estimator.estimate.header), quiet_time(body))


@kernel
def feedback_gain(estimator: Estimator, body: Body) -> float:
    """Return the law's stiffness [N/m]."""
    return body.mass * _STIFFNESS / response_time(estimator, body) ** 2


@kernel
def follow_reference(work: Workspace, estimator: Estimator, body: Body) -> None:
    """Write the accelerations of the reference alone, and who is to rest."""
    failed, now, then = estimator.estimate.loose_spikes, work.now, work.then
    segment_speeds(now.rates, now.clamps, estimator.estimate, work.speeds_now)
    fastest = segment_speeds(then.rates, then.clamps, estimator.estimate, work.speeds_then)
    for i in range(len(failed)):
        holds = not failed[i] and (work.twin.closures[i] > 0.0 or not body.clamps)
        work.anchors[i] = flag(abs(work.speeds_then[i]) <= AT_REST * fastest and holds)
        work.accelerations[i] = (work.speeds_then[i] - work.speeds_now[i]) / body.period


@kernel
def undo_errors(work: Workspace, estimator: Estimator, body: Body) -> None:
    """Add feedback on each segment's error."""
    v, errors, anchors = work.twin.speeds, work.position_errors, work.anchors
    gearings = estimator.estimate.gearings
    _place_among_anchors(work)
    coasting = 0.0 if max(work.now.clamps) else math.inf
    for i in range(len(v)):
        if anchors[i] or (body.clamps and work.speeds_now[i] == 0.0):
            coasting = min(coasting, max(v[i] - work.speeds_now[i], 0.0) / gearings[i])
    coasting = coasting if coasting < math.inf else 0.0
    slowest, quickest = response_time(estimator, body), quiet_time(body)
    for i in range(len(v)):
        # What a segment did before its last rest has been seen, so a short move may be stiffer.
        work.moving_times[i] = work.moving_times[i] + body.period if work.speeds_now[i] else 0.0
        time = clip(work.moving_times[i], quickest, slowest)
        speed_error = v[i] - work.speeds_now[i] - coasting * gearings[i]
        work.accelerations[i] -= coasting * gearings[i] / body.period
        most = min(math.sqrt(2.0 * _CATCH_UP * abs(errors[i])), _SPARE_SPEED * body.max_link_speed)
        catching_up = clip(_STIFFNESS / _DAMPING * errors[i] / time, -most, most)
        work.accelerations[i] -= _DAMPING * (catching_up + speed_error) / time
        speed = v[i] + work.accelerations[i] * body.period
        if speed <= 0.0 and not (body.clamps or estimator.estimate.loose_spikes[i]):
            anchors[i], work.accelerations[i] = 1.0, -v[i] / body.period


@kernel
def _place_among_anchors(work: Workspace) -> None:
    """Turn link errors into how far each segment is ahead of where its anchors want it.

    An error in the distance between two anchors cannot be mended, so its links share it evenly.
    """
    errors, last = work.position_errors, -1
    errors[0] = 0.0
    for i in range(len(errors)):
        if i:
            errors[i] = errors[i - 1] - (work.twin.lengths[i - 1] - work.now.lengths[i - 1])
        if work.anchors[i]:
            surplus = errors[i]
            for k in range(last + 1, i + 1):
                errors[k] -= surplus if last < 0 else surplus * (k - last) / (i - last)
            last = i


@kernel
def find_forces(work: Workspace, estimator: Estimator, body: Body) -> None:
    """Write forces that give the accelerations, or as much of them as the limits allow."""
    loads, gearings = work.loads, estimator.estimate.gearings
    for share in _SERVO_GUARD if body.position_drive else 1.0, 1.0:
        _bound_links(work, estimator, body, share)
        fitting = _fits_with(work, estimator, body, 1.0, 1.0)
        if fitting or share == 1.0:
            break
    if not fitting:
        # The feedback gives way first. The plan does too only where less of it fits: a link that
        # its damper holds back needs the plan's decelerations.
        keeps_plan = _fits_with(work, estimator, body, 1.0, 0.0)
        keeps_plan = keeps_plan or not _fits_with(work, estimator, body, 0.0, 0.0)
        low, high = 0.0, 1.0
        for halving in range(_HALVINGS + 1):
            share = 0.5 * (low + high) if halving < _HALVINGS else low
            fitting = _fits_with(work, estimator, body, 1.0 if keeps_plan else share, share)
            low, high = (share, high) if fitting else (low, share)
    share_load(loads)
    for j in range(len(work.forces)):
        force = work.forces[j] + loads.tensions[j] / gearings[j + 1]
        work.forces[j] = clip(force, -body.max_force, body.max_force)


@kernel
def _bound_links(work: Workspace, estimator: Estimator, body: Body, share: float) -> None:
    """Bound the tensions by this `share` of the actuators, and write the forces that give none."""
    loads, learned, now, then = work.loads, estimator.estimate.header, work.now, work.then
    gearings = estimator.estimate.gearings
    for j in range(len(work.forces)):
        # Only the reference's spring and damper are cancelled. On an error they stay, and help.
        rate = 0.5 * (now.rates[j] + then.rates[j])
        passive = passive_tension(body, learned, 0.5 * (now.lengths[j] + then.lengths[j]), rate)
        bound_link(loads, j, body, passive, rate, share)
        loads.slackest[j] *= gearings[j + 1]
        loads.tightest[j] *= gearings[j + 1]
        work.forces[j] = -passive


@kernel
def hasten(work: Workspace, estimator: Estimator, body: Body) -> None:
    """Ask lagging actuators for more than is wanted, so that they get there sooner."""
    learned = estimator.estimate.header
    if learned.force_lag > 0.1 * body.period:
        boost = math.expm1(-body.period / hastened_lag(body, learned))
        boost /= math.expm1(-body.period / learned.force_lag)
        for j in range(len(work.forces)):
            force = work.twin.forces[j] + boost * (work.forces[j] - work.twin.forces[j])
            work.forces[j] = clip(force, -body.max_force, body.max_force)


@kernel
def _fits_with(
    work: Workspace, estimator: Estimator, body: Body, of_plan: float, of_feedback: float
) -> bool:
    """Bound the segments' loads for these shares of their accelerations, and say if they fit."""
    loads, estimate, contacts = work.loads, estimator.estimate, estimator.contacts
    guard = _spike_guard(estimate.header)
    flying = body.clamps and max(work.anchors) == max(work.then.clamps) == 0.0
    for i in range(len(work.anchors)):
        planned = (work.speeds_then[i] - work.speeds_now[i]) / body.period
        inertia = estimate.masses[i] * (
            of_plan * planned + of_feedback * (work.accelerations[i] - planned)
        )
        speed = work.twin.speeds[i]
        forward, backward = contacts.forward[i], contacts.backward[i]
        if flying:
            loads.least[i] = loads.most[i] = inertia + forward
        elif not (work.anchors[i] or (body.clamps and work.speeds_then[i] == 0.0)):
            ahead = speed + work.accelerations[i] * body.period > 0.0
            if body.clamps:  # friction against the plan's way, or else its sign would chatter
                ahead = work.speeds_then[i] > 0.0
            loads.least[i] = loads.most[i] = inertia + (forward if ahead else -backward)
        elif body.clamps:
            closure = work.twin.closures[i]
            if not work.then.clamps[i]:  # it goes on opening while the command acts
                closure -= 2.0 * body.period / body.clamp_time
            grip = 0.0 if estimate.loose_spikes[i] else guard * max(closure, 0.0) * body.max_spike
            loads.least[i], loads.most[i] = inertia - backward - grip, inertia + forward + grip
        else:
            loads.most[i] = inertia + forward
            hold = spike_hold(body, estimate, i, guard)
            if speed < 0.0 and estimate.header.bristle_friction < math.inf:
                hold = max(hold + estimate.masses[i] * speed / _ARREST, 0.0)
            loads.least[i] = min(-hold, loads.most[i])
    tested, press = estimator.spike_test.segment, estimator.spike_test.press
    if press:
        weight = estimate.masses[tested] * GRAVITY * estimate.slope_sines[tested]
        loads.least[tested] = loads.most[tested] = weight - press
    if body.steers:
        gear_segments(loads, estimate.gearings)
    reaction = sum(loads.most)
    if reaction < 0.0 or flying:  # a clamp then slips, which keeps the links in their range
        lift_off(loads, estimate.masses, -reaction)
    # What the anchors cannot hold, the segments give up as they would at a slower pace.
    excess, momentum = sum(loads.least), 0.0
    if excess > 0.0:
        for i in range(len(work.anchors)):
            momentum += estimate.masses[i] * abs(work.speeds_then[i])
        for i in range(len(work.anchors) if momentum > 0.0 else 0):
            relief = excess * estimate.masses[i] * abs(work.speeds_then[i]) / momentum
            loads.least[i] -= relief
            loads.most[i] -= relief
    return fits(loads)


@kernel
def spare_spikes(work: Workspace, estimator: Estimator, body: Body) -> None:
    """Scale the tensions down until they overload no spike which is down, or about to be."""
    estimate, twin, v, tensions = (
        estimator.estimate,
        work.twin,
        work.twin.speeds,
        work.loads.tensions,
    )
    learned, scale, ahead = estimate.header, 1.0, 0.0
    lag, guard = (
        2.0 * loop_lag(body, learned),
        _spike_guard(learned) * spike_strength(body, learned),
    )
    unsure = 3.0 * body.velocity_noise * math.sqrt(body.segments)
    for i in range(len(v)):
        behind, cosine = 0.0, 1.0
        if i < len(tensions):
            cosine = estimate.bend_cosines[i]
            passive = passive_tension(body, learned, twin.lengths[i], link_rate(estimate, v, i))
            tensions[i] = behind = work.forces[i] + passive
        press, hold = behind * cosine - ahead, guard - weight_on_spike(body, estimate, i)
        ahead = behind
        lands = (v[i] - unsure) * estimate.masses[i] < press * lag
        if press > hold > 0.0 and lands and not estimate.loose_spikes[i]:
            scale = min(scale, hold / press)
    for j in range(len(tensions) if scale < 1.0 else 0):
        force = work.forces[j] - (1.0 - scale) * tensions[j]
        work.forces[j] = clip(force, -body.max_force, body.max_force)


@kernel
def _spike_guard(learned: EstimateHeader) -> float:
    """Return the share of a spike's limit that a command may ask for."""
    return _SPIKE_GUARD - 0.5 * learned.model_doubt
