"""What position servos make of a plan: they sag, lean on the support, and ring at lift-off.

With d the angles' departure from the plan, M d'' + D d' + (K + dT/dq) d = J' F - T. T is the plan's
torque, K and D the servos' spring and damper, and F the force of whatever is under the box.
"""

from dataclasses import replace

import numpy as np

from lift_planner.body.model import Lifter
from lift_planner.body.solids import first_arm_link
from lift_planner.errors import GaveUpError
from lift_planner.planning.constraints.statics import joint_angles
from lift_planner.planning.route import Path, Route
from lift_planner.planning.timing.limits import MAX_STRETCH, usual_duration
from lift_planner.planning.timing.support import (
    NUDGE,
    contact,
    leaning_ends,
    leaning_shares,
    levers_of,
    slipping,
)
from lift_planner.solver.spline import COARSE
from worm_common.arrays import Floats

STEPS, BEFORE, AFTER = 240, 40, 30
"""Along the plan, before it, and after its end."""
STEP_BEFORE, TAKE_UP = 0.02, 0.5
"""[s] of each step before it, and in which the weight comes on, as fast as a gripper closes."""
STRETCHES = (1.0, MAX_STRETCH, 1.2, 1.45, 1.8, 2.4)
"""Of the duration. A lift that needs more than the second has a hazard."""
MAX_SHARE, MAX_TILT, MAX_DRAG = 0.99, np.radians(0.6), 0.019
"""Of a joint's limit; [rad] of the foot; and of the height, from either end of the lift."""
MAX_SWING = 0.55
"""[heights/s] of the integral in `time_for_soles`. With a fifth more, Talos's soles chatter."""
WHOLE_STIFFNESS, STUCK = 0.75, 0.82
"""In replays a whole robot sags up to a quarter more than its planar chain, and a stuck box loads a
joint by a fifth more. So it is also played this much softer, and leans on this share at most."""
SHUDDER = 0.05
"""Of a joint's limit: the most by which 61 replays of Talos passed this model, as its soles rock
and its box comes free. In slower replays that falls as 1 / duration."""
AS_SAFE = 1.02
"""If no duration is safe, the shortest is taken whose risk is within this factor of the least."""
SLIPPING, TIPPING = "the foot would slip", "the foot would tip"
DRAGGING = "the box would be dragged"


def paced_for_servos(route: Route, path: Path) -> Path:
    """Return a timed path, slowed if the heavier load needs it. If that is no use, say why."""
    lifter = route.misjudged[-1][0]
    durations = max(path.duration, time_for_soles(lifter, path)) * np.array(STRETCHES)
    risks = response(route, path, lifter, durations)
    joints, whole = risks[:, : lifter.count], lifter.body.robot is not None
    if whole:
        joints[:] = np.maximum(joints, _whole_robot_risks(route, path, lifter, durations))
    prompt = (risks.max(axis=1) <= 1.0)[np.array(STRETCHES) <= MAX_STRETCH].any()
    if whole:  # only time cures this, so it calls for no other path
        joints[:] = _shuddering(joints, path, lifter, durations)
    worst = np.nan_to_num(risks.max(axis=1), nan=np.inf)
    safe = worst.min() <= 1.0
    chosen = int(np.argmax(worst <= (1.0 if safe else AS_SAFE * worst.min())))
    path = path._replace(duration=float(durations[chosen]))
    if route.must_move or (safe and prompt):
        return path
    hazards = [(f"{joint} would be overloaded", joint) for joint in lifter.body.joints]
    hazards += [(SLIPPING, "balance"), (TIPPING, "balance"), (DRAGGING, "collision")]
    tips = risks[0, -2] > 1.0  # which throws the other risks off
    hazard, limit = hazards[-2 if tips else int(risks[0].argmax())]
    reason = (
        f"in its best try {hazard}, as the servos sag under {lifter.payload:.4g} kg. Lighten the "
        "load, or give the body's `stiffness` if its servos are stiffer."
    )
    return path._replace(hazard=hazard, mishap=None if safe else GaveUpError(reason, limit))


def _whole_robot_risks(route: Route, path: Path, lifter: Lifter, durations: Floats) -> Floats:
    """Return each joint's risk if held joints give too: it rings more, and its box may stick."""
    body = replace(lifter.body, stiffness=WHOLE_STIFFNESS * lifter.body.servo_stiffness)
    risks = response(route, path, Lifter(body, lifter.payload), durations)[:, : lifter.count]
    for end in leaning_ends(route, path.control):
        shares = leaning_shares(lifter, joint_angles(path.control[end]))
        risks = np.maximum(risks, shares.reshape(-1, lifter.count + 1)[:, :-1].max(axis=0) / STUCK)
    return risks


def _shuddering(risks: Floats, path: Path, lifter: Lifter, durations: Floats) -> Floats:
    """Return the joints' risks on a foot that rocks. Inertia's relief may come late."""
    resting = lifter.statics(path.angles()).ratios.max(axis=0)
    shudder = SHUDDER * usual_duration(lifter.height) / durations[:, None]
    return np.maximum(risks, resting / MAX_SHARE) + shudder / MAX_SHARE


