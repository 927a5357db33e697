"""The robot's description as a MuJoCo model.

Each segment is a body on a sliding joint, which tilts with the ground under it. Each link is a
tendon with a spring, a damper, dry friction and a motor. A spike is the joint's lower limit, and
the ground, a bristle or a clamp is the joint's dry friction.
"""

import math

from worm_control.model.body import catch_distance
from worm_control.model.settings import GRAVITY, Robot

SOFTNESS = 1e-4
"""The share of its load that a constraint lets through: the least that MuJoCo allows."""
AT_ONCE = "1e-9 1"
"""A time constant that MuJoCo raises to the shortest that its step can resolve."""
_RIGID = f"{1.0 - SOFTNESS} {1.0 - SOFTNESS} 1"
_DRY = f'solreffriction="{AT_ONCE}" solimpfriction="{_RIGID}"'
_CATCH_DAMPING, _CATCH_STROKE = 0.5, 0.546
"""A catch's damping ratio, and the stroke that this gives, in speed / natural frequency."""


def model_xml(robot: Robot) -> str:
    """Return MJCF in which joint i is segment i's place along the ground, and tendon j a link."""
    segments = "".join(
        f"""<body><inertial pos="0 0 0" mass="{mass}" diaginertia="1 1 1"/>
        <joint name="segment_{i}" type="slide" axis="1 0 0" {foot_xml(robot, mass)}/></body>"""
        for i, mass in enumerate(robot.masses)
    )
    links = "".join(
        f"""<fixed name="link_{j}" springlength="{robot.rest_length}" {link_xml(robot)}>
        <joint joint="segment_{j - 1}" coef="1"/><joint joint="segment_{j}" coef="-1"/></fixed>"""
        for j in range(1, robot.segments)
    )
    motors = "".join(motor_xml(robot, f'tendon="link_{j}"') for j in range(1, robot.segments))
    return f"""<mujoco>
      <option gravity="0 0 {-GRAVITY}" tolerance="1e-12">
        <flag contact="disable" eulerdamp="disable" island="disable"/>
      </option>
      <worldbody>{segments}</worldbody><tendon>{links}</tendon><actuator>{motors}</actuator>
    </mujoco>"""


def foot_xml(robot: Robot, mass: float) -> str:
    """Return the attributes of the joint on which a segment's spike and friction act."""
    return f"""limited="true" range="-1e9 1e9" solreflimit="{_catch(robot, mass)}"
      solimplimit="{_RIGID}" frictionloss="1" {_DRY}"""


def link_xml(robot: Robot) -> str:
    passive = f'stiffness="{robot.stiffness}" damping="{robot.damping}"'
    return f'{passive} frictionloss="{robot.link_friction}" {_DRY}'


def motor_xml(robot: Robot, link: str) -> str:
    lag = robot.force_lag if robot.drive == "force" else 0.0
    dynamics = f'dyntype="filterexact" dynprm="{lag}" actearly="true"' if lag else ""
    return f"""<general {link} gear="-1" {dynamics}
      ctrllimited="true" ctrlrange="-1 1" forcelimited="true" forcerange="-1 1"/>"""


def _catch(robot: Robot, mass: float) -> str:
    """Return a spring and damper that stop the hardest fall a spike is rated for in its stroke."""
    if not robot.backlash:
        return AT_ONCE
    stroke = catch_distance(robot)
    energy = robot.max_spike_force * stroke * (1.0 - stroke / robot.backlash)
    frequency = _CATCH_STROKE * math.sqrt(2.0 * energy / mass) / stroke
    return f"{1.0 / (_CATCH_DAMPING * frequency)} {_CATCH_DAMPING}"
