"""How a lift leaves and meets what the load stands on, given that servos are springs.

A robot that would sag leans on the support instead, and takes up its weight over the first
centimetres.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lift_planner.body.model import GRAVITY, Lifter
from lift_planner.planning.constraints.statics import joint_angles, wrist_constraints
from lift_planner.planning.route import HOLDS, Route
from lift_planner.solver.interior_point import Blocks, Linearised
from lift_planner.solver.spline import Spline
from lift_planner.task.scene import Block
from lift_planner.task.workspace import BODY_CLEARANCE, Workspace
from worm_common.arrays import Floats

CREEP, MAX_CREEPING = 0.011, 3
"""The load leaves and meets its support at this times root(g height): 5 cm/s on the paper's body.

Any faster, its weight comes on with a jolt that rocks the robot. So many control points see to it.
"""
CREEP_SLACK, WEIGHT = 1e-3, 0.15
"""Those points get a strip, in body heights. Their constraints give way to the true limits."""
LEANING_SHARE, MISS, FRICTION = 0.8, 0.003, 0.5
"""Of a joint's limit, for leaning on the support; and of the height, by which the box lands off."""
WHOLE_LEANING_SHARE = 0.7
"""The same for a robot from a URDF, which gives in more joints than the plane has."""
LEANING_WEIGHT = 0.03
"""Friction gives those constraints kinks, on which a higher price would make the solver stumble."""
NUDGE = 1e-5
"""[rad], for slopes by differences."""
LEAST_ON_FOOT = 0.1
"""Of the weight, however hard the robot leans. It keeps the share of friction finite."""
LAST_STEP = 0.2
"""Of a creeping step. A smaller rest of the sag is not worth a control point."""


def leaning_ends(route: Route, control: Floats) -> list[int]:
    """Return the ends, 0 and -1, at which the box stands on something."""
    grips = route.lifter.points(joint_angles(control))[:, -1] @ [1.0, 1j]
    spots = grips + control[0, -1] * route.lifter.height
    return [end for end in (0, -1) if route.space.supports(spots[end])]


def sags_clear(route: Route, control: Floats) -> bool:
    """Say whether the sag is free to open the gaps to the box at both ends.

    It is not if the box rests on something, or if the empty robot sags towards it.
    """
    if route.space.box is None or leaning_ends(route, control):
        return False
    body, empty = route.lifter.body, Lifter(route.lifter.body, 0.0)
    for angles in joint_angles(control[[0, -1]]):
        box = Block("box", complex(*empty.points(angles)[-1]), route.space.box.half)
        bent = angles - empty.statics(angles).torques / body.servo_stiffness
        gaps = Workspace.around(body, None, [], (box,)).gaps(np.array([angles, bent]), 0.0)
        if (
            gaps[1] < np.minimum(gaps[0] - HOLDS * body.height, BODY_CLEARANCE * body.height)
        ).any():
            return False
    return True


def leaning_constraints(
    route: Route, spline: Spline, ends: Sequence[int], about: Floats | None = None
) -> list[Blocks]:
    """Return constraints that keep `leaning_shares` low at these ends.

    Their tangents `about` some control points have no kinks, so a solve with those settles.
    """

    most = LEANING_SHARE if route.lifter.body.robot is None else WHOLE_LEANING_SHARE

    def constraints(inputs: Floats, pose: Floats | None) -> Linearised:
        at = inputs if pose is None else np.broadcast_to(np.append(pose, 0.0), inputs.shape)
        nudges = NUDGE * np.eye(inputs.shape[-1] + 1, inputs.shape[-1], k=-1)
        shares = leaning_shares(route.lifter, joint_angles((at[..., None, :] + nudges)[..., :-1]))
        slopes = (shares[..., 1:, :] - shares[..., :1, :]).swapaxes(-1, -2) / NUDGE
        values = shares[..., 0, :] - most * route.limits.max_strain
        values += (slopes @ (inputs - at)[..., None])[..., 0]
        return Linearised(
            LEANING_WEIGHT * values, LEANING_WEIGHT * slopes, lambda _: np.zeros_like(inputs)
        )

    poses = [None if about is None else about[end] for end in ends]
    return [
        route.on_control_points(spline, [end % spline.points], partial(constraints, pose=pose))
        for end, pose in zip(ends, poses, strict=True)
    ]


