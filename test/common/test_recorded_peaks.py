"""`worm report` does not make a run look gentler than it was."""

from pathlib import Path

import numpy as np
import pytest

from worm_bringup import load_scenario, simulate
from worm_bringup.closed_loop import assembly
from worm_bringup.studies.recorded.peaks import peak_forces
from worm_bringup.studies.recorded.report import report
from worm_control.model.signals import new_command
from worm_control.sim.physics import move, new_chain

PERIOD = 0.005
LEVEL = "course.sections=[{start: 0, slope_deg: 0}]"


@pytest.mark.parametrize("delay", [0, 1, 2])
@pytest.mark.parametrize("speed", [0.15, 0.25, 0.35])
def test_a_jolt_as_a_spike_lands_is_found_though_its_cell_gives_the_mean(speed, delay):
    """The head is braked by 80 N for one sample, and rests for only the last part of it."""
    scenario = load_scenario("ramp", ["robot.segments=2", "robot.damping=0", LEVEL])
    chain = new_chain(scenario.robot, scenario.course)
    command, forces = new_command(assembly.body_of(scenario)), [0] * 5 + [80, 50, 44, 52, 47, 40]
    command.p_gains[0] = command.d_gains[0] = 0.0
    chain.speeds[0], impulses = speed, [list(chain.spike_impulses)]
    for force in forces:
        command.forces[0] = float(force)
        move(chain, command, 100.0, 0.0, PERIOD)
        impulses.append(list(chain.spike_impulses))
    times, cells = PERIOD * np.arange(len(forces)), np.diff(impulses, axis=0) / PERIOD
    samples = {"spike": (times + delay * PERIOD, cells), "actuator": (times, np.c_[forces])}
    assert cells.max() < 0.8 * chain.state.peak_spike
    found = peak_forces(samples, scenario.robot, unloaded=3.0)
    assert found == pytest.approx((chain.state.peak_spike, 80), rel=0.03)


def test_the_peaks_of_a_bag_go_on_after_the_finish_line():
    """Up to that line its actuators gave 43.7 N, and its links reached 3.91 m/s."""
    result = report(Path(__file__).parents[1] / "released" / "recording")
    assert (result.peak_actuator_n, result.peak_link_speed) == pytest.approx((47.56, 4.16), 1e-3)


def test_one_row_of_an_uneven_log_passes_a_limit_even_after_the_finish_line(tmp_path):
    (stated := tmp_path / "scenario.yaml").write_text("{robot: {segments: 4}, course: {length: 1}}")
    trace = simulate(load_scenario(stated, ["course.length=5"]), trace=True).trace
    trace["time"][-20] += 0.45 * PERIOD
    trace["spike"][-20, trace["spike"][-20].argmax()] = 110.0
    log = tmp_path / "log.csv"
    np.savetxt(log, trace.rows, delimiter=",", header=",".join(trace.names), comments="")
    result = report(log)
    assert (result.status, result.limits_passed) == ("over_limit", ["spike"])
    assert result.peak_spike_n == pytest.approx(110.0, abs=0.5)
