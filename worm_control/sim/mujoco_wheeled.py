"""MuJoCo's engine for a worm that steers. No equation of `bends` takes part: contacts do it all."""

import numpy as np

from worm_common.arrays import Floats
from worm_common.extras import import_extra
from worm_control.model.settings import GRAVITY, Robot
from worm_control.model.signals import Command
from worm_control.pose import RADIUS, ground_points
from worm_control.sim.mujoco_engine import MujocoEngine
from worm_control.sim.mujoco_wheeled_model import LIGHT_PART, STEERING_FREQUENCY, wheeled_xml
from worm_control.sim.physics import Chain
from worm_control.sim.plane import note_shape
from worm_control.sim.world import Course

FILM_PERIOD = 0.05
"""[s] between two poses that are kept for a film."""
_ROUNDING_POINTS = 33


class WheeledEngine(MujocoEngine):
    """MuJoCo keeps the state. With `film` a list, it gets the joints' positions as time passes."""

    def __init__(
        self, robot: Robot, course: Course, chain: Chain, film: list[Floats] | None = None
    ) -> None:
        super().__init__(robot, course, chain, wheeled_xml(robot, course))
        model, segments = self.model, [f"segment_{i}" for i in range(robot.segments)]
        self._kinematics = import_extra("mujoco", "`physics: mujoco`").mj_kinematics
        self._bodies = np.array([model.body(name).id for name in segments])
        self._feet = np.array([model.joint(name).id for name in segments])
        self._foot_places, self._foot_dofs = (
            table[self._feet] for table in (model.jnt_qposadr, model.jnt_dofadr)
        )
        links = [model.joint(f"link_{j}").id for j in range(1, robot.segments)]
        self._link_places, self._link_dofs = model.jnt_qposadr[links], model.jnt_dofadr[links]
        self._steering, self._aim = int(model.joint("steering").qposadr[0]), 0.0
        rubbing = np.sort([*self._foot_dofs, *(self._link_dofs if robot.link_friction else ())])
        self._friction_rows = rubbing.searchsorted(self._foot_dofs)
        self._radius, self._foot_masses = RADIUS * robot.rest_length, LIGHT_PART * self._masses
        self._bites -= chain.positions
        # Edges are rounded, though not under the head's start.
        rounding = min([robot.rest_length, *(section.start for section in course.sections[1:2])])
        self._window = np.linspace(-rounding, rounding, _ROUNDING_POINTS)
        self._lay_planes(np.array(chain.plane.east))
        self._side_forces: list[Floats] = []
        self._film = film

    def __call__(
        self, chain: Chain, drives: Command, max_force: float, age: float, duration: float
    ) -> None:
        rate = chain.plane.state.steering_rate
        self.data.ctrl[-1] = self._aim + rate * (0.5 * duration + 2.0 / STEERING_FREQUENCY)
        self._aim += rate * duration
        if self._film is not None and len(self._film) * FILM_PERIOD <= chain.state.time + 1e-9:
            self._film.append(self.data.qpos.copy())
        super().__call__(chain, drives, max_force, age, duration)

    def _take_state(self, chain: Chain, duration: float) -> Floats:
        east = np.array(chain.plane.east)
        if len(self._course.sections) > 1:
            self._lay_planes(east + 0.5 * duration * np.cos(chain.plane.headings) * chain.speeds)
        return east

    def _lay_planes(self, east: Floats) -> None:
        near = ground_points(self._course, east[:, None] + self._window)
        chords = near[:, -1] - near[:, 0]
        self._laid_at, self._tilts = east, np.arctan2(chords[:, 1], chords[:, 0])
        self.data.mocap_pos[:, ::2] = near.mean(axis=1)
        halves = -0.5 * self._tilts
        self.data.mocap_quat[:, ::2] = np.column_stack([np.cos(halves), np.sin(halves)])

    def _tilt(self, slopes: Floats) -> None:
        """The planes follow the rounded ground instead."""

    def _links(self) -> tuple[Floats, Floats]:
        return self.data.qpos[self._link_places], self.data.qvel[self._link_dofs]

    def _ground_forces(self) -> Floats:
        """Return what each axle's bearing and friction gave in the last step, at the rim."""
        data, count = self.data, self._robot.segments
        self._side_forces.append(-data.sensordata[count + 1 :: 3])
        torques = data.efc_force[self._friction_rows] + data.qfrc_applied[self._foot_dofs]
        return (torques + data.sensordata[:count]) / self._radius

    def _give_state(self, chain: Chain) -> None:
        """Unroll the segments' places and headings from the planes that they are on."""
        data, plane = self.data, chain.plane
        self._kinematics(self.model, data)
        (x, north, z), ahead = data.xpos[self._bodies].T, data.xmat[self._bodies]
        cosines, sines = np.cos(self._tilts), np.sin(self._tilts)
        x, z = x - data.mocap_pos[:, 0], z - data.mocap_pos[:, 2]
        east = self._laid_at + x * cosines + z * sines
        facing = np.exp(1j * np.array(plane.headings))
        turns = np.angle((ahead[:, 0] * cosines + ahead[:, 6] * sines + 1j * ahead[:, 3]) / facing)
        headings = plane.headings + turns
        move = complex(east[0] - plane.east[0], north[0] - plane.north[0])
        travel = chain.positions[0] + (move / facing[0]).real
        chain.positions[:] = (travel - np.cumsum([0.0, *self._links()[0]])).tolist()
        plane.east[:], plane.north[:] = east.tolist(), north.tolist()
        plane.headings[:] = headings.tolist()
        climbs = sines * np.cos(headings)
        chain.slopes[:] = np.degrees(np.arcsin(climbs)).tolist()
        chain.weights[:] = (GRAVITY * self._masses * climbs).tolist()
        plane.bank_sines[:] = (-sines * np.sin(headings)).tolist()
        plane.state.steering = float(data.qpos[self._steering])
        plane.side_forces[:] = self._side_forces[-1].tolist()
        peak, self._side_forces = float(np.abs(self._side_forces).max()), []
        plane.state.peak_side_force = max(plane.state.peak_side_force, peak)
        note_shape(plane)
