"""Seeded random robots of ample strength, each with one to three imperfections of real parts."""

import math

import numpy as np

from worm_bringup import Scenario
from worm_control import Course, Fault, Plant, Robot, Section, Sensors
from worm_control.model.settings import GRAVITY

EFFECTS = (
    "heavy segment",
    "servos",
    "bristles",
    "no IMU",
    "no spike sensor",
    "slow sensors",
    "delay",
    "noise",
    "wrong model",
    "poor load cells",
    "IMU bias",
    "force lag",
    "motor line",
    "backlash",
    "bump",
)


def random_scenario(seed, failure=None, effects=None):
    """Return a scenario and its effects. `failure` is "spike" or "actuator", if one is to fail."""
    random = np.random.default_rng(seed)
    uniform = random.uniform
    drawn = [str(name) for name in random.choice(EFFECTS, random.integers(1, 4), replace=False)]
    effects = drawn if effects is None else effects
    count, size = int(random.integers(4, 13)), float(np.clip(uniform(-0.5, 1.5), 0, 1))
    rest_length, mass = 0.08 * 12.5**size, 0.1 * 10**size * uniform(0.8, 1.6)
    weight, speed = mass * GRAVITY, math.sqrt(rest_length)
    robot = {
        "segments": count,
        "mass": [mass] * count,
        "stiffness": uniform(0.5, 2.0) * weight / rest_length,
        "damping": uniform(0.6, 5.0) * mass / speed,
        "rest_length": rest_length,
        "max_strain": uniform(0.25, 0.4),
        "max_actuator_force": uniform(9, 15) * weight,
        "max_spike_force": uniform(6, 12) * weight,
        "max_link_speed": uniform(1.5, 4.0) * speed if uniform() < 0.3 else None,
    }
    friction, length = uniform(0.2, 0.5), rest_length * (count + uniform(8, 14))
    starts = [0.0, uniform(0.2, 0.5) * length]
    sections = [Section(start, float(random.choice([0, 10, 15, 20, 30]))) for start in starts]
    sensors, plant = {"seed": seed}, {}
    if "heavy segment" in effects:
        robot["mass"][random.integers(count)] *= uniform(1.5, 3.0)
    if "servos" in effects:
        robot |= {"drive": "position", "drive_lag": uniform(0.02, 0.06)}
        robot |= {"max_link_speed": uniform(0.3, 2.0) * speed, "expected_friction": friction}
    if "bristles" in effects:
        robot["bristle_friction"] = uniform(2.5, 5.0)
    if "no IMU" in effects:
        sensors["imu"] = False
    if "no spike sensor" in effects:
        sensors["spike_force"] = False
    if "slow sensors" in effects:
        sensors["rate"] = float(random.choice([30, 50, 100]))
    if "delay" in effects:
        sensors["delay_samples"] = int(random.integers(2, 7))
    if "noise" in effects:
        sensors |= {"position_noise": 0.005, "velocity_noise": 0.05}
    if "wrong model" in effects:
        plant |= {key: robot[key] * 2 ** uniform(-1, 1) for key in ("stiffness", "damping")}
        plant["masses"] = robot["mass"] * uniform(0.75, 1.25, count)
    if "poor load cells" in effects:
        sensors |= {"spike_noise": 0.01, "spike_bias": 0.02}
    if "IMU bias" in effects:
        sensors["imu_bias_deg"] = float(random.choice([-2, 2]))
    if "force lag" in effects:
        robot["force_lag"] = uniform(0.005, 0.025)
        plant["force_lag"] = robot["force_lag"] * uniform(0.7, 1.3)
    if "motor line" in effects:
        robot["no_load_speed"] = uniform(2.0, 8.0) * speed
    if "backlash" in effects:
        robot["backlash"] = uniform(0.002, 0.01) * rest_length
    if "bump" in effects:
        start, slope = 0.7 * length, sections[-1].slope_deg
        sections += [
            Section(start, slope + 15),
            Section(start + uniform(0.5, 2) * rest_length, slope),
        ]
    faults = ()
    if failure:
        part = int(random.integers(failure == "actuator", count))
        faults = (Fault(uniform(0.3, 2.5) * speed, **{failure: part}),)
    scenario = Scenario(
        robot=Robot(**robot),
        course=Course(length, friction, sections=tuple(sections)),
        sensors=Sensors(**sensors),
        plant=Plant(**plant),
        faults=faults,
    )
    return scenario, effects


def blames_a_sound_part(result):
    faults = result.scenario.faults
    actuators = {f"actuator {fault.actuator} has failed" for fault in faults}
    named = result.reason.split(": ")[-1]
    if named.startswith("actuator") and named not in actuators:
        return True
    return not set(result.failed_spikes) <= {fault.spike for fault in faults}
