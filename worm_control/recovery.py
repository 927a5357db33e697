"""Stopping with a dead actuator, without tearing or crushing its link.

The dead link splits the worm into two parts that coast at different speeds, and spikes cannot
brake. So the other links give way: each link wants to stop short of its bound, and the one
acceleration that the dead link cannot be given is shared among those that have room.
"""

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.dynamics import inverse_dynamics
from worm_control.feedforward import Workspace, passive_tension
from worm_control.signals import Estimate
from worm_control.storage import clip, fill

# These came from a search over 130 failures on robots of all sizes, and none is critical.
_BOUND, _WALL, _LEAST_ROOM = 1.3, 1.05, 0.06  # in ranges
_LEAST_DAMPING, _MOST_DAMPING, _WALL_STIFFNESS = 0.02, 0.4, 0.05  # in units of the loop's lag
_LOOK_AHEAD = 12.0
_DEAD_LINK_GIVE, _LOCALITY = 0.15, 6


@kernel
def brake(work: Workspace, body: Body, estimate: Estimate, rates: Floats, forces: Floats) -> None:
    masses, dead, lag = estimate.masses, estimate.header.failed_actuator - 1, body.loop_lag
    wanted, give = work.accelerations, work.drags
    mass = front = 0.0
    for i in range(len(masses)):
        mass += masses[i]
        if i <= dead:
            front += masses[i]
    # With the body afloat, the dead link's tension is minus the sum of coupling * acceleration.
    couplings, ahead = work.tensions, 0.0
    shortfall = passive_tension(body, estimate.lengths[dead], rates[dead])
    for j in range(len(rates)):
        ahead += masses[j]
        couplings[j] = min(ahead, front) * (mass - max(ahead, front)) / mass
        swing = (estimate.lengths[j] + lag * rates[j] - body.rest_length) / body.max_swing
        room = max(_BOUND - (swing if rates[j] > 0.0 else -swing), _LEAST_ROOM) * body.max_swing
        damping = min(_LEAST_DAMPING / lag + abs(rates[j]) / room, _MOST_DAMPING / lag)
        beyond = (swing - clip(swing, -_WALL, _WALL)) * body.max_swing
        wanted[j] = -damping * rates[j] - _WALL_STIFFNESS * beyond / lag**2
        shortfall += couplings[j] * wanted[j]
    total = 0.0
    for j in range(len(rates)):
        swing = (
            estimate.lengths[j] + _LOOK_AHEAD * lag * rates[j] - body.rest_length
        ) / body.max_swing
        room = max(_BOUND + (swing if shortfall > 0.0 else -swing), _LEAST_ROOM)
        nearness = _DEAD_LINK_GIVE if j == dead else (couplings[j] / couplings[dead]) ** _LOCALITY
        give[j] = nearness * room * room
        total += give[j] * couplings[j]
    demands, acceleration, net = work.demands, 0.0, 0.0
    for i in range(len(masses)):
        if i:
            acceleration -= wanted[i - 1] - shortfall * give[i - 1] / total
        demands[i] = masses[i] * acceleration
        net += demands[i]
    for i in range(len(masses)):
        demands[i] -= masses[i] * net / mass
    fill(work.shares, 0.0)
    inverse_dynamics(demands, work.shares, work.tensions)
    for j in range(len(forces)):
        forces[j] = work.tensions[j] - passive_tension(body, estimate.lengths[j], rates[j])
    forces[dead] = 0.0
