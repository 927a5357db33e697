"""Replays of a plan under plain position servos, with the load lighter and heavier than planned."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.model import GRAVITY, Lifter
from lift_planner.planning.plan import Plan
from lift_planner.replay.world import FLOOR, LOAD, SCENE, STEP, World
from lift_planner.task.task import Task
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Bools, Floats
from worm_common.errors import InputError

PAYLOAD_SHARES = (0.9, 1.0, 1.1)
TAKE_UP, SETTLE, AFTER = 0.5, 0.3, 1.0
"""[s]: the weight comes on smoothly, the robot stands, the plan plays, and it stands again."""
RECORD_EVERY = 10
MAX_TILT_DEG, FALLEN_DEG = 1.0, 20.0
MAX_SLIP = 0.001
"""A share of the height: 2 mm on the paper's body."""
NEAR_AN_END = 0.02
"""Within this share of the height from either of its ends, the box may touch what it rests on."""
LEVEL = 0.9
"""The least cosine between the vertical and a contact that the box rests on."""


class Lift(NamedTuple):
    """All that a replay needs of a plan. `stance` [m] is the ankle's x in the scene."""

    body: Body
    task: Task
    payload: float
    stance: float
    motion: Trajectory


class Contact(NamedTuple):
    """Two things that should not have met, first at `time` [s], with this greatest `force` [N]."""

    parts: str
    time: float
    force: float


@dataclass(frozen=True)
class Replay:
    """One run, sampled at `times` [s]. `shares` (k, joints) are torques over their limits.

    While the box is `supported`, the robot leans on it. Those torques count like any other.
    """

    payload: float
    joints: list[str]
    times: Floats
    tilts_deg: Floats
    slips: Floats
    shares: Floats
    zmp: Floats
    supported: Bools
    states: Floats
    contacts: list[Contact]
    end_error: float
    max_slip: float

    @property
    def peaks(self) -> Floats:
        """Each joint's largest share."""
        return self.shares.max(axis=0)

    @property
    def faults(self) -> list[str]:
        tilt, slip, shares = self.tilts_deg.max(), self.slips.max(), self.peaks
        found = [f"{contact.parts} meet at {contact.time:.2f} s" for contact in self.contacts]
        if not tilt < FALLEN_DEG:
            return [*found[:1], f"it falls at {self.times[-1]:.2f} s"]
        if tilt > MAX_TILT_DEG:
            found.append(f"its foot tips by {tilt:.1f} degrees")
        if slip > self.max_slip:
            found.append(f"its foot slips by {1e3 * slip:.1f} mm")
        if shares.max() > 1.0:
            found.append(f"{self.joints[shares.argmax()]} needs {shares.max():.0%} of its torque")
        return found

    def summary(self) -> dict[str, Any]:
        shares = self.peaks
        return {
            "payload_kg": self.payload,
            "passed": not self.faults,
            "faults": self.faults,
            "fell": not self.tilts_deg.max() < FALLEN_DEG,
            "tilt_deg": float(self.tilts_deg.max()),
            "slip_m": float(self.slips.max()),
            "contacts": [contact._asdict() for contact in self.contacts],
            "peak": float(shares.max()),
            "frailest_joint": self.joints[shares.argmax()],
            "torque_shares": dict(zip(self.joints, shares.tolist(), strict=True)),
            "supported_peak": float(self.shares[self.supported].max(initial=0.0)),
            "end_error_m": self.end_error,
        }


def verify_plan(plan: Plan) -> list[Replay]:
    """Replay a timed plan with its payload, and with 10% less and more."""
    if plan.trajectory is None:
        raise InputError("A plan by rdk or capacity has no timing to replay. Use plan_lift.")
    lifter = plan.lifter
    lift = Lift(lifter.body, plan.task, lifter.payload, float(plan.foot_x[0]), plan.trajectory)
    return replay_all(lift)[1]


def replay_all(
    lift: Lift, progress: Callable[[float, float], None] = lambda done, total: None
) -> tuple[World, list[Replay]]:
    world = World(lift.body, lift.task, lift.payload, lift.stance, lift.motion.angles[0])
    replays: list[Replay] = []
    for share in PAYLOAD_SHARES:
        progress(len(replays), len(PAYLOAD_SHARES))
        replays.append(_replay(world, lift, share))
    return world, replays


