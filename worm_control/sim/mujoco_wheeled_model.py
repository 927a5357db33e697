"""A worm that steers, as a MuJoCo model in three dimensions.

Each segment rolls on a ball on an axle, whose contact with the ground is all that keeps it from
slipping sideways. Its spike is a one-way bearing, and its friction, bristle or clamp acts on that
axle too. The frame hangs just above the ground, so that no link's force can tip it over. Each link
slides in its own segment, and swivels freely on the one ahead. Only the head's swivel is driven.

Each ball has a plane of its own, which the engine lays on the ground under it. Between two slabs
that both grip it, a ball would jam.
"""

import math

from worm_control.model.settings import GRAVITY, Robot
from worm_control.pose import RADIUS
from worm_control.sim.mujoco_model import SOFTNESS, foot_xml, link_xml, motor_xml
from worm_control.sim.world import Course

LIGHT_PART = 0.02
"""The share of a segment's mass in its wheel, and in its link."""
STEERING_FREQUENCY = 200.0
"""[rad/s] at which the steering servo, critically damped, follows its set-point."""
_GYRATION = 0.05
"""Rest lengths: each part's radius of gyration."""
_TILT = 0.1
"""[rad] by which a segment rolls on its ball under the most force that its parts are rated for."""
_GRIP = 3.0
"""The tyres hold so many times that force: like a spike, they dig in."""
_TYRE_TIME, _TYRE_HARDNESS = 0.02, 0.9
"""A tyre gives under its load in so many [s] at a rest length of 1 m, and so keeps its contact."""
_SKID_TIME = 0.006
"""The same for ending a skid. Sooner is a jolt, and later lets a fast turn drift outward."""
_LOOKS = """<visual><headlight ambient=".45 .45 .45" diffuse=".55 .55 .55" specular="0 0 0"/>
  <quality offsamples="2"/></visual>
  <asset><texture name="ball" type="cube" builtin="checker" width="32" height="32"
    rgb1=".15 .15 .15" rgb2=".85 .85 .85"/><material name="ball" texture="ball"/></asset>"""


def wheeled_xml(robot: Robot, course: Course) -> str:
    """Return MJCF whose joints `segment_i` are the axles. The steering's actuator is the last."""
    size, radius = robot.rest_length, RADIUS * robot.rest_length
    rated = max(robot.max_spike_force, robot.max_actuator_force, robot.max_side_force)
    load = max(rated / (min(robot.masses) * GRAVITY), 1.0)
    height = _TILT * radius / load
    bodies = "".join(_segment(robot, i, height) for i in range(robot.segments))
    slope = math.radians(course.sections[0].slope_deg)
    start = f"{-height * math.sin(slope)} 0 {height * math.cos(slope)}"
    tyre, skid = (f"{time * math.sqrt(size)} 1" for time in (_TYRE_TIME, _SKID_TIME))
    grounds = "".join(
        f"""<body mocap="true" euler="0 {-slope} 0">
          <geom name="ground_{i}" type="plane" size="0 0 1" group="3"/></body>"""
        for i in range(robot.segments)
    )
    contacts = "".join(
        f"""<pair geom1="ground_{i}" geom2="wheel_{i}" condim="3"
          friction="{_GRIP * load} {_GRIP * load} 0 0 0" solreffriction="{skid}"
          solref="{tyre}" solimp="{_TYRE_HARDNESS} {_TYRE_HARDNESS} 1"/>"""
        for i in range(robot.segments)
    )
    motors = "".join(motor_xml(robot, f'joint="link_{j}"') for j in range(1, robot.segments))
    inertia = robot.masses[0] * (_GYRATION * size) ** 2
    limits = "".join(f'<jointlimitfrc joint="segment_{i}"/>' for i in range(robot.segments))
    axles = "".join(f'<force site="axle_{i}"/>' for i in range(robot.segments))
    return f"""<mujoco>
      <compiler angle="radian"/>{_LOOKS}<statistic extent="{robot.segments * size}"/>
      <option gravity="0 0 {-GRAVITY}" cone="elliptic" tolerance="1e-10"
        impratio="{(1.0 - _TYRE_HARDNESS) / SOFTNESS}">
        <flag eulerdamp="disable" island="disable"/>
      </option>
      <default><geom contype="0" conaffinity="0"/></default>
      <worldbody>{grounds}
        <body name="segment_0" pos="{start}" euler="0 {-slope} 0"><freejoint/>
        {bodies}{"</body>" * (2 * robot.segments - 1)}
      </worldbody>
      <contact>{contacts}</contact><sensor>{limits}{axles}</sensor>
      <actuator>{motors}<position joint="steering" kp="{inertia * STEERING_FREQUENCY**2}"
        kv="{2.0 * inertia * STEERING_FREQUENCY}"/></actuator>
    </mujoco>"""


def _segment(robot: Robot, index: int, height: float) -> str:
    """Return a segment with the link ahead of it. Their bodies stay open for the next."""
    size, mass, radius = robot.rest_length, robot.masses[index], RADIUS * robot.rest_length
    hub, rod = radius - height, 0.5 * (1.0 + robot.max_strain) * size

    def inertial(share: float) -> str:
        inertia = share * mass * (_GYRATION * size) ** 2
        moments = f"{inertia} {inertia} {inertia}"
        return f'<inertial pos="0 0 0" mass="{share * mass}" diaginertia="{moments}"/>'

    def bar(start: str, end: str, thickness: float, colour: str) -> str:
        return f'<geom type="capsule" fromto="{start} {end}" size="{thickness}" rgba="{colour} 1"/>'

    colour = ".12 .44 .7" if index else ".88 .54 .12"
    wide, low = 1.25 * radius, 0.3 * radius
    frame = bar(f"0 {-wide} {hub}", f"0 {wide} {hub}", 0.2 * radius, colour) + "".join(
        bar(f"0 {y} {hub}", f"{2.0 * radius} {0.2 * y} {low}", 0.2 * radius, colour)
        for y in (-wide, wide)
    )
    wheel = f"""<body pos="0 0 {hub}">{inertial(LIGHT_PART)}<site name="axle_{index}"/>
      <joint name="segment_{index}" axis="0 1 0" armature="{LIGHT_PART * mass * radius**2}"
        {foot_xml(robot, mass)}/>
      <geom name="wheel_{index}" size="{radius}" material="ball"/></body>"""
    if not index:
        return inertial(1.0 - LIGHT_PART) + frame + wheel
    swivel = '<joint name="steering" axis="0 0 -1"/>'
    if index > 1:  # a damper stills the rocking on the ball
        rocking = 0.5 * mass * _GYRATION * size * math.sqrt(GRAVITY * radius)
        swivel = f"""<joint axis="0 0 1"/><joint axis="0 1 0"/>
          <joint axis="1 0 0" damping="{rocking}"/>"""
    piston = bar(f"0 0 {low}", f"{-rod} 0 {low}", 0.16 * radius, ".6 .6 .6")
    sleeve = bar(f"{2.0 * radius} 0 {low}", f"{rod} 0 {low}", 0.26 * radius, colour)
    return f"""<body>{inertial(LIGHT_PART)}{swivel}{piston}
      <body name="segment_{index}" pos="{-size} 0 0">{inertial(1.0 - 2.0 * LIGHT_PART)}
      <joint name="link_{index}" type="slide" axis="-1 0 0" ref="{size}" springref="{size}"
        {link_xml(robot)}/>{sleeve}{frame}{wheel}"""