def time_for_soles(lifter: Lifter, path: Path) -> float:
    """Return the least duration [s] in which swinging legs do not walk a whole robot's soles.

    On MuJoCo's soft contacts a sole creeps in proportion to the integral of the legs' centripetal
    accelerations. That integral goes as 1 / duration.
    """
    if lifter.body.robot is None:  # its replay has the foot for a root, which does not creep
        return 0.0
    legs = first_arm_link(lifter.body) - 1
    spins = path.spline.sample(path.control, path.spline.grid(COARSE))[1, :, :legs]
    return float((spins**2 @ lifter.lengths[:legs]).mean() / (MAX_SWING * lifter.height))


def response(route: Route, path: Path, lifter: Lifter, durations: Floats) -> Floats:
    """Play `path` with this lifter's load, in each of the `durations` [s].

    Return a row of risks for each, where 1 is the most allowed: each joint's torque, the foot's
    friction, how far it tips, and how far the box is dragged.
    """
    body, unit = lifter.body, np.eye(lifter.count)
    times = np.clip(np.arange(-BEFORE, STEPS + AFTER) / STEPS, 0.0, 1.0)
    angles, speeds, accelerations = joint_angles(path.spline.sample(path.control, times))
    resting = lifter.statics(angles).torques
    moving = lifter.dynamics(angles, speeds, accelerations).torques - resting
    ramp = np.minimum(np.arange(len(times)) * STEP_BEFORE / TAKE_UP, 1.0)[:, None, None]
    weight = ramp**2 * (3.0 - 2.0 * ramp)
    needed = weight * resting[:, None] + moving[:, None] / durations[:, None] ** 2
    inertia = lifter.dynamics(angles[:, None], 0.0 * unit, unit).torques - resting[:, None]
    tipping = (lifter.statics(angles[:, None] + NUDGE * unit).torques - resting[:, None]) / NUDGE
    points = lifter.points(angles)
    levers = levers_of(points)
    room = route.space.room_under(points[:, -1] @ [1.0, 1j] + path.control[0, -1] * lifter.height)

    # Backward Euler, which itself damps as a damper of K times the step does.
    steps, spring = np.tile(durations[:, None] / STEPS, (len(times), 1, 1)), body.servo_stiffness
    steps[:BEFORE] = STEP_BEFORE
    damper = spring * np.maximum(body.servo_damping_time - steps, 0.0)
    springs, column = spring * unit + weight * tipping, steps[..., None]
    inverse = np.linalg.inv(
        inertia[:, None] + column * damper[..., None] * unit + column**2 * springs[:, None]
    )
    gives = levers[:, None] @ inverse
    own = gives @ levers[:, None].swapaxes(-1, -2)
    travel = np.diff(points[:, -1, 0], prepend=points[0, -1, 0])
    coupled = spring * steps + damper  # the torque that 1 rad/s more in one step costs
    sag, rate = np.zeros((2, len(durations), lifter.count))
    tilt, force = np.zeros(len(durations)), np.zeros((len(durations), 2))
    sags, torques = np.zeros((2, *needed.shape))
    tilts, forces = np.zeros(needed.shape[:2]), np.zeros((*needed.shape[:2], 2))
    for k, step in enumerate(steps):
        push = rate @ inertia[k] - step * (needed[k] + sag @ springs[k])
        push[:, 0] += step[:, 0] * spring * tilt
        rate = (inverse[k] @ push[..., None])[..., 0]
        impulse, sunk = 0.0 * force, -(room[k] + (sag + step * rate) @ levers[k, 0])
        if (sunk > 0.0).any():
            slide = rate @ levers[k, 1] + travel[k] / step[:, 0]
            impulse = contact(own[k], sunk / step[:, 0], slide)
            rate += (impulse[:, None] @ gives[k])[:, 0]
        force = impulse / step
        # The foot turns about its toe or heel once the ankle's torque would put the ZMP past it.
        ankle = spring * (tilt - sag[:, 0]) - coupled[k, :, 0] * rate[:, 0]
        moment = ankle + weight[k, 0] * lifter.foot_moment + body.ankle_height * force[:, 1]
        edges = np.outer([body.toe, body.heel], weight[k, 0] * lifter.weight - force[:, 0])
        yielding = coupled[k] * inverse[k, :, 0] * step
        turns = (edges - moment) * step[:, 0] / (coupled[k, :, 0] * (1.0 - yielding[:, 0]))
        turn = np.clip(-tilt, turns[1], turns[0])
        rate += yielding * (turn[:, None] / step)
        torques[k] = -spring * sag - coupled[k] * rate
        torques[k, :, 0] += spring * tilt + coupled[k, :, 0] * turn / step[:, 0]
        sags[k] = sag = np.clip(sag + step * rate, -1.0, 1.0)  # one that falls must not overflow
        tilts[k] = tilt = tilt + turn
        forces[k] = force
    hands = (points[:, -1, ::-1, None] + levers @ sags.swapaxes(1, 2)).swapaxes(1, 2)
    away = np.linalg.norm(hands[..., None, :] - points[[0, -1], -1, ::-1], axis=-1).min(axis=-1)
    return np.column_stack(
        [
            np.abs(torques[BEFORE:]).max(axis=0) / (MAX_SHARE * lifter.max_torques),
            np.abs(slipping(lifter, forces[BEFORE:])).max(axis=0),
            np.abs(tilts[BEFORE:]).max(axis=0) / MAX_TILT,
            (away * (forces[..., 0] > 0.0)).max(axis=0) / (MAX_DRAG * lifter.height),
        ]
    )
