"""The MuJoCo model of a replay: a robot on free feet, its servos, its load and its scene.

MuJoCo reads the URDF itself. Only the meshes go through us, since it does not read every format.
"""

import copy
from typing import Any
from xml.etree.ElementTree import Element, fromstring, tostring

import numpy as np
from scipy.spatial import ConvexHull

from lift_planner.body.body import Body
from lift_planner.body.description import FOOT, SHANK, WRIST, robot_description, robot_tree
from lift_planner.body.joints import JointMap
from lift_planner.body.parts import Mount
from lift_planner.body.solids import first_arm_link
from lift_planner.body.urdf.hulls import NESTED, mesh_points, shape_elements
from lift_planner.body.urdf.tree import Tree, pose
from lift_planner.task.task import Task
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_common.extras import import_extra
from worm_common.output import urdf

FRICTION = 0.5
STEP = 0.001
LIGHTEST = 1e-4
"""A share of the robot's mass, for links and loads that have none: MuJoCo cannot move those."""
LIGHTEST_FOOT = 0.005
ROTOR = 3.0
"""A stiff servo on a light link chatters on its contacts without a rotor. Torques leave it out."""
HULL_CORNERS = 300
BODY, ARM, LOAD, SCENE, FLOOR = 1, 2, 4, 8, 16
"""Contact bits."""
HARD = {"solref": [4.0 * STEP, 1.0], "solimp": [0.99, 0.999, 1e-3, 0.5, 2.0]}
"""For contacts and the grip. MuJoCo's default lets a laden foot sink and rock."""
FIRM_FRICTION = 10.0
"""MuJoCo's `impratio`. With its default of 1, a sole creeps well inside its friction cone."""


