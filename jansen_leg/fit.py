"""From a gait to a timed design, by either method."""

import dataclasses
import time
from typing import Any, Literal

import numpy as np

from jansen_leg.design import Design
from jansen_leg.fitting.crank import with_timing
from jansen_leg.fitting.problem import Goal
from jansen_leg.fitting.report import Sweep, coordinate_descent
from jansen_leg.fitting.search import Progress, Round, improve, search
from jansen_leg.fitting.starts import draw_starts
from jansen_leg.limits import Limits
from jansen_leg.linkage import TABLE_1, Linkage
from jansen_leg.plane import extent
from jansen_leg.target import Gait
from worm_common.errors import InputError

Method = Literal["best", "report"]
_FARTHEST_OUT_OF_REACH = 0.15
"""Share of a path's size. Past it, the lengths are wrong or the hip is not the origin."""


@dataclasses.dataclass(frozen=True)
class Fit:
    """`breaches` are the limits that the design breaks, which only the report's method can do."""

    design: Design
    method: Method
    timed: bool
    seed: int
    seconds: float
    breaches: list[str]
    sweeps: list[Sweep]
    start: Linkage | None

    def changes_percent(self) -> dict[str, float]:
        """Return how each dimension differs from the one that the fit started with, if any."""
        before = self.start.dimensions if self.start else {}
        after = self.design.linkage.dimensions
        return {name: 100.0 * (after[name] / size - 1.0) for name, size in before.items() if size}

    def measurements(self) -> dict[str, Any]:
        figures = self.design.figures()
        return {
            "method": self.method,
            "timed": self.timed,
            "seed": self.seed,
            "seconds": self.seconds,
            "rms_mm": figures["timed_rms_mm" if self.timed else "shape_rms_mm"],
            **figures,
            "breaches": self.breaches,
            "changes_percent": self.changes_percent(),
        }


def fit_linkage(
    gait: Gait,
    method: Method = "best",
    timed: bool = False,
    seed: int = 0,
    limits: Limits | None = None,
    base: Linkage | None = None,
    progress: Progress = lambda done, total: None,
) -> Fit:
    """Fit a linkage to a gait. The same arguments give the same design.

    `timed` matches the timing at constant crank speed; otherwise the design gets a speed profile.
    To refit some lengths of `base`, pass `limits=Limits().keeping(base, "cqr")` with it.
    """
    limits = limits or Limits()
    _check_request(gait, method, timed, seed, limits != Limits() or base is not None)
    _load_kernels(gait)
    started = time.perf_counter()
    sweeps: list[Sweep] = []
    if method == "report":
        sweeps = coordinate_descent(gait.path, seed, progress)
        design = Design(*sweeps[-1], target=gait.path, leg=gait.leg)
    else:
        design = search(Goal(gait.path, timed, limits, gait.leg), seed, base, progress)
    if not timed:
        design = with_timing(design, gait.path)
    breaches = limits.breaches(design.linkage, design.placement, gait.path, gait.leg)
    seconds, start = time.perf_counter() - started, sweeps[0][0] if sweeps else base
    return Fit(design, method, timed, seed, seconds, breaches, sweeps, start)


def _check_request(gait: Gait, method: str, timed: bool, seed: int, limited: bool) -> None:
    if method not in ("best", "report"):
        raise InputError(f"no method `{method}`. Choose best or report.")
    if method == "report" and (timed or limited):
        raise InputError("the report's method takes no timing, limits or design: use method best.")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, got {seed}.")
    farthest = np.abs(gait.path).max()
    if gait.leg and farthest - gait.leg.reach > _FARTHEST_OUT_OF_REACH * extent(gait.path):
        raise InputError(
            f"the path goes {farthest:.3f} m from the hip, but thigh and shank reach only"
            f" {gait.leg.reach:.3f} m. Check both lengths, and that the hip is the path's origin."
        )


def _load_kernels(gait: Gait) -> None:
    """Compile, or load the machine code, before the clock starts."""
    goal = Goal(gait.path, False, Limits())
    improve(goal, draw_starts(goal, 4, np.random.default_rng(0)), Round(1, 8, 1.0, 0))
    TABLE_1["default"].geometry()
