"""What a gait must fit just now: the ground under each segment, and the robot's usable limits.

Poorer parts show here as tighter limits, which the modules in `limits/` set.
Arrays run in the order of travel: item 0 leads.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.forces import (
    LEAST_DRAG,
    Loads,
    new_loads,
    normal_force,
    resistances,
    spike_hold,
    spike_strength,
    weight_on_spike,
)
from worm_control.model.gaits.stroke import CLOSING
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import TICK, Estimate
from worm_control.model.storage import scalars, zeros

FORCE_SHARE, ANCHOR_SHARE, RANGE_SHARE, SPEED_SHARE = 0.93, 0.88, 0.95, 0.9
"""The shares of the limits that a gait may plan on. The rest is for the feedback."""
_LAST_RESORT = 0.895
"""The share of an anchor where no gait has fitted. With more, links fall behind."""
SERVO_HOLD = 0.6
"""The share of an anchor's strength on servos, where the load rings by a third and more."""
_SERVO_CLAMP_HOLD = 0.85
"""A clamp only slips a little under such a peak."""
_UNWEIGHED_SLOPE = math.radians(12.0)
"""By which the load cells may be behind the ground, on servos with no IMU."""
_SMOOTHING = 0.25
"""[s] over which the segments' drags are averaged."""


@dataclass
class Limits:
    swing: float = 0.0  # [m] either way from the rest length
    link_speed: float = 0.0
    tailored_link_speed: float = math.inf  # from which a fault can still be answered in time
    acceleration: float = 0.0
    tension: float = math.inf  # [N] whose sudden loss can still be answered within the range
    shortest_step: float = 0.0  # [s]
    closing: float = 0.0  # [s] after which a clamp surely holds, or is surely open
    pulse: float = 0.0  # [s] of a step if the worm must go in pulses, or else 0
    pulse_rest: float = 0.0  # [s] until a pulse has been seen
    haste: float = 1.0  # how much quicker than planned a gait must still fit
    caution: float = 1.0  # and how much greater its drags may be
    force_share: float = FORCE_SHARE
    spike_share: float = 1.0  # of their strength that servos plan on, after the peaks seen
    whole_reaction: float = math.inf  # [N] that all anchors together may take
    whole_pull: float = math.inf  # [N] of that for the segments that move
    shares_load: bool = False  # several spikes must bear the body
    may_land: bool = True  # on the spikes at one end, with all links together
    springing: float = 0.0  # [m/s] past its speed that a link rings, for each newton it lets go
    landing: float = math.inf  # [m/s^2] that an early landing may add to the body's push
    foresight: int = 0  # segments by which the ground ahead counts as reached
    braking: float = 0.0  # [m/s^2]
    coasting: float = 0.0  # the same, at most
    stopping_speed: float = 0.0
    together_speed: float = 0.0  # from which that gait can stop with a dead actuator
    sure_share: float = 1.0  # of that speed, while the friction is in doubt
    slides: bool = False  # one more link's length, and nothing would stop it
    out_of_hand: bool = False  # any surprise would pass a limit, and clamps allow no pulses
    may_fly: bool = False  # between two clamps
    loop_lag: float = 0.0  # [s] of force drives
    support: float = 0.0  # [m/s^2] that the body can gain in the step of a hop that was last seen
    heading: int = 0
    turn_force: float = math.inf  # what a turn has lowered `tension` to
    turn_speed: float = math.inf  # and `stopping_speed`


class Conditions(NamedTuple):
    limits: Limits
    masses: Floats
    offsets: Floats  # [N] of the estimate's drag offsets that last
    felt_drags: Floats  # [N]
    climbs: Floats  # [m/s^2] of gravity against each segment
    present_drags: Floats  # the most that they may be where each segment is
    present_holds: Floats
    drags: Floats  # and on the ground just ahead
    holds: Floats  # [N] backward that each segment bears as an anchor
    pushes: Floats  # and forward
    slides: Floats  # [N] backward that it bears with no spike or clamp
    loads: Loads
    speeds: Floats
    accelerations: Floats
    anchors: Floats
    lengths: Floats


