"""Our law for position servos: aim each one ahead by its lag, and off by its sag."""

import math

from worm_common.compiling.decorators import kernel
from worm_control.estimation.estimator import Estimator
from worm_control.laws.feedforward import Workspace, find_forces, follow_reference
from worm_control.laws.sharing import Sharing, trim_shares
from worm_control.model.body import Body
from worm_control.model.forces import LEAST_DRAG, servo_compliance, spike_strength
from worm_control.model.reference import Reference, motion_at
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Command
from worm_control.model.storage import clip, copy

_SAG_LEAD, _SAG_BOOST, _SAG_SMOOTHING = 0.45, 0.3, 0.15
"""In lags: how early a sag is asked for, how much more its rate of change makes up, and over how
long that rate is taken. Asked for a whole lag early and with no boost, a load comes blurred."""
_UNSHARED = 0.7
"""The share of its strength that one spike may bear of a load that nothing measures."""


@kernel
def lead_servos(
    work: Workspace,
    sharing: Sharing,
    estimator: Estimator,
    body: Body,
    reference: Reference,
    arrival: float,
    command: Command,
) -> None:
    """A change of load rings through a stiff body, unless the servos' sag comes just with it.

    So each servo is aimed off by the force that is about to come. That also makes spikes share.
    """
    now, then, aims = work.now, work.then, command.target.lengths
    lag = estimator.estimate.header.drive_lag
    for j in range(len(aims)):
        acceleration = (then.rates[j] - now.rates[j]) / body.period
        rate = 0.5 * (now.rates[j] + then.rates[j]) + 0.25 * lag * acceleration
        aims[j] = 0.5 * (now.lengths[j] + then.lengths[j]) + lag * rate
    follow_reference(work, estimator, body)
    copy(work.anchors, work.landed)
    loaded_at = arrival + _SAG_LEAD * lag
    motion_at(reference, loaded_at, now)
    motion_at(reference, loaded_at + body.period, then)
    copy(now.clamps, work.twin.closures)
    follow_reference(work, estimator, body)
    _coast(work, estimator, body)
    _presume_slope(work, estimator, body)
    _prefer_landed(work)
    find_forces(work, estimator, body)
    if body.has_spike_force and not (body.clamps or estimator.spike_test.shift):
        trim_shares(sharing, estimator, body, work.loads.tensions)
    compliance, smoothing = servo_compliance(body), max(_SAG_SMOOTHING * lag, body.period)
    for j in range(len(aims)):
        change = (work.forces[j] - work.smoothed_forces[j]) / smoothing
        work.smoothed_forces[j] += change * body.period
        sag = compliance * (work.forces[j] + sharing.trims[j] + _SAG_BOOST * lag * change)
        swing = aims[j] - sag - body.rest_length
        aims[j] = body.rest_length + clip(swing, -body.max_swing, body.max_swing)


@kernel
def _presume_slope(work: Workspace, estimator: Estimator, body: Body) -> None:
    """One spike takes all the load that the servos are not aimed off for, or that is not there.

    So where no sensor tells the slope, aim off for a part of the worst.
    """
    if not (body.has_imu or body.has_spike_force or body.clamps):
        worst, estimate = GRAVITY * math.sin(body.worst_slope), estimator.estimate
        bearable = _UNSHARED * spike_strength(body, estimate.header) / sum(estimate.masses)
        presumed = clip(worst - bearable, 0.0, 0.5 * worst)
        for i in range(body.segments):
            work.accelerations[i] += presumed


@kernel
def _prefer_landed(work: Workspace) -> None:
    """Aiming off loads a spike only once it is down, so leave the load to those that are."""
    for i in range(len(work.anchors)):
        work.landed[i] *= work.anchors[i]
    if max(work.landed):
        copy(work.landed, work.anchors)


@kernel
def _coast(work: Workspace, estimator: Estimator, body: Body) -> None:
    """Add the speed that all segments share while the body is between two holds."""
    masses, speeds = estimator.estimate.masses, work.twin.speeds
    surplus = -max(sum(estimator.contacts.forward), sum(masses) * LEAST_DRAG) * body.period
    for i in range(len(speeds)):
        surplus += masses[i] * (speeds[i] - work.speeds_now[i])
    coasting = 0.0 if max(work.now.clamps) else max(surplus, 0.0) / sum(masses)
    for i in range(len(speeds)):
        speeds[i] = work.speeds_now[i] + coasting
        work.accelerations[i] -= coasting / body.period
