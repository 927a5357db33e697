"""The paper's ranking of its gaits (eq. 7), by simulating each on 30 degrees at its f_max."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gait_manager.paper.reactive import max_frequency
from gait_manager.settings import StepGait, is_papers
from worm_common.compiling.decorators import JIT, uncompiled
from worm_common.errors import InputError
from worm_control.controller import PAPERS, new_controller
from worm_control.model.body import describe
from worm_control.model.gaits.state import PAPER, new_gait
from worm_control.model.settings import Robot, Sensors, Tracking
from worm_control.model.storage import scalars
from worm_control.sim.loop import new_loop, run_built_in
from worm_control.sim.physics import new_chain
from worm_control.sim.referee import Referee
from worm_control.sim.sensors import new_sensing
from worm_control.sim.simulator import new_simulator
from worm_control.sim.trace import Recording, new_trace
from worm_control.sim.world import Course, Section

MAX_RANKED_SEGMENTS = 40
TABLE_1 = (
    StepGait((1,), "r"),
    StepGait((2, 3), "r"),
    StepGait((0, 1, 2), "r"),
    StepGait((6, 7, 8, 9), "l"),
    StepGait((2, 3, 4, 5, 6), "l"),
    StepGait((0, 5, 6, 7, 8, 9), "l"),
    StepGait((2, 3, 4, 5, 6, 7, 8), "l"),
    StepGait((1, 2, 3, 4, 5, 6, 7, 8), "l"),
    StepGait((1, 2, 3, 4, 5, 6, 7, 8, 9), "l"),
)
_COURSE = Course(length=None, sections=(Section(0.0, 30.0),))
_PERIODS = 3  # in the transient part, and again in the stationary part
_SAMPLES_PER_STEP = 64
_LOAD_WEIGHT = 4.0
_WORKERS = "threads" if JIT else "processes"  # compiled code releases the interpreter lock


@dataclass(frozen=True)
class RankedGait:
    """`score` is 1 for the best among gaits with as many resting segments, and grows from there."""

    resting: tuple[int, ...]
    direction: str
    adjacent: bool
    score: float


def rank_gaits(
    robot: Robot,
    tracking: Tracking | None = None,
    adjacent: bool = False,
    counts: Iterable[int] = (),
    rotations: int = 12,
    progress: Callable[[float, float], None] | None = None,
) -> list[RankedGait]:
    """Rank blocks of resting segments and, unless `adjacent`, evenly spread sets, on all cores.

    Each set is tried in both directions, from at most `rotations` evenly spaced places.
    """
    from joblib import Parallel, delayed

    count = robot.segments
    check_size(robot)
    blocks: dict[StepGait, bool] = {}
    for resting in counts or range(1, count):
        most = 1 if adjacent else min(resting, count - resting)
        for waves in sorted({1, min(2, most), min(3, most), most}):
            for shift in {k * count // rotations for k in range(rotations)}:
                first = sorted((i + shift) % count for i in _spread_out(count, waves, resting))
                blocks.setdefault(StepGait(tuple(first), "r"), waves == 1)
                blocks.setdefault(StepGait(tuple(first), "l"), waves == 1)
    jobs = (delayed(_weigh)(robot, tracking or Tracking(), gait) for gait in blocks)
    costs = np.empty((len(blocks), 2))
    for done, cost in enumerate(Parallel(-1, prefer=_WORKERS, return_as="generator")(jobs)):
        costs[done] = cost
        if progress:
            progress(done + 1, len(blocks))
    sizes, scores = np.array([len(gait.resting) for gait in blocks]), np.empty(len(blocks))
    for size in set(sizes):
        combined = (costs[sizes == size] / costs[sizes == size].min(axis=0)).mean(axis=1)
        scores[sizes == size] = combined / combined.min()
    ranked = [
        RankedGait(gait.resting, gait.direction, is_block, float(score))
        for (gait, is_block), score in zip(blocks.items(), scores, strict=True)
    ]
    return sorted(ranked, key=lambda gait: (len(gait.resting), gait.score))


def check_size(robot: Robot) -> None:
    if (count := robot.segments) > MAX_RANKED_SEGMENTS:
        raise InputError(
            f"robot.segments: the ranking takes up to {MAX_RANKED_SEGMENTS}, got {count}. "
            "For the paper's method, give `gait` or `transition.gaits`."
        )


def best_gaits(robot: Robot, tracking: Tracking, counts: Sequence[int]) -> list[StepGait]:
    """Return the paper's gait for each count: Table 1's for its own robot, else the best block."""
    if is_papers(robot):
        return [TABLE_1[resting - 1] for resting in counts]
    rotations = 10 if robot.segments <= 16 else 4
    ranked = rank_gaits(robot, tracking, adjacent=True, counts=counts, rotations=rotations)
    best = {len(gait.resting): gait for gait in reversed(ranked)}
    return [StepGait(best[n].resting, "r" if best[n].direction == "r" else "l") for n in counts]


def _spread_out(segments: int, waves: int, resting: int) -> list[int]:
    """Return `resting` segments in `waves` blocks, spread as evenly as the count allows."""
    moving = segments - resting
    return [
        index + wave * moving // waves
        for wave in range(waves)
        for index in range(wave * resting // waves, (wave + 1) * resting // waves)
    ]


def _weigh(robot: Robot, tracking: Tracking, gait: StepGait) -> list[float]:
    """Return W for the transient and the stationary part, in the units of the paper's robot."""
    count, stroke = robot.segments, robot.max_strain * robot.rest_length
    pace = count * uncompiled(max_frequency)(count, float(len(gait.resting)), stroke, 0.5)
    sensors = Sensors.ideal(min(max(_SAMPLES_PER_STEP * pace, 20.0), 2e4))
    body = describe(robot, sensors)
    samples = round(_PERIODS * count / pace / body.period)
    chain = new_chain(robot, _COURSE)
    loop = new_loop(
        new_simulator(body, robot, chain, new_sensing(robot, sensors, chain), True, math.inf),
        new_controller(robot, body, PAPERS, tracking, math.inf),
        new_gait(body, PAPER),
        scalars(Referee(math.inf, math.inf, math.inf, 0.0, slide_time=math.inf)),
        new_trace(count, body.period, samples),
        lead=0.0,
    )
    order = loop.order.header
    order.pace, order.stroke, order.at_period_end = pace, stroke, True
    order.direction = 1 if gait.direction == "l" else -1
    order.steps = count
    loop.order.pattern[:count] = [float(i not in gait.resting) for i in range(count)]
    costs = []
    for _ in ("transient", "stationary"):
        loop.trace.state.count = 0
        run_built_in(loop, samples)
        part = Recording(loop.trace.rows[: loop.trace.state.count], count)
        loads = part["spike"].max(axis=0).sum() + np.abs(part["actuator"]).max(axis=0).sum()
        costs.append(part["gain"].max() * robot.rest_length + _LOAD_WEIGHT * loads)
    return costs