class World:
    """`model` and `data`, with the robot at `angles` [rad] and its ankle at `stance`."""

    def __init__(
        self, body: Body, task: Task, payload: float, stance: float, angles: Floats
    ) -> None:
        self.mujoco = import_extra("mujoco", "Replaying a plan")
        self.body, self.joints, self._task, self._stance = body, JointMap(body), task, stance
        self.mass = body.mass
        robot = body.robot
        self.foot = robot.foot if robot else Mount(FOOT, (0.0, 0.0, 0.0))
        self.hands = robot.hands if robot else (Mount(WRIST, (0.0, 0.0, 0.0)),)
        self._tree = robot_tree(body) if robot else None
        try:
            spec = self._robot()
            self._add_surroundings(spec, payload)
            self._compile(spec)
            self._add_servos(spec)
            self._exclude_nested(spec)
            self._compile(spec)
        except (ValueError, KeyError) as error:
            if isinstance(error, InputError):
                raise
            source = robot.urdf if robot else "the body"
            raise InputError(f"MuJoCo cannot build {source}: {error}") from None
        self.stand(self.joints.positions(angles))

    def stand(self, positions: Floats) -> None:
        """Put the robot on its foot at these joint positions, at rest, with the load in hand."""
        mujoco, model, data = self.mujoco, self.model, self.data
        data.qpos[:] = model.qpos0
        data.qpos[self.places] = positions
        for follower, (leader, factor, offset) in self._mimics().items():
            data.joint(follower).qpos = offset + factor * data.joint(leader).qpos
        data.qpos[:7] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]
        mujoco.mj_kinematics(model, data)
        foot, now = data.body(self.foot.link), np.eye(4)
        now[:3, :3], now[:3, 3] = foot.xmat.reshape(3, 3), foot.xpos
        base = pose(self.foot.xyz, self.foot.rpy) @ np.linalg.inv(now)
        data.qpos[:3] = base[:3, 3] + [self._stance, 0.0, 0.0]
        mujoco.mju_mat2Quat(data.qpos[3:7], base[:3, :3].ravel())
        mujoco.mj_kinematics(model, data)
        for index in range(len(self.hands)):
            for axis, at in zip("xyz", data.site(f"grip {index}").xpos, strict=True):
                data.joint(f"load {index} {axis}").qpos = at
        mujoco.mj_forward(model, data)

    def load(self, payload: float) -> None:
        """Begin afresh, with this load [kg]."""
        for index in range(len(self.hands)):
            mass = max(payload, LIGHTEST * self.mass) / len(self.hands)
            self.model.body(f"load {index}").mass = mass
        self.mujoco.mj_setConst(self.model, self.data)
        self.mujoco.mj_resetData(self.model, self.data)

    def soles(self) -> set[int]:
        """Return the geoms of the feet."""
        tree, feet = self._tree, [FOOT]
        if tree is not None:
            ankles = [tree.joints[drive.joint] for drive in self.body.links[0].drives]
            feet = [link for ankle in ankles for link in tree.beyond(ankle.child)]
            if self.foot.link not in feet:  # the URDF's root is its foot
                feet = [link for link in tree.links if link not in feet]
        names = [self.model.body(link).name for link in self.model.geom_bodyid]
        return {geom for geom, name in enumerate(names) if name in feet and geom}

    def name(self, geom: int) -> str:
        """Return what a user calls a geom."""
        own = self.model.geom(geom).name
        return own.partition(" #")[0] or self.model.body(self.model.geom_bodyid[geom]).name

    def _compile(self, spec: Any) -> None:
        self.model = spec.compile()
        self.data = self.mujoco.MjData(self.model)
        self.places = [int(self.model.joint(name).qposadr[0]) for name in self.joints.names]

    def _robot(self) -> Any:
        """Return the robot, whose links all collide and whose root is free."""
        mujoco, meshes = self.mujoco, dict[str, Floats]()
        if self._tree is None:
            root = fromstring(robot_description(self.body))
        else:
            root, meshes = self._with_hulls(self._tree)
        options = {"fusestatic": "false", "balanceinertia": "true", "discardvisual": "true"}
        least = LIGHTEST * self.mass
        options |= {
            "boundmass": str(least / 10),
            "boundinertia": str(least * self.body.height**2 / 1e4),
        }
        urdf.add(urdf.add(root, "mujoco"), "compiler", **options, inertiafromgeom="false")
        spec = mujoco.MjSpec.from_string(tostring(root, encoding="unicode"))
        for mesh in spec.meshes:
            mesh.uservert, mesh.file = meshes[mesh.name].ravel().tolist(), ""
            mesh.maxhullvert, mesh.inertia = (
                HULL_CORNERS,
                mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
            )
        top = spec.worldbody.first_body()
        top.add_freejoint()
        if self._tree is None:
            top.mass = max(top.mass, LIGHTEST_FOOT * self.mass)
            top.inertia = [top.mass * self.body.foot**2] * 3
            top.fullinertia = [np.nan] * 6
        first_arm = self.body.links[first_arm_link(self.body)]
        shoulders = {drive.joint for drive in first_arm.drives} or {first_arm.joint}
        self._mark(top, shoulders, BODY)
        return spec

    def _mark(self, link: Any, shoulders: set[str], kind: int) -> None:
        """The hands hold the box between them, so it meets no arm. Plain arms pass the body too."""
        kind = ARM if shoulders & {joint.name for joint in link.joints} else kind
        meets = (
            {BODY: BODY | LOAD, ARM: 0}
            if self._tree is None
            else {BODY: BODY | ARM | LOAD, ARM: ARM}
        )
        for geom in link.geoms:
            sole = self._tree is None and link.name == FOOT
            geom.contype = 0 if sole and not self.body.foot_shapes else kind
            sunk = self._tree is None and link.name == SHANK  # its capsule is about the ankle
            geom.conaffinity = SCENE | FLOOR * (not sunk) | (meets[kind] if geom.contype else 0)
            if not self._task.collisions and self._tree is None and not sole:
                geom.contype = geom.conaffinity = 0
            geom.friction[0] = FRICTION
        for child in link.bodies:
            self._mark(child, shoulders, kind)

    def _with_hulls(self, tree: Tree) -> tuple[Element, dict[str, Floats]]:
        """Return the URDF with only what collides, and the corners of each mesh that it names."""
        assert self.body.robot is not None
        root, meshes = Element("robot", name="robot"), dict[str, Floats]()
        for name, link in tree.links.items():
            bare = urdf.add(root, "link", name=name if name != "world" else "world of the URDF")
            bare.extend(link.findall("inertial"))
            for element in map(copy.deepcopy, shape_elements(link)):
                urdf.add(bare, "collision").extend(
                    [*element.findall("origin"), *element.findall("geometry")]
                )
                if (mesh := element.find("geometry/mesh")) is not None:
                    points = mesh_points(tree, mesh, self.body.robot.packages)
                    key = f"hull{len(meshes)}"
                    meshes[key] = points[ConvexHull(points, qhull_options="QJ").vertices]
                    mesh.attrib = {"filename": f"{key}.stl"}
        for element in map(copy.deepcopy, tree.robot.findall("joint")):
            if not tree.joints[element.get("name", "")].moves:
                element.set("type", "fixed")
            for extra in [*element.findall("dynamics"), *element.findall("mimic")]:
                element.remove(extra)
            for parent in element.findall("parent[@link='world']"):
                parent.set("link", "world of the URDF")
            root.append(element)
        return root, meshes

    def _mimics(self) -> dict[str, tuple[str, float, float]]:
        joints = self._tree.joints if self._tree else {}
        return {
            n: j.mimic for n, j in joints.items() if j.moves and j.mimic and j.mimic[0] in joints
        }

    def _add_surroundings(self, spec: Any, payload: float) -> None:
        mujoco, kinds, height = self.mujoco, self.mujoco.mjtGeom, self.body.height
        spec.option.timestep = STEP
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, FIRM_FRICTION
        fixed = {"contype": SCENE, "conaffinity": 0, "friction": [FRICTION, 0.005, 1e-4]}
        spec.worldbody.add_geom(
            name="floor", type=kinds.mjGEOM_PLANE, size=[0, 0, 1], **(fixed | {"contype": FLOOR})
        )
        for index, (name, centre, half) in enumerate(self._task.scene.blocks()):
            size, at = [half.real, height, half.imag], [centre.real, 0.0, centre.imag]
            spec.worldbody.add_geom(
                name=f"{name} #{index}", type=kinds.mjGEOM_BOX, size=size, pos=at, **fixed
            )
        # Each hand carries its half on slides, so the box stays level and strains neither arm.
        for index, hand in enumerate(self.hands):
            spec.body(hand.link).add_site(name=f"grip {index}", pos=hand.xyz)
            mass = max(payload, LIGHTEST * self.mass) / len(self.hands)
            load = spec.worldbody.add_body(name=f"load {index}", mass=mass, inertia=[mass] * 3)
            load.explicitinertial, load.ipos = True, [0.0, 0.0, 0.0]
            load.add_site(name=f"load {index}")
            for axis, way in zip("xyz", np.eye(3), strict=True):
                load.add_joint(
                    name=f"load {index} {axis}", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=way
                )
            spec.add_equality(
                type=mujoco.mjtEq.mjEQ_CONNECT,
                objtype=mujoco.mjtObj.mjOBJ_SITE,
                name1=f"grip {index}",
                name2=f"load {index}",
                **HARD,
            )
            if self._task.box is not None:
                half_x, half_z = np.maximum(self._task.box, 1e-3) / 2.0
                load.add_geom(
                    name=f"box #{index}",
                    type=kinds.mjGEOM_BOX,
                    size=[half_x, height / 10.0, half_z],
                    contype=LOAD,
                    conaffinity=SCENE | FLOOR,
                    friction=fixed["friction"],
                )
        for geom in spec.geoms:
            geom.solref, geom.solimp = HARD["solref"], HARD["solimp"]

    def _add_servos(self, spec: Any) -> None:
        """Give each joint the same servo, shared between the two of a pair. None has a limit."""
        damping = self.body.servo_damping_time
        alone = {link.drives[0].joint for link in self.body.links if len(link.drives) == 1}
        for name in [*self.joints.names, *self._mimics()]:
            gain = self.body.servo_stiffness / (1 if name in alone else len(self.hands))
            joint = spec.joint(name)
            joint.actfrclimited = joint.limited = self.mujoco.mjtLimited.mjLIMITED_FALSE
            joint.armature = ROTOR * gain * damping * STEP
            servo = spec.add_actuator(
                name=name, target=name, trntype=self.mujoco.mjtTrn.mjTRN_JOINT
            )
            servo.set_to_position(kp=gain, kv=gain * damping)

    def _exclude_nested(self, spec: Any) -> None:
        """Leave out the parts that overlap by design: at the URDF's zero, or at rest."""
        model, nested = self.model, set()
        rest = self.joints.positions(np.radians(self.body.rest_posture_deg))
        for positions, margin in [(rest, 0.0)] + [(0.0 * rest, NESTED)] * (self._tree is not None):
            model.geom_margin[:] = margin
            self.stand(positions)
            for geoms in self.data.contact.geom:
                if not (model.geom_contype[geoms] & (LOAD | SCENE | FLOOR)).any():
                    nested.add(tuple(sorted(model.body(b).name for b in model.geom_bodyid[geoms])))
        for one, other in sorted(nested):
            spec.add_exclude(bodyname1=one, bodyname2=other)

    def efforts(self) -> Floats:
        """Return the torque limit of each joint in `joints.names`."""
        if self._tree is None:
            return np.array(
                [link.max_torque for link in self.body.links for _ in link.drives or [0]]
            )
        return np.array([self._tree.joints[name].effort or np.inf for name in self.joints.names])