def new_conditions(body: Body) -> Conditions:
    count = body.segments
    ground, motion = (zeros(count) for _ in range(10)), (zeros(count) for _ in range(3))
    return Conditions(  # type: ignore[call-arg]
        scalars(Limits()),
        *ground,  # type: ignore[arg-type]
        new_loads(count),
        *motion,
        zeros(count - 1),
    )


@kernel
def feel_ground(
    conditions: Conditions, body: Body, estimate: Estimate, heading: int, foresight: int
) -> None:
    """Give each segment its own drag, or the worst of the `foresight` segments ahead of it."""
    limits, learned, count = conditions.limits, estimate.header, body.segments
    limits.heading, limits.foresight = heading, foresight
    limits.closing = CLOSING * body.clamp_time + 2.0 * body.period if body.clamps else 0.0
    share = ANCHOR_SHARE
    if not body.position_drive:
        share = (share if foresight else _LAST_RESORT) - 0.5 * learned.model_doubt
    servo_hold = _SERVO_CLAMP_HOLD if body.clamps else SERVO_HOLD * limits.spike_share
    strength = (servo_hold if body.position_drive else share) * spike_strength(body, learned)
    for place in range(count):
        i = place if heading > 0 else count - 1 - place
        passing = estimate.drag_offsets[i] - conditions.offsets[i]
        conditions.offsets[i] += passing * TICK / _SMOOTHING
        passing *= 1.0 - TICK / _SMOOTHING
        forward, backward = resistances(body, estimate, i)
        forward, backward, mass = forward - passing, backward + passing, estimate.masses[i]
        drag, slide = (forward, backward) if heading > 0 else (backward, forward)
        conditions.masses[place], conditions.slides[place] = mass, slide
        climb = heading * GRAVITY * estimate.slope_sines[i] if body.has_imu else drag / mass
        drag = max(drag, mass * (climb - LEAST_DRAG))  # no ground has less than no friction
        conditions.felt_drags[place], conditions.climbs[place] = drag, climb
        drag = drag if body.clamps else max(drag, mass * LEAST_DRAG)
        if foresight and not body.position_drive:
            drag += 2.0 * learned.friction_doubt * normal_force(body, estimate, i)
        if body.position_drive:  # no feedback would notice a heavier load
            if not (body.has_spike_force and learned.friction_doubt < 0.1):
                drag += learned.friction_doubt * normal_force(body, estimate, i)
            if not body.has_imu:
                unseen = min(
                    body.worst_slope, _UNWEIGHED_SLOPE if body.has_spike_force else math.inf
                )
                drag += mass * GRAVITY * math.sin(unseen)
        grip = 0.0 if estimate.loose_spikes[i] else strength
        conditions.present_drags[place], conditions.present_holds[place] = drag, slide + grip
        if grip and not body.clamps:
            hold = strength - weight_on_spike(body, estimate, i)
            conditions.present_holds[place] = min(hold, spike_hold(body, estimate, i, share))
    look_ahead(conditions, body, foresight)


@kernel
def look_ahead(conditions: Conditions, body: Body, foresight: int) -> None:
    """Give each segment the hardest ground of the `foresight` segments ahead of it.

    That is the steepest climb or, since clamps must brake too, a descent that pulls even more.
    """
    worst, worst_place = 0.0, 0
    for place in range(body.segments):
        climb, mass = conditions.climbs[place], conditions.masses[place]
        burden = abs(conditions.present_drags[place]) / mass if body.clamps else climb
        if place == 0 or burden >= worst or place - worst_place > foresight:
            worst, worst_place = burden, place
        steeper = mass * (conditions.climbs[worst_place] - climb)
        conditions.drags[place] = conditions.present_drags[place] + steeper
        conditions.holds[place] = conditions.present_holds[place] - steeper
        grip = conditions.present_holds[place] - conditions.slides[place] if body.clamps else 0.0
        conditions.pushes[place] = conditions.drags[place] + grip
