"""From a gait to a timed design, by either method."""

import dataclasses
import re
import time
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from jansen_leg.design import Design
from jansen_leg.fitting.candidates import Candidates
from jansen_leg.fitting.coordinate_descent import Sweep, coordinate_descent
from jansen_leg.fitting.family import ADJUSTABLE, Families
from jansen_leg.fitting.goal import Goal
from jansen_leg.fitting.limits import Limits, worst_build
from jansen_leg.fitting.retime import retimed
from jansen_leg.fitting.search import Progress, Round, improve, search
from jansen_leg.gait.target import Gait
from jansen_leg.linkage.dimensions import TABLE_1, Linkage, Placement
from jansen_leg.plane import extent
from jansen_leg.timing import Drive
from worm_common.errors import InputError
from worm_common.settings.records import SettingError, convert_key

MAX_PEOPLE = 12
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
    tolerance_mm: float

    def changes_percent(self) -> dict[str, float]:
        """Return how each dimension differs from the one that the fit started with, if any."""
        before = self.start.dimensions if self.start else {}
        after = self.design.linkage.dimensions
        return {name: 100.0 * (after[name] / size - 1.0) for name, size in before.items() if size}

    def measurements(self) -> dict[str, Any]:
        figures = self.design.figures() | worst_build(self.design, self.tolerance_mm)
        error = "profile_rms_mm" if self.design.drive == "one-shaft" else "shape_rms_mm"
        return {
            "method": self.method,
            "timed": self.timed,
            "seed": self.seed,
            "seconds": self.seconds,
            "rms_mm": figures["timed_rms_mm" if self.timed else error],
            **figures,
            "tolerance_mm": self.tolerance_mm,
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
    drive: Drive = "one-leg",
) -> Fit:
    """Fit a linkage to a gait. The same arguments give the same design.

    `timed` matches the timing at constant crank speed; otherwise the design gets a speed profile.
    To refit some lengths of `base`, pass `limits=Limits().keeping(base, "cqr")` with it.
    """
    limits = limits or Limits()
    if method == "best":
        return fit_people([gait], 0, timed, seed, limits, base, progress, drive)[0]
    limited = limits != Limits() or base is not None or drive == "one-shaft"
    _check_request(gait, method, timed, seed, limited)
    _load_kernels(gait)
    started = time.perf_counter()
    sweeps = coordinate_descent(gait.path, seed, progress)
    design = Design(*sweeps[-1], None, gait.path, gait.leg, drive)
    design = retimed(design, Goal(gait.path, False, limits))
    seconds, breaches = time.perf_counter() - started, limits.breaches(design)
    return Fit(
        design, method, timed, seed, seconds, breaches, sweeps, sweeps[0][0], limits.tolerance_mm
    )


def fit_people(
    gaits: Sequence[Gait],
    adjust: int | str = 3,
    timed: bool = False,
    seed: int = 0,
    limits: Limits | None = None,
    base: Linkage | None = None,
    progress: Progress = lambda done, total: None,
    drive: Drive = "one-leg",
) -> list[Fit]:
    """Fit one machine to several gaits. The designs differ only in mounting, timing and some bars.

    `adjust` is how many bars may differ, or which: some of c, d, k, m and n.
    """
    limits, drive = limits or Limits(), convert_key("drive", drive, Drive)
    if not 1 <= len(gaits) <= MAX_PEOPLE:
        raise InputError(f"one machine is fitted to 1 to {MAX_PEOPLE} people, not {len(gaits)}.")
    for gait in gaits:
        _check_request(gait, "best", timed, seed, False)
    adjust = _adjustable(adjust)
    _load_kernels(gaits[0])
    started = time.perf_counter()
    goals = [Goal(gait.path, timed, limits, gait.leg, drive) for gait in gaits]
    designs = search(goals, adjust, seed, base, progress)
    seconds = time.perf_counter() - started
    return [
        Fit(design, "best", timed, seed, seconds, [], [], base, limits.tolerance_mm)
        for design in designs
    ]


def _adjustable(adjust: int | str) -> int | str:
    bars = re.sub(r"[\s,;]", "", str(adjust).lower())
    if re.fullmatch("[0-5]", bars):
        return int(bars)
    if not bars or set(bars) - set(ADJUSTABLE):
        raise SettingError("adjust", f"give a number up to 5, or some of {', '.join(ADJUSTABLE)}.")
    return bars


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
    start = Families.alone(Candidates.of(TABLE_1["default"], Placement()))
    improve([Goal(gait.path, False, Limits())], start, Round(1, 8, 1.0, 0))
