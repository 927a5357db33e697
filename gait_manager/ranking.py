"""The paper's ranking of its gaits: which are tried, and their scores by its measure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gait_manager.paper.measure import weigh
from gait_manager.settings import StepGait, is_papers
from worm_common.errors import InputError
from worm_control.model.settings import Robot, Tracking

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
_MOST_PLACES = 12
"""That a set starts from. A longer body gets fewer: they cost more, and differ by about 1%."""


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
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> list[RankedGait]:
    """Rank blocks of resting segments and, unless `adjacent`, evenly spread sets.

    Each set is tried in both directions, from evenly spaced places.
    """
    check_size(robot)
    count = robot.segments
    places = min(max(_MOST_PLACES**3 // count**2, 1), _MOST_PLACES)
    blocks: dict[StepGait, bool] = {}
    for resting in counts or range(1, count):
        most = 1 if adjacent else min(resting, count - resting)
        for waves in sorted({1, min(2, most), min(3, most), most}):
            for shift in {k * count // places for k in range(places)}:
                first = sorted((i + shift) % count for i in _spread_out(count, waves, resting))
                blocks.setdefault(StepGait(tuple(first), "r"), waves == 1)
                blocks.setdefault(StepGait(tuple(first), "l"), waves == 1)
    costs = weigh(robot, tracking or Tracking(), list(blocks), progress)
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
    ranked = rank_gaits(robot, tracking, adjacent=True, counts=counts)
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
