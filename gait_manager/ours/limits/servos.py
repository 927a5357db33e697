"""What position servos leave of the robot's limits.

Little feedback watches their forces, and the body rings on their stiffness. The shares here are the
largest with which `benchmarks/worm/robustness.py` finds no limit passed.
"""

import math

from gait_manager.ours.conditions import ANCHOR_SHARE, SERVO_HOLD, Conditions
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.forces import LEAST_DRAG, servo_compliance, spike_strength
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate
from worm_control.model.storage import clip

_FORCE_SHARE = 0.81
"""A servo that saturates falls behind, and then springs back."""
_SPEED_SHARE, _CLAMPED_SPEED_SHARE = 0.975, 0.93
"""No feedback needs any of a servo's speed, and each gait leaves room for its own ringing. But a
clamp that closes shakes the body too."""
_EDGE_JOLT = 0.45
"""The share of the springing at an edge that a servo's damping leaves."""
_SPRINGING = 0.75
"""The share of a push's sag that a link springs through in one lag, as the push ends."""
_HASTE = 1.04
"""Inertia that no sensor weighs, beyond what those shares allow for."""
_SHORTEST_LAGS, _SHORTEST_SAMPLES, _SHORTEST_RING = 1.5, 3.0, 0.5
"""A change of speed takes so many lags, samples, and times sqrt(the body's mass * compliance)."""
_SOFT_LANDING = 2.0
"""In actuators' forces: what a reversal may ask of an anchor that gives way, if it lands early."""
_ALONE, _SHARED_LOAD, _SHARED_SURGE = 0.92, 0.5, 1.3
"""Past this share of one spike's hold, several must bear the body. Each then plans on this share
of its strength, and all together on so many times the drag."""
_INNERMOST = 0.8
"""Of several spikes that land at once, the innermost may get the whole body. Past this share of its
strength, all links cannot go together."""
_SHARING_LAGS = 3.6
"""A step then lasts so many lags: a spike takes up its share, and gives it back."""
_TRIMMED_LAGS, _TRIMMING_LOOPS = 2.4, 3.0
"""Where load cells let the law trim the shares, so many will do, and so many of the cells' own."""
_FREE_SAG, _LONE_PULL = 0.25, 0.4
"""With more backlash than the sag under this share of its limit, one spike bears all that moves.
That may take this share, as some weight of the others comes on top."""
_JOLT_LEFT = 0.13
"""The share of a jolt's energy that the law's aiming off does not take away."""
_RIPPLE_LOAD = 0.12
"""The share of a spike's strength for the ripple of slow commands, which may resonate."""


@kernel
def allow_for_servos(conditions: Conditions, body: Body, estimate: Estimate) -> None:
    limits, mass = conditions.limits, sum(conditions.masses)
    compliance, lag = servo_compliance(body), max(body.drive_lag, estimate.header.drive_lag)
    limits.shortest_step = max(
        _SHORTEST_LAGS * lag,
        _SHORTEST_SAMPLES * body.period,
        _SHORTEST_RING * math.sqrt(body.segments * compliance * mass),
    )
    # A servo that is quicker than its commands goes in jerks, from each to the next.
    jerkiness = max(0.5 + body.period / lag, 1.0)
    share = _CLAMPED_SPEED_SHARE if body.clamps else _SPEED_SHARE
    if body.clamps:  # it may go over any edge, and a link then springs under a segment's weight
        jolt = GRAVITY * math.sin(body.worst_slope) * math.sqrt(compliance * max(conditions.masses))
        share = clip(1.0 - _EDGE_JOLT * jolt / body.max_link_speed, 0.5 * share, share)
    limits.link_speed = min(share * body.max_link_speed, body.no_load_speed) / jerkiness
    limits.springing = _SPRINGING * compliance / lag
    limits.haste *= _HASTE * jerkiness
    limits.force_share, limits.landing = _FORCE_SHARE, _SOFT_LANDING * body.max_force / mass
    limits.whole_reaction, limits.acceleration, limits.shares_load = math.inf, math.inf, False
    limits.whole_pull, limits.may_land = math.inf, True
    grip = estimate.header.bristle_friction * (max(estimate.masses) * GRAVITY + body.preload)
    only_slips = grip <= ANCHOR_SHARE * spike_strength(body, estimate.header)
    if not (body.clamps or only_slips):
        _spare_spikes(conditions, body, estimate, compliance, lag)


@kernel
def _spare_spikes(
    conditions: Conditions, body: Body, estimate: Estimate, compliance: float, lag: float
) -> None:
    """On stiff links the first spike to land takes the whole body, and with a jolt."""
    limits = conditions.limits
    strength = limits.spike_share * spike_strength(body, estimate.header)
    mass, drag, hold = sum(conditions.masses), sum(conditions.drags), SERVO_HOLD * strength
    limits.whole_reaction, limits.landing = max(hold, _SHARED_SURGE * drag), strength / mass
    limits.shares_load, limits.may_land = drag > _ALONE * hold, drag < _INNERMOST * strength
    for i in range(body.segments if limits.shares_load else 0):
        shared = _SHARED_LOAD * strength - 0.5 * conditions.drags[i]
        conditions.present_holds[i] = min(conditions.present_holds[i], shared)
    if limits.shares_load:
        trimmed = _TRIMMED_LAGS * lag + _TRIMMING_LOOPS * body.transport_lag
        step = min(_SHARING_LAGS * lag, trimmed if body.has_spike_force else math.inf)
        limits.shortest_step = max(limits.shortest_step, step / limits.spike_share)
    others_hang_loose = estimate.header.backlash > _FREE_SAG * body.max_spike * compliance
    if others_hang_loose:
        limits.whole_pull = _LONE_PULL * body.max_spike
    # A body that sags onto its next spike at acceleration a adds sqrt(2 M a load) to the load.
    load = clip(drag, mass * LEAST_DRAG, hold)
    limits.acceleration = (strength - load) ** 2 / (2.0 * _JOLT_LEFT * mass * load)
    ripple = 2.0 / (1.0 + (math.pi * lag / body.period) ** 2)  # of the links' speed
    impedance = math.sqrt(mass / compliance)
    limits.link_speed = min(limits.link_speed, _RIPPLE_LOAD * strength / (ripple * impedance))
