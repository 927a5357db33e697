"""A whole routine, and stopping it anywhere."""

import numpy as np
import pytest
from lift.random_bodies import random_body, random_task

from lift_planner import PAPER_BODY, ImpossibleError, JointMap, Lifter, Pace, Scene, Surface, Task
from lift_planner.execution.braking import Brakes
from lift_planner.execution.hand import Hand
from lift_planner.execution.parking import Whereabouts
from lift_planner.execution.player import HORIZON, LEAD, Following, Player
from lift_planner.execution.routine import Held, Mover, Situation
from lift_planner.task.scene import Block
from lift_planner.task.workspace import Box, box_gap
from worm_common.errors import InputError

ERECT = np.radians(PAPER_BODY.end_posture_deg)
JOINTS = JointMap(PAPER_BODY)


def routine_for(body=PAPER_BODY, posture=ERECT, held=None, payload=20, load=(0.4, 0.197)):
    """Return the fastest routine, which is the hardest to brake."""
    mover = Mover(body, Pace(fastest=True), Task(collisions=False))
    return mover.lift(Situation(posture, held), payload, load)


@pytest.fixture(scope="module")
def routine():
    return routine_for()


def test_a_second_lift_first_puts_the_old_load_back(routine):
    held = routine.stages[-1].held
    second = routine_for(held=held, payload=45, load=(0.3, 0.1))
    stages = [(stage.name, stage.lifter.payload) for stage in second.stages]
    expected = ["lowering", "releasing", "reaching", "gripping", "lifting"]
    assert stages == list(zip(expected, [20, 0, 0, 45, 45], strict=True))
    assert second.stages[0].motion.angles[-1] == pytest.approx(held.grip)
    whole = second.trajectory()
    speeds = np.abs(np.diff(whole.angles, axis=0)) / np.diff(whole.times)[:, None]
    assert speeds.max() <= np.radians(240)


def test_a_load_goes_onto_a_shelf_and_the_robot_can_park_from_anywhere_on_the_way():
    task = Task((0.5, 1.25), scene=Scene(shelves=[Surface((0.4, 0.9), 1.1)]))
    mover = Mover(PAPER_BODY, Pace(), task)
    routine = mover.lift(Situation(ERECT), 20, (0.4, 0.15))
    assert [stage.name for stage in routine.stages] == [
        "reaching",
        "gripping",
        "lifting",
        "releasing",
    ]
    held, angles = routine.stages[2].held, routine.lift.angles
    placed = Situation(angles[-1], None, held.left_at(PAPER_BODY, angles[-1], 0.0))
    sagging = np.radians([-0.3, 0.0, -0.7, -0.4, 0.0])
    for now in (placed, *(Situation(angles[k] + sagging, held) for k in (40, 200, -40))):
        parking = mover.park(now, held.grip)
        assert parking.stages[-1].held is None
        assert parking.trajectory().angles[-1] == pytest.approx(held.grip)


def test_a_second_box_is_never_driven_into_the_first():
    task = Task((0.5, 1.25), scene=Scene(shelves=[Surface((0.4, 0.9), 1.1)]))
    first = (Block("an earlier box", 0.5 + 1.25j, 0.15 + 0.15j),)
    with pytest.raises(ImpossibleError, match=r"an earlier box overlap by 0\.3 m.*call release"):
        Mover(PAPER_BODY, Pace(), task).lift(Situation(ERECT, None, first), 20, (0.4, 0.15))


def test_a_lift_goes_round_a_box_that_was_left_in_its_way():
    mover = Mover(PAPER_BODY, Pace(), Task())

    def hand_path(left):
        lift = mover.lift(Situation(ERECT, None, left), 10, (0.4, 0.15)).lift
        return lift.lifter.points(lift.angles)[:, -1] @ [1, 1j]

    free = hand_path(())
    crossed = free[np.abs(free.imag - 1.0).argmin()]
    other = Block("an earlier box", crossed + 0.27, 0.15 + 0.15j)
    assert box_gap(free, Box(0.15 + 0.15j), other).min() < -0.02
    assert box_gap(hand_path((other,)), Box(0.15 + 0.15j), other).min() > 0.0


def test_a_box_at_knee_height_gets_a_grip_that_the_robot_can_reach():
    routine = Mover(PAPER_BODY, Pace(), Task()).lift(Situation(ERECT), 20, (0.45, 0.6))
    knee, *_, hand = routine.lift.lifter.points(routine.lift.angles[0])[1:]
    assert hand == pytest.approx([0.45, 0.6], abs=1e-3) and knee[0] < 0.3


