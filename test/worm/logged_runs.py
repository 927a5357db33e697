"""Logs of known robots. A plain PD law drives them, so that they do not hang on our controller."""

import numpy as np

from worm_bringup import Simulation, load_scenario

STATED = ["robot.segments=5", "course.length=null", "course.sections=[{start: 0, slope_deg: 15}]"]


def crawl(overrides, seconds, seed=0):
    """Return the columns of a log: what the sensors gave, and the forces that were sent."""
    scenario = load_scenario("ramp", [*STATED, *overrides])
    simulation, links = Simulation(scenario), np.arange(1, scenario.robot.segments)
    reading, rows = simulation.reset(seed)[0], []
    while (time := reading.header.time) < seconds:
        angles, depth = 2 * np.pi * (0.8 * time - links / 5), 0.2 * min(time, 1)
        errors = reading.lengths - 1 - depth * np.sin(angles)
        forces = 150 * errors + 5 * (reading.rates - depth * 1.6 * np.pi * np.cos(angles))
        forces = forces.clip(-90, 90)
        slope = np.degrees(reading.header.slope)
        rows.append([time, *reading.lengths, *forces, *reading.spike_forces, slope])
        reading, *_, truth = simulation.step(forces)
    names = ["time", *(f"{name}_{j}" for name in ("length", "actuator") for j in links)]
    names += [*scenario.robot.spikes, "slope_deg"]
    return dict(zip(names, np.transpose(rows), strict=True)), truth


def write_log(path, columns, without=()):
    kept = {name: values for name, values in columns.items() if not name.startswith(without)}
    np.savetxt(
        path, np.column_stack([*kept.values()]), "%.6g", ",", header=",".join(kept), comments=""
    )
    return path
