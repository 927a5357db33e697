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
    """An `Engine`. The chain keeps the state, so sensors, referee and trace work as ever."""

    def __init__(self, robot: Robot, course: Course, chain: Chain) -> None:
        mujoco = import_extra("mujoco", "`physics: mujoco`")
        self.model = mujoco.MjModel.from_xml_string(model_xml(robot))
        self.data, self._step = mujoco.MjData(self.model), mujoco.mj_step
        self._robot, self._course, self._masses = robot, course, np.array(robot.masses)
        self._starts = np.array([section.start for section in course.sections[1:]])
        self._sections = np.full(robot.segments, -1)
        self._drags = self._normals = self._frictions = np.zeros(robot.segments)
        self._bites = np.array(chain.positions) + _TRACE  # as far back as each segment falls freely

    def __call__(
        self, chain: Chain, drives: Command, max_force: float, age: float, duration: float
    ) -> None:
        model, data, robot = self.model, self.data, self._robot
        data.qpos[:], data.qvel[:] = chain.positions, chain.speeds
        steps = self._step_count(drives, duration)
        model.opt.timestep = step = duration / steps
        time = chain.state.time - chain.state.faults_from
        self._lay_ground(chain, duration)
        sound = time < np.asarray(chain.spike_failure_times)
        grips = sound * self._grips(chain, drives, duration)
        self._set_anchors(sound, grips)
        strengths = np.where(time < np.asarray(chain.actuator_failure_times), max_force, 0.0)
        model.actuator_ctrlrange[:] = -max_force, max_force
        model.actuator_forcerange[:, 0], model.actuator_forcerange[:, 1] = -strengths, strengths

        demands, p_gains, d_gains = _demands(drives, age + step * np.arange(steps))
        feeds_back = p_gains.any() or d_gains.any()
        bristles_fall = robot.backlash and robot.bristle_friction is not None
        x, v, asked, bites = data.qpos, data.qvel, data.ctrl, model.jnt_range[:, 0]
        backlash = (0.0 if robot.clamps else robot.backlash - catch_distance(robot)) - _TRACE
        motors, speeds = np.empty((steps, model.nu)), np.empty((steps + 1, model.nv))
        holds = np.empty((steps, model.nv))
        asked[:], speeds[0], bites[:] = demands[0], v, self._bites
        for k in range(steps):
            np.maximum(bites, x - backlash, out=bites)
            if bristles_fall:
                np.minimum(bites, x + _TRACE, out=bites)  # a bristle that slips is dragged along
                self._set_anchors(sound, grips * (x <= bites))
            gripping = sound & (x <= bites) if backlash > 0.0 else sound
            if feeds_back:
                asked[:] = demands[k] + p_gains * (x[:-1] - x[1:]) + d_gains * (v[:-1] - v[1:])
            if robot.no_load_speed and max_force < math.inf:
                self._set_motor_line(strengths)
            self._step(model, data)
            motors[k], speeds[k + 1] = data.actuator_force, v
            holds[k] = gripping * self._ground_forces()
        self._bites[:] = bites
        self._report(chain, motors, speeds, holds, duration)

    def _step_count(self, drives: Command, duration: float) -> int:
        """Euler's steps must be stable under the drives' gains, and exact for the body's own."""
        robot, lightest = self._robot, self._masses.min()
        ringing = math.sqrt((robot.stiffness + max(drives.p_gains)) / lightest)
        decay = (4.0 * max(drives.d_gains) + 40.0 * robot.damping) / lightest
        return max(1, math.ceil(duration * max(1.0 / _LONGEST_STEP, decay + 8.0 * ringing) - 1e-9))

    def _lay_ground(self, chain: Chain, duration: float) -> None:
        """Tilt each segment's joint to the section that it is on."""
        course, robot = self._course, self._robot
        places = self.data.qpos + 0.5 * duration * self.data.qvel
        if course.slope_change == "together":
            places[:] = mean_distance(chain)
        found = self._starts.searchsorted(places, side="right")
        if (found == self._sections).all():
            return
        self._sections, sections = found, [course.sections[index] for index in found]
        chain.slopes[:] = [section.slope_deg for section in sections]
        slopes, axes = np.radians(chain.slopes), self.model.jnt_axis
        axes[:, 0], axes[:, 2] = np.cos(slopes), np.sin(slopes)
        self._normals = GRAVITY * self._masses * axes[:, 0] + robot.preload
        frictions = [course.friction if s.friction is None else s.friction for s in sections]
        self._frictions = np.array(frictions) * self._normals
        self._drags = self._frictions.copy()
        self._drags[-1] += robot.tether_drag
        # From these the referee tells coasting from sliding.
        chain.weights[:] = (GRAVITY * self._masses * axes[:, 2]).tolist()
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
        self.model.dof_frictionloss[:] = 0.5 * (backward + forward) + _TRACE
        self.data.qfrc_applied[:] = 0.5 * (backward - forward)
        self.model.jnt_limited[:] = sound & (not robot.clamps and robot.bristle_friction is None)

    def _set_motor_line(self, strengths: Floats) -> None:
        """A motor gives less the faster it drives, and brakes with all of its force."""
        speeds, bounds = self.data.qvel, self.model.actuator_forcerange
        stretching = (speeds[:-1] - speeds[1:]) / self._robot.no_load_speed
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
        self, chain: Chain, motors: Floats, speeds: Floats, holds: Floats, duration: float
    ) -> None:
        """Write the outcome into the chain. The tables have a row a step."""
        state, step = chain.state, duration / len(motors)
        # A load cell bears what plain friction leaves to a clamp, or all that pushes on a spike.
        if self._robot.clamps:
            spikes = holds - holds.clip(-self._drags, self._drags)
        else:
            spikes = holds.clip(0.0)
        rates = speeds[:, :-1] - speeds[:, 1:]
        powers = (-0.5 * motors * (rates[:-1] + rates[1:])).clip(0.0)
        # A soft constraint creeps, where the referee must see a segment at rest.
        loads = self.model.dof_frictionloss + np.abs(holds[-1]) + self._robot.link_friction
        creep = 2.0 * SOFTNESS * step * loads / self._masses + _TRACE / step
        chain.positions[:] = self.data.qpos.tolist()
        chain.speeds[:] = np.where(np.abs(speeds[-1]) > creep, speeds[-1], 0.0).tolist()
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