def test_the_boxes_that_were_let_go_outlive_the_process(tmp_path):
    left = (Block("an earlier box", 0.5 + 1.25j, 0.15 + 0.1j),)
    Whereabouts(PAPER_BODY.joints, tmp_path, tmp_path, False).note_left(left)
    assert Whereabouts(PAPER_BODY.joints, tmp_path, tmp_path, False).left == left


def test_it_parks_in_another_crouch_if_a_box_now_stands_in_its_grip():
    grip, mover = np.radians([60, 105, -130, -105, 10]), Mover(PAPER_BODY, Pace(), Task())
    left = Held(20, grip, (0.3, 0.3)).left_at(PAPER_BODY, grip, 0.0)
    with pytest.raises(ImpossibleError, match="and an earlier box would meet on arrival"):
        mover.park(Situation(ERECT, None, left), grip, exactly=True)
    points = Lifter(PAPER_BODY, 0).points(
        mover.park(Situation(ERECT, None, left), grip).trajectory().angles
    )
    assert points[-1, 3, 1] < 0.8
    knee, corner = points[:, 1], [0.25, 0.347]
    assert np.linalg.norm(knee - corner, axis=1).min() > 0.08


def test_a_heavy_grip_is_balanced_before_the_load_is_taken_up():
    grip = routine_for(payload=60).lift.angles[0]
    for payload in (0, 60):
        lifter = Lifter(PAPER_BODY, payload)
        assert lifter.clearance(lifter.statics(grip).zmp) > 0.0199


def test_a_robot_halted_past_its_margin_can_still_leave():
    leaning = np.radians([92.8, 0, 0, 0, 0])
    empty = Lifter(PAPER_BODY, 0)
    assert 0.0 < empty.clearance(empty.statics(leaning).zmp) < 0.02
    assert routine_for(posture=leaning).trajectory().angles[0] == pytest.approx(leaning)


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
def test_braking_from_any_waypoint_keeps_every_limit(routine, seed):
    if seed is not None:
        random = np.random.default_rng(seed)
        body = random_body(random, links=5)
        payload, posture = random_task(random, body)
        load = Lifter(body, 0).points(posture)[-1]
        routine = routine_for(body, np.radians(body.end_posture_deg), None, payload / 4, load)
    brakes = Brakes(routine)
    lifting_from = brakes.motion.duration - routine.stages[-1].motion.duration
    for last in range(1, len(brakes.motion.times), 3):
        motion, in_plan = brakes.stopping(last - 1, last)
        lifter = routine.stages[-1 if in_plan[0] > lifting_from - 0.3 else 0].lifter
        loads = lifter.dynamics(*motion.at(np.linspace(*motion.times[[0, -1]], 400)))
        assert lifter.clearance(loads.zmp).min() > 0.0
        assert loads.ratios.max() < 1.005
        assert loads.floor_force.min() > 0.19 * lifter.weight
        assert motion.speeds[-1] == pytest.approx(0.0, abs=1e-9)
        assert motion.duration < 1.5


def test_a_stop_ends_on_the_path_short_of_its_end(routine):
    player = Player(routine, Brakes(routine), 100.0, Following())
    lifting = 100.0 + LEAD + routine.trajectory().duration - 0.9
    sent = player.command(lifting)
    assert sent.times[0] <= lifting and sent.times[-1] > lifting + HORIZON
    player.stop()  # as the drives do when no other command comes
    assert player.finished(lifting + 2.0)
    assert player.state(lifting + 2.0)[0] == pytest.approx(sent.angles[-1])
    assert np.abs(sent.angles[-1] - ERECT).max() > 0.1
    assert player.stage(lifting + 2.0).name == "lifting"


def test_lag_is_allowed_and_a_dead_drive_is_named(routine):
    player = Player(routine, Brakes(routine), 0.0, Following())
    for now in np.arange(0.0, 3.0, 0.05):
        assert not player.straying(now, JOINTS, player.state(now - 0.1)[0])
    stuck = player.state(0.6)[0]
    stuck[1] = 0.0
    assert player.straying(0.6, JOINTS, stuck).startswith("knee is")


def test_the_load_in_hand_outlives_the_process_but_not_a_change_of_body(tmp_path):
    file, grip = tmp_path / "robot" / "hand.yaml", np.radians([60, 105, -130, -105, 10])
    Hand(PAPER_BODY.joints, file).take(Held(20.0, grip, (0.3, 0.2)))
    held = Hand(PAPER_BODY.joints, file).held
    assert (held.payload, held.grip.tolist(), held.box) == (20.0, grip.tolist(), (0.3, 0.2))
    with pytest.raises(InputError, match=r"another body's\. If the hand is empty, delete"):
        Hand(["ankle", "hip"], file)
