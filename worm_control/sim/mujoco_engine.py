"""A second engine: MuJoCo moves the chain, and no equation of `physics.move` takes part.

Between MuJoCo's steps this only sets the model's parameters: the tilt of the ground, where each
spike has bitten, how hard friction may hold, and what the drives ask of their motors.
"""

import math

import numpy as np

from worm_common.arrays import Floats
from worm_common.extras import import_extra
from worm_control.model.body import catch_distance
from worm_control.model.settings import GRAVITY, Robot
from worm_control.model.signals import Command
from worm_control.sim.mujoco_model import SOFTNESS, model_xml
from worm_control.sim.physics import Chain, end_move, mean_distance
from worm_control.sim.world import Course

_LONGEST_STEP = 5e-4
_TRACE = 1e-10
"""[m] or [N]. MuJoCo drops a limit that is not passed, and a friction of exactly 0."""


class MujocoEngine:
    """An `Engine`. The chain keeps the state, so sensors, referee and trace work as ever.

    A segment's *foot* is the joint on which its spike and friction act.
    """

    def __init__(self, robot: Robot, course: Course, chain: Chain, xml: str = "") -> None:
        mujoco = import_extra("mujoco", "`physics: mujoco`")
        self.model = mujoco.MjModel.from_xml_string(xml or model_xml(robot))
        self.data, self._step = mujoco.MjData(self.model), mujoco.mj_step
        self._robot, self._course, self._masses = robot, course, np.array(robot.masses)
        self._starts = np.array([section.start for section in course.sections[1:]])
        self._sections = np.full(robot.segments, -1)
        self._drags = self._normals = self._frictions = np.zeros(robot.segments)
        self._bites = np.array(chain.positions) + _TRACE  # as far back as each segment falls freely
        self._feet = self._foot_places = self._foot_dofs = np.arange(robot.segments)
        self._radius, self._foot_masses = 1.0, self._masses  # [m] in a unit of a foot's joint
        self._motors = slice(robot.segments - 1)

    def __call__(
        self, chain: Chain, drives: Command, max_force: float, age: float, duration: float
    ) -> None:
        model, data, robot = self.model, self.data, self._robot
        places = self._take_state(chain, duration)
        steps = self._step_count(drives, duration)
        model.opt.timestep = step = duration / steps
        time = chain.state.time - chain.state.faults_from
        self._lay_ground(chain, places)
        sound = time < np.asarray(chain.spike_failure_times)
        grips = sound * self._grips(chain, drives, duration)
        self._set_anchors(sound, grips)
        strengths = np.where(time < np.asarray(chain.actuator_failure_times), max_force, 0.0)
        model.actuator_ctrlrange[self._motors] = -max_force, max_force
        model.actuator_forcerange[self._motors] = np.column_stack([-strengths, strengths])

        demands, p_gains, d_gains = _demands(drives, age + step * np.arange(steps))
        feeds_back = p_gains.any() or d_gains.any()
        bristles_fall = robot.backlash and robot.bristle_friction is not None
        asked, bites, limits = data.ctrl[self._motors], self._bites, model.jnt_range[:, 0]
        backlash = (0.0 if robot.clamps else robot.backlash - catch_distance(robot)) - _TRACE
        motors, rates = np.empty((steps, len(asked))), np.empty((steps + 1, len(asked)))
        holds = np.empty((steps, len(bites)))
        asked[:], (lengths, rates[0]) = demands[0], self._links()
        for k in range(steps):
            x = self._radius * data.qpos[self._foot_places]
            np.maximum(bites, x - backlash, out=bites)
            if bristles_fall:
                np.minimum(bites, x + _TRACE, out=bites)  # a bristle that slips is dragged along
                self._set_anchors(sound, grips * (x <= bites))
            limits[self._feet] = bites / self._radius
            gripping = sound & (x <= bites) if backlash > 0.0 else sound
            if feeds_back:
                asked[:] = demands[k] + p_gains * lengths + d_gains * rates[k]
            if robot.no_load_speed and max_force < math.inf:
                self._set_motor_line(strengths, rates[k])
            self._step(model, data)
            motors[k], (lengths, rates[k + 1]) = data.actuator_force[self._motors], self._links()
            holds[k] = gripping * self._ground_forces()
        self._give_state(chain)
        self._report(chain, motors, rates, holds, duration)

    def _take_state(self, chain: Chain, duration: float) -> Floats:
        """Return where on the course each segment is, midway through the move."""
        self.data.qpos[:], self.data.qvel[:] = chain.positions, chain.speeds
        return self.data.qpos + 0.5 * duration * self.data.qvel

    def _give_state(self, chain: Chain) -> None:
        chain.positions[:] = self.data.qpos.tolist()

    def _links(self) -> tuple[Floats, Floats]:
        """Return the lengths and their rates."""
        x, v = self.data.qpos, self.data.qvel
        return x[:-1] - x[1:], v[:-1] - v[1:]

    def _tilt(self, slopes: Floats) -> None:
        self.model.jnt_axis[:, 0], self.model.jnt_axis[:, 2] = np.cos(slopes), np.sin(slopes)

    def _step_count(self, drives: Command, duration: float) -> int:
        """Euler's steps must be stable under the drives' gains, and exact for the body's own."""
        robot, lightest = self._robot, self._masses.min()
        ringing = math.sqrt((robot.stiffness + max(drives.p_gains)) / lightest)
        decay = (4.0 * max(drives.d_gains) + 40.0 * robot.damping) / lightest
        return max(1, math.ceil(duration * max(1.0 / _LONGEST_STEP, decay + 8.0 * ringing) - 1e-9))

    def _lay_ground(self, chain: Chain, places: Floats) -> None:
        """Give each segment the section that it is on."""
        course, robot = self._course, self._robot
        if course.slope_change == "together":
            places[:] = mean_distance(chain)
        found = self._starts.searchsorted(places, side="right")
        if (found == self._sections).all():
            return
        self._sections, sections = found, [course.sections[index] for index in found]
        chain.slopes[:] = [section.slope_deg for section in sections]
        slopes = np.radians(chain.slopes)
        self._tilt(slopes)
        self._normals = GRAVITY * self._masses * np.cos(slopes) + robot.preload
        frictions = [course.friction if s.friction is None else s.friction for s in sections]
        self._frictions = np.array(frictions) * self._normals
        self._drags = self._frictions.copy()
        self._drags[-1] += robot.tether_drag
        # From these the referee tells coasting from sliding.
        chain.weights[:] = (GRAVITY * self._masses * np.sin(slopes)).tolist()
        chain.drags[:] = self._drags.tolist()

    def _grips(self, chain: Chain, drives: Command, duration: float) -> Floats:
        """Return the force at which each clamp or bristle slips, and 0 for spikes."""
        robot = self._robot
        if robot.clamps:
            before, travel = np.array(chain.closures), duration / robot.clamp_time
            after = np.clip(drives.target.clamps, before - travel, before + travel)
            chain.closures[:] = after.tolist()
            return 0.5 * (before + after) * robot.max_spike_force
        if robot.bristle_friction is None:
            return np.zeros(robot.segments)
        return np.maximum(robot.bristle_friction * self._normals, self._frictions)

    def _set_anchors(self, sound: np.ndarray, grips: Floats) -> None:
        """MuJoCo's friction is the same both ways. A steady force shifts it to a bristle's."""
        robot, drags = self._robot, self._drags
        forward = drags + grips if robot.clamps else drags
        backward = forward if robot.clamps else np.where(grips > 0.0, grips, drags)
        dofs, arm = self._foot_dofs, 0.5 * self._radius
        self.model.dof_frictionloss[dofs] = arm * (backward + forward) + _TRACE
        self.data.qfrc_applied[dofs] = arm * (backward - forward)
        spikes = not robot.clamps and robot.bristle_friction is None
        self.model.jnt_limited[self._feet] = sound & spikes

    def _set_motor_line(self, strengths: Floats, rates: Floats) -> None:
        """A motor gives less the faster it drives, and brakes with all of its force."""
        bounds = self.model.actuator_forcerange[self._motors]
        stretching = rates / (self._robot.no_load_speed or math.inf)
        bounds[:, 0] = -strengths * (1.0 - stretching).clip(0.0, 1.0)
        bounds[:, 1] = strengths * (1.0 + stretching).clip(0.0, 1.0)

    def _ground_forces(self) -> Floats:
        """Return what the ground gave each segment in the last step."""
        data, count = self.data, self._robot.segments
        forces = data.qfrc_constraint + data.qfrc_applied
        if self._robot.link_friction:  # the tendons' rows follow the joints'
            rubbing = data.efc_force[count : 2 * count - 1]
            forces[:-1] -= rubbing
            forces[1:] += rubbing
        return forces

    def _report(
        self, chain: Chain, motors: Floats, rates: Floats, holds: Floats, duration: float
    ) -> None:
        """Write the outcome into the chain. The tables have a row a step."""
        state, step = chain.state, duration / len(motors)
        # A load cell bears what plain friction leaves to a clamp, or all that pushes on a spike.
        if self._robot.clamps:
            spikes = holds - holds.clip(-self._drags, self._drags)
        else:
            spikes = holds.clip(0.0)
        powers = (-0.5 * motors * (rates[:-1] + rates[1:])).clip(0.0)
        # A soft constraint creeps, where the referee must see a segment at rest.
        frictions = self.model.dof_frictionloss[self._foot_dofs] / self._radius
        loads = frictions + np.abs(holds[-1]) + self._robot.link_friction
        creep = 2.0 * SOFTNESS * step * loads / self._foot_masses + _TRACE / step
        speeds = self._radius * self.data.qvel[self._foot_dofs]
        chain.speeds[:] = np.where(np.abs(speeds) > creep, speeds, 0.0).tolist()
        chain.rates[:] = rates[-1].tolist()
        chain.spike_impulses[:] = (chain.spike_impulses + step * spikes.sum(0)).tolist()
        chain.actuator_impulses[:] = (chain.actuator_impulses + step * motors.sum(0)).tolist()
        chain.peak_powers[:] = np.maximum(chain.peak_powers, powers.max(0)).tolist()
        chain.forces[:] = motors[-1].tolist()
        state.peak_spike = max(state.peak_spike, float(np.abs(spikes).max()))
        state.peak_actuator = max(state.peak_actuator, float(np.abs(motors).max()))
        state.work += step * float(powers.sum())
        end_move(chain, duration)


def _demands(drives: Command, ages: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the part of each step's demand that the state does not change, and the two gains."""
    lengths, rates, accelerations = map(np.asarray, drives.target[:3])
    p_gains, d_gains, ages = np.asarray(drives.p_gains), np.asarray(drives.d_gains), ages[:, None]
    wanted = lengths + ages * (rates + 0.5 * ages * accelerations)
    demands = drives.forces - p_gains * wanted - d_gains * (rates + ages * accelerations)
    return demands, p_gains, d_gains
