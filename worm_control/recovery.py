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

BOUND = 1.5
"""The links aim to stay within this many times their range."""


@kernel
def brake(work: Workspace, body: Body, estimate: Estimate, rates: Floats, forces: Floats, P: Floats) -> None:
    masses, dead = estimate.masses, estimate.header.failed_actuator - 1
    wanted, couplings = work.ahead.accelerations, work.ahead.rates
    mass = front = 0.0
    for i in range(len(masses)):
        mass += masses[i]
        if i <= dead:
            front += masses[i]
    bound, lag = P[0] * body.max_swing, body.loop_lag
    # With the body afloat, the dead link's tension is minus the sum of coupling * acceleration.
    ahead, shortfall = 0.0, passive_tension(body, estimate.lengths[dead], rates[dead])
    for j in range(len(rates)):
        ahead += masses[j]
        couplings[j] = min(ahead, front) * (mass - max(ahead, front)) / mass
        swing = estimate.lengths[j] + lag * rates[j] - body.rest_length
        room = max(bound - (swing if rates[j] > 0.0 else -swing), P[1] * body.max_swing)
        damping = min((P[2] if j != dead else P[3]) / lag + P[4] * abs(rates[j]) / room, P[9] / lag)
        beyond = swing - clip(swing, -P[5] * body.max_swing, P[5] * body.max_swing)
        wanted[j] = -damping * rates[j] - P[6] * beyond / lag**2
        shortfall += couplings[j] * wanted[j]
    give, total = work.ahead.lengths, 0.0
    for j in range(len(rates)):
        swing = estimate.lengths[j] + P[10] * lag * rates[j] - body.rest_length
        room = max(bound + (swing if shortfall > 0.0 else -swing), P[1] * body.max_swing)
        give[j] = (P[7] if j == dead else 1.0) * (room/body.max_swing)**P[8] * couplings[j]**P[11]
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
