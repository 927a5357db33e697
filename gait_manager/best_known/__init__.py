"""The best known speed of a robot on steady ground: the yardstick of our manager.

It shares no code with the manager. It knows the robot's mechanics and limits, and nothing of
sensors, backlash, starting or stopping.
"""

import contextlib
import functools
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from gait_manager.best_known.crawler import Crawler, crawler_of
from worm_common.compiling.cache import cache_folder
from worm_common.files import write_whole
from worm_control.model.settings import Robot


class BestKnown(NamedTuple):
    speed: float  # [m/s]
    period: float  # [s]
    schedule: str  # who holds when, in words


def best_known(
    robot: Robot, slope_deg: float, friction: float, heading: int = 1
) -> BestKnown | None:
    """Return the fastest periodic gait found, or None if none crawls."""
    return best_known_for(crawler_of(robot, slope_deg, friction, heading))


@functools.lru_cache(maxsize=1024)
def best_known_for(crawler: Crawler) -> BestKnown | None:
    """Search, unless the result is in the user's cache."""
    folder = cache_folder(f"best-known-{_version()}")
    path = folder and folder / f"{hashlib.sha256(repr(crawler).encode()).hexdigest()[:32]}.json"
    if path:
        with contextlib.suppress(OSError, ValueError, TypeError):
            kept = json.loads(path.read_bytes())
            return None if kept is None else BestKnown(**kept)
    from gait_manager.best_known.search import fastest  # scipy is slow to import

    gait = fastest(crawler)
    best = gait and BestKnown(
        gait.speed, float(gait.period), gait.schedule.describe(crawler.segments)
    )
    if path:
        with contextlib.suppress(OSError):
            write_whole(path, json.dumps(best and best._asdict()))
    return best


@functools.cache
def _version() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
