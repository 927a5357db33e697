"""The right leg's machine for MuJoCo, with its loops closed.

Parts are shapes with a density, so MuJoCo works out their masses for itself. The hip is the origin,
with x forward and z up. The joint `crank` has the crank's angle, and a torque motor.
"""

from xml.etree.ElementTree import Element

import numpy as np

from jansen_leg.linkage.kinematics import FOOT, JOINTS
from jansen_leg.linkage.parts import CRANK, FOOT_PLATE, FRAME, PARTS, parts_on
from jansen_leg.machine.loads import limb
from jansen_leg.machine.materials import STEEL
from jansen_leg.machine.outline import Outline
from jansen_leg.machine.study import Study
from jansen_leg.plane import Points
from worm_common.output.urdf import Value, add, to_text

_TIMESTEP = 2e-4
_STIFF = {"solref": (2.0 * _TIMESTEP, 1.0), "solimp": (0.9999, 0.9999, 0.001)}
_SKIN = (0.85, 0.65, 0.55, 1.0)


def mujoco_model(study: Study) -> str:
    design, sizes = study.design, study.sizes
    pose = design.linkage.positions(0.0, design.placement)[:, 0]
    at = dict(zip(JOINTS, pose, strict=True))
    model = Element("mujoco", model="jansen_leg")
    add(
        model,
        "option",
        timestep=_TIMESTEP,
        gravity=(0, 0, -limb.GRAVITY),
        integrator="implicitfast",
    )
    defaults = add(model, "default")
    add(defaults, "geom", contype=0, conaffinity=0)
    add(defaults, "joint", axis=(0, -1, 0))
    assets, world, loops = add(model, "asset"), add(model, "worldbody"), add(model, "equality")
    add(world, "light", pos=(0, -3, 2), dir=(0, 1, -0.5))
    # Every body has the world's axes and origin while the crank is at 0.
    bodies = {"": world}
    for part in PARTS:
        body = bodies[part.name] = add(bodies[part.parent], "body", name=part.name)
        if part != FRAME:
            joint = add(body, "joint", name=part.name, pos=_point(at[part.pins[0]]))
            if part == CRANK and design.placement.mirror:
                joint.set("axis", "0 1 0")
        edge = Outline(part.holes(pose), sizes.widths[part.name] / 2.0).edge()
        faces = sizes.depth(part) + np.array([-0.5, 0.5]) * sizes.thickness
        vertices = [value for depth in faces for point in edge for value in _point(point, depth)]
        add(assets, "mesh", name=part.name, vertex=vertices)
        add(
            body,
            "geom",
            name=part.name,
            type="mesh",
            mesh=part.name,
            density=sizes.material.density,
        )
    for pin in JOINTS:
        holder, *others = parts_on(pin)
        ends = [value for depth in sizes.pin_ends(pin) for value in _point(at[pin], depth)]
        shape: dict[str, Value] = {
            "type": "cylinder",
            "size": sizes.hole(pin) / 2.0,
            "density": STEEL.density,
        }
        add(
            bodies[holder.name],
            "geom",
            name=f"pin_{pin}",
            fromto=ends,
            rgba=(0.3, 0.3, 0.3, 1),
            **shape,
        )
        hinged = [part for part in others if part.pins[0] == pin]
        anchor = hinged[0].parent if hinged else holder.name
        for part in (holder, *others):
            if part not in hinged and part.name != anchor:
                add(
                    loops,
                    "connect",
                    body1=part.name,
                    body2=anchor,
                    anchor=_point(at[pin]),
                    **_STIFF,
                )
    plate, foot = bodies[FOOT_PLATE.name], _point(at["G"])
    add(plate, "site", name="foot", pos=foot)
    add(
        plate,
        "geom",
        name="foot",
        size=0.01,
        pos=foot,
        mass=study.dynamics.mass_at_foot,
        rgba=_SKIN,
    )
    if study.dynamics.leg and study.options.body_mass > 0.0:
        _add_limb(world, study, pose)
        add(loops, "connect", body1="shank", body2=FOOT_PLATE.name, anchor=foot, **_STIFF)
    add(add(model, "actuator"), "motor", name=CRANK.name, joint=CRANK.name)
    return to_text(model)


def _add_limb(parent: Element, study: Study, pose: Points) -> None:
    leg = study.dynamics.leg
    assert leg is not None
    knee = complex(leg.knee_for(pose[FOOT]))
    for name, joint, segment, top, end in (
        ("thigh", "hip", limb.THIGH, 0j, knee),
        ("shank", "knee", limb.SHANK, knee, pose[FOOT]),
    ):
        parent, mass = add(parent, "body", name=name), segment.mass * study.options.body_mass
        add(parent, "joint", name=joint, pos=_point(top))
        inertia = mass * (segment.gyration * abs(end - top)) ** 2
        centre = _point(top + segment.centre * (end - top))
        add(parent, "inertial", pos=centre, mass=mass, diaginertia=[inertia] * 3)
        ends = (*_point(top), *_point(end))
        add(parent, "geom", name=name, type="capsule", size=0.05, fromto=ends, rgba=_SKIN)


def _point(point: complex, depth: float = 0.0) -> tuple[float, float, float]:
    return point.real, -depth, point.imag
