"""The paper's Example 1 as others would simulate it. Each job gives the head's distance."""

import math

import numpy as np
from scipy.integrate import solve_ivp

from worm_bringup import load_scenario
from worm_control.sim.mujoco_model import model_xml

COUNT, STROKE, SLOPE, DURATION = 10, 0.4, math.radians(30), 40
WEIGHT = 9.806 * math.sin(SLOPE)
PACE = COUNT * math.sqrt(WEIGHT / (2 * math.pi * STROKE * COUNT * (COUNT - 1)))
STRETCHES = -STROKE * np.diff(1.0 - np.eye(COUNT)[(1 - np.arange(COUNT)) % COUNT], axis=1)
STARTS = 1.0 + np.cumsum(STRETCHES, axis=0) - STRETCHES


def law(time, x, v, gain, inside):
    """Return the paper's actuator forces, and the rates of its gain and its time in the tube."""
    step, phase = divmod(time * PACE, 1.0)
    angle, row = 2 * math.pi * phase, int(step) % COUNT
    wanted = STARTS[row] + STRETCHES[row] * (phase - math.sin(angle) / (2 * math.pi))
    errors = x[:-1] - x[1:] - wanted
    forces = gain * (errors + v[:-1] - v[1:] - STRETCHES[row] * (PACE * (1 - math.cos(angle))))
    excess = math.sqrt((errors * errors).sum()) - 0.05
    if excess >= 0:  # the clock of the time inside the tube runs down at once
        return forces, 500 * excess ** (2.0 if excess >= 1 else 0.5), -1000 * inside
    return forces, -0.2 * gain * (inside >= 2), 1.0


def in_scipy(jit=lambda function: function):
    """Return the job for `solve_ivp`, with the spike force of eq. 2. `jit` compiles the model."""
    control = jit(law)

    @jit
    def slope(time, state):
        x, v, rates = state[:COUNT], state[COUNT:-2], np.zeros(len(state))
        tensions = np.zeros(COUNT + 1)
        forces, rates[-2], rates[-1] = control(time, x, v, state[-2], state[-1])
        tensions[1:-1] = 10 * (x[:-1] - x[1:] - 1) + 5 * (v[:-1] - v[1:]) + forces
        net = tensions[:-1] - tensions[1:] - WEIGHT
        rates[:COUNT], rates[COUNT:-2] = np.maximum(v, 0), np.where((v <= 0) & (net < 0), 0.0, net)
        return rates

    first = np.concatenate([-np.arange(COUNT), np.zeros(COUNT), [10, 0]])
    slope(0.0, first)

    def job(rtol):
        span, tolerances = (0, DURATION), {"rtol": rtol, "atol": 0.01 * rtol}
        return solve_ivp(slope, span, first, t_eval=[DURATION], **tolerances).y[0, -1]

    return job


def in_mujoco(jit=lambda function: function):
    """Return the job for a bare loop around `mj_step`, with no sensors and no referee."""
    import mujoco

    mujoco.set_mju_user_warning(lambda _: None)  # a step that is too long would write a log file
    model = mujoco.MjModel.from_xml_string(model_xml(load_scenario("paper-1").robot))
    model.jnt_axis[:] = math.cos(SLOPE), 0.0, math.sin(SLOPE)
    model.dof_frictionloss[:] = model.actuator_ctrllimited[:] = model.actuator_forcelimited[:] = 0
    control = jit(law)
    control(0.0, np.zeros(COUNT), np.zeros(COUNT), 0.0, 0.0)

    def job(step):
        data, gain, inside, model.opt.timestep = mujoco.MjData(model), 10.0, 0.0, step
        x, v, forces, bites = data.qpos, data.qvel, data.ctrl, model.jnt_range[:, 0]
        x[:] = bites[:] = -np.arange(COUNT)
        for count in range(round(DURATION / step)):
            np.maximum(bites, x + 1e-10, out=bites)  # a spike is its joint's lower limit
            forces[:], growth, dwell = control(count * step, x, v, gain, inside)
            gain, inside = gain + step * growth, max(inside + step * dwell, 0.0)
            mujoco.mj_step(model, data)
        return x[0]

    return job
