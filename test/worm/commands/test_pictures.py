"""A picture must keep every peak, and must be drawn for any run, however odd."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from worm_bringup.pictures import animation
from worm_bringup.pictures.comparison import plot_side_by_side
from worm_bringup.pictures.envelopes import Envelopes, run_colours
from worm_bringup.pictures.gait import plot_gait
from worm_bringup.pictures.run import plot_loads, plot_motion
from worm_bringup.pictures.sweep import plot_sweep
from worm_common.output.plotting import OURS, PAPER

UP_A_PIPE_AND_BACK = (
    "robot.anchor=clamp",
    "robot.segments=2",
    "course={length: 0.03, and_back: true, sections: [{slope_deg: 90}]}",
)


def test_an_envelope_keeps_a_peak_of_one_row_and_does_not_swing_with_the_gait(run):
    envelopes = Envelopes(run("course.length=null", "duration=12", source="desk", trace=True))
    lengths = -np.diff(envelopes.trace["x"], axis=1)
    assert np.ptp(envelopes.highest(lengths)[envelopes.time > 4]) < 0.05 * np.ptp(lengths)
    for row in 0, 333, -1:
        blip = np.zeros(len(lengths))
        blip[row] = 1.0
        assert envelopes.highest(blip).max() == 1.0


@pytest.mark.parametrize("overrides", [("robot.mass=50",), ("duration=0.001",), UP_A_PIPE_AND_BACK])
def test_every_picture_is_drawn_of_an_odd_run(run, tmp_path, overrides):
    result = run(*overrides, source="desk", trace=True)
    for plot in plot_motion, plot_loads, plot_gait:
        plot(result, tmp_path / f"{plot.__name__}.png")
    plot_side_by_side({"$a_": result}, tmp_path / "compare.png")
    animation.animate({"$a_": result}, tmp_path / "run.gif")
    contrasts = [np.ptp(Image.open(path).convert("L")) for path in tmp_path.iterdir()]
    assert len(contrasts) == 5 and min(contrasts) > 200


def test_the_papers_gait_keeps_its_colour_in_any_order(run):
    ours, paper = (run("duration=0.01", f"method={method}") for method in ("wave", "paper"))
    assert run_colours({"a": ours, "b": paper}) == [OURS, PAPER]
    assert run_colours({"a": paper, "b": ours}) == [PAPER, OURS]


def test_a_climb_is_labelled_as_one_on_the_way_there_and_a_descent_on_the_way_back(run):
    slopes = Envelopes(run(*UP_A_PIPE_AND_BACK, source="desk", trace=True)).slopes()
    assert slopes[[0, -1]] == pytest.approx([90, -90])


def test_a_race_does_not_dwell_on_a_winner_that_stands_still(run):
    quick = run("duration=0.01", source="desk")
    runs = {time: replace(quick, status="finished", time_s=time) for time in (22.0, 172.0)}
    times = np.array([time for time, _ in animation.frames(runs)])
    assert (times[-1], np.mean(times > 22.0) < 0.1) == (172.0, True)


def test_a_sweep_in_which_no_run_gets_there_is_drawn(tmp_path):
    rows = [{"key": str(i), "status": "stopped", "reason": "$" + "why " * i} for i in range(12)]
    plot_sweep(rows, {"key": [row["key"] for row in rows]}, tmp_path / "sweep.png")
    assert Image.open(tmp_path / "sweep.png").height > 1000  # it has grown by the reasons
