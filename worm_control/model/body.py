"""The robot's description as kernels read it, with the gains and tolerances that follow from it."""

import math
from dataclasses import dataclass

from worm_common.compiling.decorators import kernel, uncompiled
from worm_control.model.settings import GRAVITY, TUBE, Robot, Sensors, Steering
from worm_control.model.storage import scalars

SPIKE_GIVE = 0.01
"""Rest lengths by which a spike gives way, as a spring, under a load that it must catch."""
SERVO_SAG = 0.01
"""Rest lengths by which a position servo gives way at its force limit."""
_SHORTEST_LAG = 0.004
"""[s] No gain is set for a quicker loop, since real links are not rigid at such frequencies."""
_SHAKE = 0.05 * GRAVITY
"""[m/s^2] with which sensor noise may shake a segment through the drives' own loop."""
_HOLD_STIFFNESS, _HOLD_DAMPING = 0.02, 0.075
"""That loop's gains, in masses and lags: a third of those at which a chain starts to ring."""
_HOLD_SHARE = 0.4
"""In a hold both links of a segment may press it onto its spike, so each gets under half."""
_POSE_NOISE = 0.02
"""In rest lengths, unless it is stated."""


@dataclass
class Body:
    """Never changed once it is built. It holds nothing that the user has not stated."""

    segments: int
    mass: float  # the mean of the stated masses
    lightest: float
    stiffness: float
    damping: float
    link_friction: float
    rest_length: float
    max_swing: float  # [m] either way from the rest length
    tube: float
    max_force: float
    no_load_speed: float
    force_lag: float
    max_link_speed: float
    position_drive: bool
    drive_lag: float
    max_spike: float
    backlash: float
    bristle_friction: float  # infinite for ideal spikes and for clamps
    clamps: bool
    clamp_time: float
    preload: float
    tether_drag: float
    expected_friction: float
    worst_slope: float
    has_spike_force: bool
    has_imu: bool
    period: float
    delay: int  # samples from a measurement to its arrival
    latency: int  # samples from a command to the drive
    position_noise: float
    velocity_noise: float
    spike_noise: float  # [N]
    transport_lag: float  # [s] from a measurement to the middle of the command that answers it
    p_gain: float  # the drive's own loop
    d_gain: float
    max_drive_feedback: float
    steers: bool
    max_steering: float  # [rad] either way
    max_steering_rate: float
    max_side_force: float
    has_pose: bool
    pose_noise: float
    pose_yaw_noise: float


@kernel
def catch_factor(backlash: float, rest_length: float) -> float:
    """Return a spike's peak over its load."""
    return 1.0 + math.sqrt(backlash / (SPIKE_GIVE * rest_length))


def catch_distance(robot: Robot) -> float:
    """Return the last part [m] of the backlash, in which the spike stops a falling segment."""
    return robot.backlash / uncompiled(catch_factor)(robot.backlash, robot.rest_length) or 1e-12


@kernel
def backlash_of_free_fall(fall: float, rest_length: float) -> float:
    """Return the backlash [m] whose part before the catch is `fall`: what the links show."""
    give, root = SPIKE_GIVE * rest_length, 0.0
    for _ in range(20):  # each round gains a factor of 3 or more
        root = (fall / give * (1.0 + root)) ** (1.0 / 3.0)
    return give * root**2


def pose_noise(robot: Robot, sensors: Sensors) -> float:
    return _POSE_NOISE * robot.rest_length if sensors.pose_noise is None else sensors.pose_noise


def describe(robot: Robot, sensors: Sensors, latency: int = 0) -> Body:
    period, servos = 1.0 / sensors.rate, robot.drive == "position"
    position_noise = math.hypot(sensors.position_noise, sensors.position_step / math.sqrt(12.0))
    sensing_lag = max((sensors.delay_samples + 0.5) * period, _SHORTEST_LAG)
    hold_lag = max(
        sensing_lag + robot.force_lag,
        math.sqrt(_HOLD_STIFFNESS * position_noise / _SHAKE),
        4.0 * _HOLD_DAMPING * sensors.velocity_noise / _SHAKE,
    )
    lightest, steering = min(robot.masses), robot.steering or Steering()
    return scalars(
        Body(
            segments=robot.segments,
            mass=sum(robot.masses) / robot.segments,
            lightest=lightest,
            stiffness=robot.stiffness,
            damping=robot.damping,
            link_friction=robot.link_friction,
            rest_length=robot.rest_length,
            max_swing=robot.max_strain * robot.rest_length,
            tube=TUBE * robot.rest_length,
            max_force=robot.max_actuator_force,
            no_load_speed=robot.no_load_speed or math.inf,
            force_lag=0.0 if servos else robot.force_lag,
            max_link_speed=robot.max_link_speed or math.inf,
            position_drive=servos,
            drive_lag=robot.drive_lag,
            max_spike=robot.max_spike_force,
            backlash=0.0 if robot.clamps else robot.backlash,
            bristle_friction=math.inf if robot.bristle_friction is None else robot.bristle_friction,
            clamps=bool(robot.clamps),
            clamp_time=robot.clamp_time,
            preload=robot.preload,
            tether_drag=robot.tether_drag,
            expected_friction=robot.expected_friction,
            worst_slope=math.radians(robot.worst_slope_deg),
            has_spike_force=sensors.spike_force,
            has_imu=sensors.imu,
            period=period,
            delay=sensors.delay_samples,
            latency=latency,
            position_noise=position_noise,
            velocity_noise=sensors.velocity_noise,
            spike_noise=sensors.spike_noise * robot.max_spike_force,
            transport_lag=sensing_lag + latency * period,
            p_gain=_HOLD_STIFFNESS * lightest / hold_lag**2,
            d_gain=_HOLD_DAMPING * lightest / hold_lag,
            max_drive_feedback=min(robot.max_actuator_force, _HOLD_SHARE * robot.max_spike_force),
            steers=robot.steering is not None,
            max_steering=math.radians(steering.max_angle_deg),
            max_steering_rate=math.radians(steering.max_rate_deg),
            max_side_force=robot.max_side_force,
            has_pose=bool(sensors.pose),
            pose_noise=pose_noise(robot, sensors),
            pose_yaw_noise=math.radians(sensors.pose_noise_deg),
        )
    )