def _replay(world: World, lift: Lift, share: float) -> Replay:
    mujoco, model, data, motion = world.mujoco, world.model, world.data, lift.motion
    times = np.arange(-TAKE_UP - SETTLE, motion.duration + AFTER, STEP)
    commands = world.joints.positions(motion.at(motion.times[0] + times)[0])
    world.load(share * lift.payload)
    world.stand(commands[0])
    data.ctrl[:] = data.actuator_length
    ramp = np.clip((times - times[0]) / TAKE_UP, 0.0, 1.0)
    gravity = -GRAVITY * ramp**2 * (3.0 - 2.0 * ramp)
    watch, count, efforts = _Observer(world, lift), commands.shape[1], world.efforts()
    rows, states, (torques, speeds) = [], [], np.zeros((2, len(times), count))
    rotors = np.array([model.joint(name).armature[0] for name in world.joints.names])
    for step, time in enumerate(times.tolist()):
        data.ctrl[:count], model.opt.gravity[2] = commands[step], gravity[step]
        mujoco.mj_step(model, data)
        torques[step] = data.actuator_force[:count]
        speeds[step] = data.actuator_velocity[:count]
        if step % RECORD_EVERY == 0 and time >= 0.0:
            spin_up = (speeds[step] - speeds[step - RECORD_EVERY]) / (RECORD_EVERY * STEP)
            mean = torques[step - RECORD_EVERY : step].mean(axis=0)
            shares = np.abs(mean - rotors * spin_up) / efforts
            rows.append([time, *watch.foot(), *watch.touches(time), *shares])
            states.append(data.qpos.copy())
            if not rows[-1][1] < FALLEN_DEG:
                break
    table = np.nan_to_num(rows, nan=FALLEN_DEG)
    return Replay(
        payload=share * lift.payload,
        joints=world.joints.names,
        times=table[:, 0],
        tilts_deg=table[:, 1],
        slips=table[:, 2],
        zmp=table[:, 3],
        supported=table[:, 4] > 0.0,
        shares=table[:, 5:],
        states=np.array(states),
        contacts=list(watch.contacts.values()),
        end_error=float(abs(watch.load() - watch.ends[1])),
        max_slip=MAX_SLIP * lift.body.height,
    )


class _Observer:
    """What the foot does, and which things touch."""

    def __init__(self, world: World, lift: Lift) -> None:
        self._world, self._foot = world, world.data.body(world.foot.link)
        self._rotation, self._place = self._foot.xmat.reshape(3, 3).copy(), self._foot.xpos.copy()
        self._near, self._stance = NEAR_AN_END * lift.body.height, lift.stance
        grips = Lifter(lift.body, 0.0).points(lift.motion.angles[[0, -1]])[:, -1]
        self.ends = grips @ [1.0, 1j] + lift.stance
        self._soles = world.soles()
        self.contacts: dict[str, Contact] = {}

    def load(self) -> complex:
        return complex(self._world.data.site("load 0").xpos @ [1.0, 0.0, 1j])

    def foot(self) -> tuple[float, float]:
        """Return its tilt [degrees], and how far [m] the point under the ankle has slid."""
        turn = self._foot.xmat.reshape(3, 3) @ self._rotation.T
        slid = self._foot.xpos - self._place + (turn - np.eye(3)) @ [0.0, 0.0, -self._place[2]]
        return float(np.degrees(np.arccos(min(turn[2, 2], 1.0)))), float(np.hypot(*slid[:2]))

    def touches(self, time: float) -> tuple[float, bool]:
        """Note what should not touch. Return the centre of pressure [m], and if the box rests."""
        world, wrench, push, moment = self._world, np.zeros(6), 1e-9, 0.0
        model, data, supported = world.model, world.data, False
        resting = np.abs(self.load() - self.ends).min() < self._near
        for index, (one, other) in enumerate(data.contact.geom.tolist()):
            world.mujoco.mj_contactForce(model, data, index, wrench)
            if min(one, other) == 0 and max(one, other) in self._soles:
                push += wrench[0]
                moment += wrench[0] * (data.contact.pos[index, 0] - self._stance)
                continue
            kinds = model.geom_contype[one] | model.geom_contype[other]
            under = data.contact.pos[index, 2] < self.load().imag
            flat = abs(data.contact.frame[index, 2]) > LEVEL
            if resting and under and flat and kinds in (LOAD | SCENE, LOAD | FLOOR):
                supported = True
            else:
                parts = " and ".join(sorted([world.name(one), world.name(other)]))
                first = self.contacts.get(parts, Contact(parts, time, 0.0))
                self.contacts[parts] = first._replace(force=max(first.force, float(wrench[0])))
        return moment / push, supported
