"""Gaits and the inverse dynamics, for any number of segments."""

import numpy as np
import pytest
from gait_manager.candidates import candidates, spread_out
from hypothesis import given
from hypothesis import strategies as st
from worm_control.dynamics import inverse_dynamics, segment_motion, share_load
from worm_control.gaits import PAPER, WAVE, advance_gait, new_gait, settle

from worm_control.model.body import describe
from worm_control.model.settings import Robot, Sensors
from worm_control.model.signals import new_motion, new_order
from worm_control.model.storage import vector, zeros

STEP = 0.01


class Walker:
    def __init__(self, segments, kind, stroke):
        self.body = describe(Robot(segments), Sensors())
        self.gait, self.order, self.motion = (
            new_gait(self.body, kind),
            new_order(self.body),
            new_motion(self.body),
        )
        header = self.order.header
        header.stroke, header.pace, header.rise, header.fall = stroke, 4.0, 10.0, 10.0

    def rest(self, indices):
        self.order.resting[:] = [float(i in indices) for i in range(self.body.segments)]

    def choose(self, choice):
        gaits = candidates(self.body, WAVE, 0.4)
        waves, resting, _ = gaits[choice % len(gaits)]
        self.rest(spread_out(self.body.segments, waves, resting))
        return resting

    def go(self, count, step=STEP):
        """Return the lengths, rates, accelerations and segment speeds at each sample."""
        rows, speeds = [], zeros(self.body.segments)
        for _ in range(count):
            advance_gait(self.gait, self.order, step, self.motion)
            segment_motion(self.motion.rates, self.motion.accelerations, speeds, zeros(len(speeds)))
            rows.append([np.array(values) for values in (*self.motion, speeds)])
        return map(np.array, zip(*rows, strict=True))


@given(st.integers(3, 41), st.integers(0, 99))
def test_a_wave_keeps_its_momentum_constant(segments, choice):
    walker = Walker(segments, WAVE, 0.7)
    resting = walker.choose(choice)
    settle(walker.gait, walker.order)
    walker.gait.header.pace = 4.0
    *_, speeds = walker.go(120)
    assert speeds[25:].sum(axis=1) == pytest.approx(0.7 * 4 * (segments - resting))


@given(
    st.integers(3, 24),
    st.lists(st.tuples(st.integers(0, 99), st.booleans()), min_size=2, max_size=4),
)
def test_any_start_stop_or_change_of_wave_is_smooth_and_in_range(segments, changes):
    walker, parts = Walker(segments, WAVE, 0.7), []
    for choice, stops in changes:
        walker.choose(choice)
        walker.order.header.pace = 0.0 if stops else 4.0
        parts.append(list(walker.go(150 + choice, 0.004)))
    lengths, rates, accelerations, _ = map(np.vstack, zip(*parts, strict=True))
    assert np.abs(lengths - 1).max() <= 0.35 + 1e-9
    assert np.diff(lengths, axis=0) == pytest.approx(0.002 * (rates[1:] + rates[:-1]), abs=1e-4)
    assert np.diff(rates, axis=0) == pytest.approx(
        0.002 * (accelerations[1:] + accelerations[:-1]), abs=0.02
    )


def test_a_wave_grows_to_its_whole_stroke_from_a_relaxed_body():
    walker = Walker(10, WAVE, 0.76)
    walker.rest({0, 1, 5, 6})
    lengths, *_, speeds = walker.go(800)
    assert np.ptp(lengths[-200:], axis=0) == pytest.approx([0.76] * 9, abs=1e-3)
    assert speeds[-1].mean() == pytest.approx(0.76 * 4 * 0.6)


@given(st.sets(st.integers(0, 6), min_size=1, max_size=6), st.sampled_from([1, -1]))
def test_the_papers_gait_returns_to_rest_length_at_the_speed_of_eq_11(resting, direction):
    walker = Walker(7, PAPER, 0.4)
    walker.rest(resting)
    walker.order.header.direction, walker.order.header.at_period_end = direction, True
    lengths, *_, speeds = walker.go(175)
    assert lengths[-1] == pytest.approx([1] * 6)
    assert speeds.mean() == pytest.approx((7 - len(resting)) * 0.4 * 4 / 7, rel=1e-3)
    assert set(np.flatnonzero(speeds[37] < 1e-9)) == {(i + direction) % 7 for i in resting}


@given(
    st.lists(
        st.tuples(st.floats(0.1, 10), st.floats(-50, 50), st.booleans()), min_size=3, max_size=30
    )
)
def test_inverse_dynamics_gives_each_segment_its_demand_and_loads_only_anchors(segments):
    drags, demands, anchors = (np.array(column, float) for column in zip(*segments, strict=True))
    anchors[1] = 1.0
    shares, tensions = zeros(len(drags)), zeros(len(drags) - 1)
    share_load(vector(drags), vector(anchors), int(anchors.sum()), shares)
    reactions = inverse_dynamics(vector(demands), shares, tensions) * np.array(shares)
    assert -np.diff([0, *tensions, 0]) + reactions == pytest.approx(demands, abs=1e-9)
    assert not reactions[anchors == 0].any()
