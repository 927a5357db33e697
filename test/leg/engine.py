"""The exported model in MuJoCo, which shares no equation with our dynamics or our layers."""

import itertools

import numpy as np

from jansen_leg.export.mjcf import mujoco_model
from jansen_leg.linkage.parts import PARTS

_STIFFNESS, _DAMPING = 3e5, 600.0


def drive(mujoco, study):
    """Servo the crank through a stride to start and a stride to measure.

    Returns the model, and at the study's instants the torque, the foot and the joint positions.
    """
    model = mujoco.MjModel.from_xml_string(mujoco_model(study))
    data, crank = mujoco.MjData(model), study.design.crank
    step, period = model.opt.timestep, 120.0 / study.options.cadence
    times = np.arange(0.0, 2.6 * period, step) / period
    ramp = np.minimum(times, 1.0)
    fractions = crank.fraction_at(0.0) + ramp**3 - ramp**4 / 2.0 + times - ramp
    angles = crank.angle(fractions)
    foot, load = model.site("foot"), np.array([study.options.load[0], 0.0, study.options.load[1]])
    rows = []
    for angle, speed in zip(angles, np.gradient(angles, step), strict=True):
        mujoco.mj_step1(model, data)
        data.ctrl[0] = _STIFFNESS * (angle - data.qpos[0]) + _DAMPING * (speed - data.qvel[0])
        data.qfrc_applied[:] = 0.0
        place = data.site_xpos[foot.id]
        mujoco.mj_applyFT(model, data, load, np.zeros(3), place, foot.bodyid[0], data.qfrc_applied)
        rows.append([data.ctrl[0], place[0], place[2], *data.qpos])
        mujoco.mj_step2(model, data)
    first = fractions[np.searchsorted(times, 1.5)]
    wanted = first + (study.fractions - first) % 1.0
    torque, x, y, *poses = (np.interp(wanted, fractions, column) for column in np.transpose(rows))
    return model, torque, x + 1j * y, np.transpose(poses)


def least_gap(mujoco, model, poses):
    """Return the least distance between any part and another part, or a pin that is not its own."""
    pairs = [(one.name, other.name) for one, other in itertools.combinations(PARTS, 2)]
    pairs += [(p.name, f"pin_{pin}") for p in PARTS for pin in "OABCDEFG" if pin not in p.pins]
    ids = [[model.geom(name).id for name in pair] for pair in pairs]
    data, least = mujoco.MjData(model), np.inf
    for data.qpos[:] in poses:
        mujoco.mj_kinematics(model, data)
        least = min(least, *(mujoco.mj_geomDistance(model, data, *two, 0.05, None) for two in ids))
    return least
