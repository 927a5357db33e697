"""The robot's description as kernels read it, with the gains and tolerances that follow from it."""

import math
from dataclasses import dataclass

from worm_control.settings import GRAVITY, Robot, Sensors
from worm_control.storage import scalars

TUBE = 0.05
"""The bound on the norm of the length errors, in rest lengths."""


@dataclass
class Body:
    segments: int
    mass: float  # the mean of the stated masses
    stiffness: float
    damping: float
    rest_length: float
    max_swing: float  # [m] either way from the rest length
    tube: float
    max_force: float
    max_spike: float
    max_link_speed: float
    bristle_friction: float  # infinite for ideal spikes
    expected_friction: float
    worst_slope: float
    position_drive: bool
    drive_lag: float
    has_spike_force: bool
    has_imu: bool
    period: float
    delay: int  # samples from a measurement to its arrival
    latency: int  # samples from a command to the drive
    position_noise: float
    velocity_noise: float
    prompt_lag: float  # [s] round the loop when every message is on time
    loop_lag: float  # the same of late: it bounds the gains and the pace
    p_gain: float  # the drive's own loop
    d_gain: float
    max_drive_feedback: float


def describe(robot: Robot, sensors: Sensors, latency: int = 0) -> Body:
    period = 1.0 / sensors.rate
    # Gains scale as 1 / lag. They also stop where noise would shake a segment with 0.05 g.
    shake = 0.05 * GRAVITY
    noise_lag = max(
        math.sqrt(0.02 * sensors.position_noise / shake), 0.3 * sensors.velocity_noise / shake
    )
    # And noise must not use up a tight limit on the links' speed.
    noise_lag *= min(
        max(15.0 * sensors.velocity_noise / (robot.max_link_speed or math.inf), 1.0), 2.0
    )
    drive_lag = max((sensors.delay_samples + 0.5) * period, noise_lag, 0.004)
    lightest = min(robot.masses)
    return scalars(
        Body(
            segments=robot.segments,
            mass=sum(robot.masses) / robot.segments,
            stiffness=robot.stiffness,
            damping=robot.damping,
            rest_length=robot.rest_length,
            max_swing=robot.max_strain * robot.rest_length,
            tube=TUBE * robot.rest_length,
            max_force=robot.max_actuator_force,
            max_spike=robot.max_spike_force,
            max_link_speed=robot.max_link_speed or math.inf,
            bristle_friction=math.inf if robot.bristle_friction is None else robot.bristle_friction,
            expected_friction=robot.expected_friction,
            worst_slope=math.radians(robot.worst_slope_deg),
            position_drive=robot.drive == "position",
            drive_lag=robot.drive_lag,
            has_spike_force=sensors.spike_force,
            has_imu=sensors.imu,
            period=period,
            delay=sensors.delay_samples,
            latency=latency,
            position_noise=sensors.position_noise,
            velocity_noise=sensors.velocity_noise,
            prompt_lag=drive_lag + latency * period,
            loop_lag=drive_lag + latency * period,
            p_gain=0.02 * lightest / drive_lag**2,
            d_gain=0.075 * lightest / drive_lag,
            # In a hold, both links of a segment may press it onto its spike.
            max_drive_feedback=min(robot.max_actuator_force, 0.4 * robot.max_spike_force),
        )
    )
