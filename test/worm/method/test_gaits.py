"""Gaits and the sharing of loads, for any number of segments."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from worm_control import Robot, Sensors
from worm_control.model.body import describe
from worm_control.model.forces import fits, new_loads, segment_speeds, share_load
from worm_control.model.gaits.gait import advance_gait
from worm_control.model.gaits.state import PAPER, WAVE, new_gait
from worm_control.model.reference import append, motion_at, new_reference
from worm_control.model.signals import new_estimate, new_motion, new_order
from worm_control.model.storage import zeros

WAVES = [0, 0, 1], [0, 0, 1, 1, 1], [0, 0, 0, 0.5, 1, 1, 0.5], [0, 0, 1 / 3, 2 / 3, 1, 2 / 3, 1 / 3]


class Walker:
    def __init__(self, segments, kind, stroke, **robot):
        self.body = describe(Robot(segments, **robot), Sensors())
        self.gait, self.order = new_gait(self.body, kind), new_order(self.body)
        self.motion, self.estimate = new_motion(self.body), new_estimate(Robot(segments))
        header = self.order.header
        header.stroke, header.pace, header.rise, header.fall = stroke, 4.0, 10.0, 10.0

    def follow(self, pattern, spacing=1):
        self.order.header.spacing = spacing
        self.order.header.steps, self.order.header.ends = len(pattern), 0
        self.order.pattern[: len(pattern)] = list(map(float, pattern))

    def together(self, ends, link_speed, acceleration):
        header = self.order.header
        header.ends, header.link_speed, header.coasting = ends, link_speed, 3.0
        header.push = header.turn = acceleration

    def go(self, count, step=0.01):
        """Return the lengths, rates, clamps and segment speeds at each sample."""
        rows, speeds, motion = [], zeros(self.body.segments), self.motion
        for _ in range(count):
            advance_gait(self.gait, self.order, step, motion)
            segment_speeds(motion.rates, motion.clamps, self.estimate, speeds)
            rows.append(
                [np.array(x) for x in (motion.lengths, motion.rates, motion.clamps, speeds)]
            )
        return map(np.array, zip(*rows, strict=True))


@given(st.integers(1, 3), st.sampled_from(WAVES))
def test_whole_waves_grow_to_their_stroke_and_keep_the_momentum_constant(waves, pattern):
    walker = Walker(waves * len(pattern), WAVE, 0.7)
    walker.follow(pattern)
    lengths, *_, speeds = walker.go(100 * len(pattern) * waves**2)
    assert speeds[-50:].mean(axis=1) == pytest.approx(0.7 * 4 * np.mean(pattern))
    assert lengths[-200:].min(axis=0) == pytest.approx(0.65, abs=1e-3)


@given(
    st.integers(3, 24),
    st.lists(st.tuples(st.integers(0, 99), st.booleans()), min_size=2, max_size=4),
)
def test_any_start_stop_or_change_of_wave_is_smooth_and_in_range(segments, changes):
    walker, parts = Walker(segments, WAVE, 0.7), []
    for choice, stops in changes:
        walker.follow(WAVES[choice % len(WAVES)])
        walker.order.header.pace = 0.0 if stops else 4.0
        parts.append(list(walker.go(150 + choice, 0.004)))
    lengths, rates, *_ = map(np.vstack, zip(*parts, strict=True))
    assert np.abs(lengths - 1).max() <= 0.35 + 1e-9
    assert np.diff(lengths, axis=0) == pytest.approx(0.002 * (rates[1:] + rates[:-1]), abs=1e-4)
    assert np.abs(np.diff(rates, axis=0)).max() <= 0.004 * (2 * 0.7 * 4**2 + 0.7 * 10)


@given(st.integers(3, 12), st.integers(100, 400))
def test_a_spaced_wave_changes_on_the_move_and_a_second_change_waits(segments, samples):
    first, second = [0, 0, 0, 0.5, 0.5], [0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5]
    walker, parts = Walker(segments, WAVE, 0.7), []
    for pattern, count in (first, samples), (second, 130), (first, 130), (second, 2500):
        walker.follow(pattern, spacing=2)
        parts.append(list(walker.go(count)))
    lengths, rates, *_ = map(np.vstack, zip(*parts, strict=True))
    assert np.abs(lengths - 1).max() <= 0.35 + 1e-9
    assert np.diff(lengths, axis=0) == pytest.approx(0.005 * (rates[1:] + rates[:-1]), abs=3e-4)
    assert walker.gait.state.period_steps == len(second)


@given(st.integers(2, 12), st.booleans())
def test_the_gentlest_wave_moves_one_segment_at_a_time(segments, clamps):
    walker = Walker(segments, WAVE, 0.7, anchor="clamp" if clamps else "spike")
    walker.follow([0] * (2 * segments - 1) + [1], spacing=2)
    list(walker.go(50 * segments**2))
    lengths, _, closed, speeds = walker.go(50 * segments)
    assert (np.abs(speeds) > 1e-6).sum(axis=1).max() == 1
    assert not ((np.abs(speeds) > 1e-6) & (closed > 0)).any()
    assert np.abs(lengths - 1).max() <= 0.35 + 1e-9
    assert speeds.mean() == pytest.approx(0.7 * 4 / (2 * segments), rel=1e-2)


@given(st.integers(2, 20), st.integers(1, 3), st.floats(0.2, 1.0))
def test_all_links_together_keep_their_bounds_and_gear_up_the_link_speed(segments, ends, speed):
    ends = min(ends, segments // 2)
    walker = Walker(segments, WAVE, 0.7)
    walker.together(ends, speed, 5.0)
    lengths, rates, _, speeds = walker.go(800)
    assert np.abs(lengths - 1).max() <= 0.35 + 1e-9
    assert np.abs(rates).max() <= speed * 1.01
    assert np.abs(np.diff(rates, axis=0)).max() <= 0.01 * 5.0 * 1.5
    assert speeds.mean(axis=1).max() == pytest.approx((segments + 1 - 2 * ends) / 2 * speed, 0.01)
    walker.order.header.pace = 0.0
    *_, speeds = walker.go(600)
    assert (speeds[-1].any(), walker.gait.state.steps) == (False, 0)


@pytest.mark.parametrize("heading", [1, -1])
@pytest.mark.parametrize("together", [True, False])
def test_one_clamp_is_always_closed_and_each_opens_before_its_segment_moves(heading, together):
    walker = Walker(6, WAVE, 0.7, anchor="clamp", clamp_time=0.05)
    walker.order.header.heading = heading
    walker.together(1, 1.0, 5.0) if together else walker.follow([0, 0, 0, 1, 1, 1])
    _, _, clamps, speeds = walker.go(600)
    moving = np.abs(speeds) > 1e-9
    assert clamps.any(axis=1).all()
    assert not any((moving[4:] & (clamps[lead : lead - 4] > 0)).any() for lead in range(4))
    assert (heading * speeds).min() >= -1e-9
    assert heading * speeds.mean() > 0.5


@given(st.sets(st.integers(0, 6), min_size=1, max_size=6), st.sampled_from([1, -1]))
def test_the_papers_gait_returns_to_rest_length_at_the_speed_of_eq_11(resting, direction):
    walker = Walker(7, PAPER, 0.4)
    walker.follow([i not in resting for i in range(7)])
    walker.order.header.direction, walker.order.header.at_period_end = direction, True
    lengths, *_, speeds = walker.go(175)
    assert lengths[-1] == pytest.approx([1] * 6)
    assert speeds.mean() == pytest.approx((7 - len(resting)) * 0.4 * 4 / 7, rel=1e-3)
    assert set(np.flatnonzero(speeds[37] < 1e-9)) == {(i + direction) % 7 for i in resting}


def test_an_anchor_with_more_drag_is_not_pushed_forward():
    """That drag may be gone at a crest, and the segment would then run away."""
    loads = new_loads(3)
    loads.most[:], loads.least[:] = [2.0, 2.0, 9.0], [2.0, -50.0, -50.0]
    loads.slackest[:], loads.tightest[:] = [-99.0] * 2, [99.0] * 2
    assert fits(loads)
    share_load(loads)
    assert list(loads.tensions) == pytest.approx([-2, -1])


@pytest.mark.parametrize("seed", range(40))
def test_loads_fit_just_when_a_linear_program_finds_tensions(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 12))
    most = random.uniform(-10, 20, count)
    least = most - random.uniform(20, 60, count) * (random.uniform(size=count) < 0.4)
    loads = new_loads(count)
    loads.least[:], loads.most[:] = least.tolist(), most.tolist()
    loads.slackest[:], loads.tightest[:] = [-25.0] * (count - 1), [25.0] * (count - 1)
    net = np.eye(count, count - 1, -1) - np.eye(count, count - 1)
    program = linprog(
        np.zeros(count - 1), np.vstack([net, -net]), [*most, *-least], bounds=(-25, 25)
    )
    assert fits(loads) == program.success
    if program.success:
        share_load(loads)
        forces = net @ np.array(loads.tensions)
        assert (np.clip(forces, least, most), max(map(abs, loads.tensions)) <= 25) == (
            pytest.approx(forces),
            True,
        )


@given(st.integers(3, 12), st.floats(0.3, 9.0), st.floats(0.1, 2.0), st.integers(50, 400))
def test_a_flight_between_clamps_is_short_and_a_stop_ends_clamped(segments, drag, push, samples):
    """Guards against a body that loses its speed in flight, and slides down with open clamps."""
    walker = Walker(segments, WAVE, 0.7, anchor="clamp", clamp_time=0.05)
    walker.together(1, 1.0, 8.0)
    header = walker.order.header
    header.flies, header.coasting, header.push = True, drag, push
    _, _, going, _ = walker.go(samples)
    header.push *= 0.3
    _, _, pushing_less, _ = walker.go(samples)
    header.pace = 0.0
    _, rates, stopping, _ = walker.go(4000)
    held = np.flatnonzero(np.vstack([going, pushing_less, stopping]).any(axis=1))
    assert np.diff(held).max() * 0.01 <= 0.05 + 3 * 1.0 / 8.0
    assert (stopping[-1].all(), rates[-1].any()) == (True, False)


def test_a_pattern_that_comes_at_too_high_a_pace_keeps_the_links_speed():
    walker = Walker(9, WAVE, 0.7)
    walker.order.header.link_speed = 1.0
    walker.follow(WAVES[3])
    list(walker.go(600))
    walker.follow(WAVES[0])
    _, rates, *_ = walker.go(600)
    assert np.abs(rates).max() == pytest.approx(1.0)


def test_a_reference_that_rests_at_a_sample_has_no_direction_there():
    """A rate of -1e-16 once turned the friction of a whole body around."""
    body = describe(Robot(), Sensors())
    reference, motion = new_reference(body), new_motion(body)
    for rate in 0.0, 0.0, 1.0:
        motion.rates[0] = rate
        append(reference, motion)
    for round_off in -1e-12, 1e-12:
        motion_at(reference, body.period + round_off, motion)
        assert motion.rates[0] == 0.0
