"""Whether one instant of a gait fits the conditions, and what power it takes."""

from gait_manager.ours.conditions import Conditions
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.forces import bound_link, fits, lift_off, passive_tension, share_load
from worm_control.model.signals import EstimateHeader

FITS, ACTUATOR, ANCHOR, COASTING, LINK_SPEED, SENSORS, STOPPING, SPEED_CAP, CLAMPS, TURN = range(10)
"""What keeps a gait from going faster."""
LIMIT_NAMES = {
    ACTUATOR: "actuator",
    ANCHOR: "spike",
    COASTING: "stopping",
    LINK_SPEED: "link_speed",
    SENSORS: "sensor_rate",
    STOPPING: "stopping",
    SPEED_CAP: "max_speed",
    CLAMPS: "clamp_time",
    TURN: "turn",
}
HELD, MAY_COAST, COASTS = range(3)
OPEN = 1e-9
"""The flag of an anchor that rests with its clamp open."""


@kernel
def misfit(conditions: Conditions, body: Body, learned: EstimateHeader, contact: int) -> int:
    """Return the limit that the motion in `conditions` passes, if any.

    An anchor's flag is 1 where it holds fully, and less as far as its clamp is open.
    """
    loads, speeds, count = conditions.loads, conditions.speeds, body.segments
    limits = conditions.limits
    reaction, pull, capacity, caution = 0.0, 0.0, 0.0, limits.caution
    anchor = ANCHOR
    for i in range(count):
        inertia = conditions.masses[i] * conditions.accelerations[i]
        loads.least[i] = loads.most[i] = inertia + conditions.drags[i] * caution
        if conditions.anchors[i]:
            closure, slide = conditions.anchors[i], conditions.slides[i]
            loads.most[i] += closure * (conditions.pushes[i] - loads.most[i])
            loads.least[i] = min(closure * (slide - conditions.holds[i]) - slide, loads.most[i])
            anchor = CLAMPS if OPEN < closure < 1.0 else anchor
        elif speeds[i] == 0.0 and not body.clamps and loads.most[i] < -conditions.holds[i]:
            return ANCHOR  # as it lands, its spike takes the force that was braking it
        reaction += loads.most[i]
        pull += 0.0 if conditions.anchors[i] else loads.most[i]
        capacity += loads.most[i] - loads.least[i]
    if contact == COASTS or (reaction < 0.0 and contact == MAY_COAST):
        lift_off(loads, conditions.masses, -reaction)
    elif reaction < 0.0:
        return anchor if body.clamps else COASTING
    elif reaction > min(capacity, limits.whole_reaction) or pull > limits.whole_pull:
        return anchor
    full = limits.force_share
    share = min(full, limits.tension / body.max_force)
    for j in range(count - 1):
        rate = speeds[j] - speeds[j + 1]
        passive = passive_tension(body, learned, conditions.lengths[j], rate)
        bound_link(loads, j, body, passive, rate, share)
    return FITS if fits(loads) else (ACTUATOR if share == full else SENSORS)


@kernel
def power(conditions: Conditions, body: Body, learned: EstimateHeader) -> float:
    """Return the power [W] that the actuators put in, at the instant that `misfit` just saw."""
    share_load(conditions.loads)
    total, speeds = 0.0, conditions.speeds
    for j in range(body.segments - 1):
        rate = speeds[j] - speeds[j + 1]
        passive = passive_tension(body, learned, conditions.lengths[j], rate)
        total += max((passive - conditions.loads.tensions[j]) * rate, 0.0)
    return total
