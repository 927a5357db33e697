"""Stopping with a dead actuator, without tearing or crushing its link.

The dead link splits the worm into two parts that coast at different speeds, and spikes cannot
brake. So the other links give way: each link wants to stop short of its bound, and the one
acceleration that the dead link cannot be given is shared among those that have room.

The link is so far only a suspect. So its own drive brakes too, though nothing counts on it.
"""

import math
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.twin import Twin
from worm_control.model.body import Body
from worm_control.model.forces import link_rate, loop_lag, passive_tension
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate
from worm_control.model.storage import clip, zeros

_BOUND, _LEAST_ROOM = 1.4, 0.1
"""In ranges: where each link means to have stopped, and the least room that it reckons with."""
_HASTE = 3.0
"""A link aims to stop in that room divided by this, since it must also give way to the others."""
_LEAST_DAMPING, _RETURN_DAMPING, _MOST_DAMPING = 0.02, 0.4, 0.68
"""Of a link's rate, in each lag of the loop. The most is stable only as it fades with the rate."""
_SUSPECT_DAMPING = 0.3
"""The same for the suspect's own drive, whose force the twin does not foresee."""
_LOOK_AHEAD = 12.0
"""Lags after which a link's room is judged."""
_DEAD_LINK_GIVE, _LOCALITY = 0.15, 3
"""The dead link gives least, and its neighbours most: they act on it with the least force."""


class Brakes(NamedTuple):
    wanted: Floats  # each link's acceleration
    couplings: Floats
    give: Floats


def new_brakes(body: Body) -> Brakes:
    return Brakes(*(zeros(body.segments - 1) for _ in range(3)))


@kernel
def brake(brakes: Brakes, twin: Twin, body: Body, estimate: Estimate, forces: Floats) -> None:
    learned, masses, v, lengths = estimate.header, estimate.masses, twin.speeds, twin.lengths
    (wanted, couplings, give), dead = brakes, learned.suspect_actuator - 1
    lag, mass, front = loop_lag(body, learned), sum(masses), sum(masses[: dead + 1])
    # With the body afloat, the dead link's tension is minus the sum of coupling * acceleration.
    ahead = 0.0
    shortfall = passive_tension(body, learned, lengths[dead], link_rate(estimate, v, dead))
    for j in range(len(lengths)):
        ahead += masses[j]
        couplings[j] = min(ahead, front) * (mass - max(ahead, front)) / mass
        rate = link_rate(estimate, v, j)
        swing = (lengths[j] - body.rest_length) / body.max_swing
        room = max(_BOUND - (swing if rate > 0.0 else -swing), _LEAST_ROOM) * body.max_swing
        damping = min(_LEAST_DAMPING / lag + _HASTE * abs(rate) / room, _MOST_DAMPING / lag)
        if abs(swing) > 1.0 and j != dead:
            damping = _RETURN_DAMPING / lag
            rate -= _return_rate(body, lengths[j], damping)
        wanted[j] = -damping * rate
        shortfall += couplings[j] * wanted[j]
    total = 0.0
    for j in range(len(lengths)):
        swing = lengths[j] + _LOOK_AHEAD * lag * link_rate(estimate, v, j) - body.rest_length
        room = max(_BOUND + (swing if shortfall > 0.0 else -swing) / body.max_swing, _LEAST_ROOM)
        nearness = _DEAD_LINK_GIVE if j == dead else (couplings[j] / couplings[dead]) ** _LOCALITY
        give[j] = nearness * room * room
        total += give[j] * couplings[j]
    acceleration = momentum = 0.0
    for j in range(len(lengths)):
        wanted[j] -= shortfall * give[j] / total
        acceleration -= wanted[j]
        momentum += masses[j + 1] * acceleration
    acceleration, tension = -momentum / mass, 0.0
    trust = max(1.0 - 3.0 * learned.model_doubt, 0.0)  # to cancel too much damping is unstable
    shortest, longest = body.rest_length - body.max_swing, body.rest_length + body.max_swing
    for j in range(len(lengths)):
        tension -= masses[j] * acceleration
        acceleration -= wanted[j]
        # Beyond the range the spring stays: cancelled by too much, it would drive the link on.
        length = clip(lengths[j], shortest, longest)
        passive = passive_tension(body, learned, length, link_rate(estimate, v, j))
        forces[j] = clip(tension - trust * passive, -body.max_force, body.max_force)
    damping = _SUSPECT_DAMPING / lag
    rate = link_rate(estimate, v, dead) - _return_rate(body, lengths[dead], damping)
    force = min(masses[dead], masses[dead + 1]) * damping * rate
    forces[dead] = clip(force, -body.max_force, body.max_force)


@kernel
def _return_rate(body: Body, length: float, damping: float) -> float:
    """Return the rate that takes a link back into its range. Beside a failed spike it slides on."""
    swing = length - body.rest_length
    beyond = swing - clip(swing, -body.max_swing, body.max_swing)
    most = math.sqrt(GRAVITY * abs(beyond))
    return -clip(0.25 * damping * beyond, -most, most)