def leaning_shares(lifter: Lifter, angles: Floats) -> Floats:
    """Return each joint's share, with both signs, while a support keeps the hands from sagging.

    The foot's share of its friction counts as one more. The box may have touched down a little
    short or long of its place, and stuck there.
    """
    points, torques = lifter.points(angles), lifter.statics(angles).torques
    levers, stiffness = levers_of(points), lifter.body.servo_stiffness
    gives = levers @ levers.swapaxes(-1, -2) / stiffness
    sinking, back = np.moveaxis((levers @ torques[..., None])[..., 0] / stiffness, -1, 0)
    shares = []
    for miss in MISS * lifter.height * np.array([-1.0, 1.0]):
        force = contact(gives, sinking, miss - back)
        shares.append((torques - (force[..., None, :] @ levers)[..., 0, :]) / lifter.max_torques)
        shares.append(slipping(lifter, force)[..., None])
    return np.concatenate([*shares, *(-each for each in shares)], axis=-1)


def slipping(lifter: Lifter, force: Floats) -> Floats:
    """Return the share of the foot's friction that a support's force, up and forward, takes."""
    return force[..., 1] / (
        FRICTION * np.maximum(lifter.weight - force[..., 0], LEAST_ON_FOOT * lifter.weight)
    )


def levers_of(points: Floats) -> Floats:
    """Return how far (..., 2, joints) the hands go up, and forward, for a radian of each joint."""
    return ((points[..., -1:, :] - points[..., :-1, :]) * [1.0, -1.0]).swapaxes(-1, -2)


def contact(gives: Floats, sinking: Floats, sliding: Floats) -> Floats:
    """Return the push, up and forward, that stops the box sinking, and sliding if friction can.

    A push of 1 moves it by `gives` (..., 2, 2).
    """
    up, both, forward = gives[..., 0, 0], gives[..., 0, 1], gives[..., 1, 1]
    drag = -(sliding * up + sinking * both) / ((1.0 + 1e-9) * up * forward - both**2 + 1e-300)
    wedged = np.maximum(up + FRICTION * both * np.sign(drag), up / 4.0) + 1e-300
    most = FRICTION * np.maximum(sinking, 0.0) / wedged
    drag = np.clip(drag, -most, most)
    return np.stack([np.maximum((sinking - both * drag) / (up + 1e-300), 0.0), drag], axis=-1)


def creeping(route: Route, spline: Spline, control: Floats, duration: float) -> list[Blocks]:
    """Keep the load slow at each supported end, until it has taken up its sag."""
    lifter, found = route.lifter, []
    slowly = CREEP * np.sqrt(GRAVITY * lifter.height) * duration / spline.spans
    for end, way in ((0, 1), (spline.points - 1, -1)):
        angles = joint_angles(control[end])
        bent = angles - lifter.statics(angles).torques / lifter.body.servo_stiffness
        spot, sagging = lifter.points([angles, bent])[:, -1] @ [1.0, 1j]
        sag, spot = spot - sagging, spot + control[end, -1] * lifter.height
        # On a known support the hands also go against the sag, so that the box is not dragged.
        ways = [np.pi / 2, 0.0, np.pi] if route.space.supports(spot) else [np.pi / 2]
        if len(ways) == 1 and spot.imag > route.limits.lowest + slowly:
            continue
        rise = max(slowly, sag.imag / MAX_CREEPING)
        for step in range(1, int(sag.imag / rise + 1.0 - LAST_STEP) + 1):
            aim = spot + 1j * step * rise + sag.real * min(step * rise / sag.imag, 1.0)
            constraints = wrist_constraints(lifter, aim, ways).shifted(-CREEP_SLACK).scaled(WEIGHT)
            found.append(route.on_control_points(spline, [end + way * step], constraints))
    return found
