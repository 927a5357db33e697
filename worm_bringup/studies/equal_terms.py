"""Our method held to the peak link speed, and to the mean power, of the paper's."""

from worm_bringup.closed_loop.result import Result
from worm_bringup.closed_loop.simulation import simulate
from worm_bringup.studies.cases import Case, Study
from worm_bringup.studies.comparison import (
    EQUAL_LINK_SPEED,
    EQUAL_POWER,
    OURS,
    PAPERS,
    STAND_IN,
    Comparison,
)

_POWER_TRIALS, _POWER_GAP = 4, 0.03
"""Runs in which a speed cap is sought, and the share by which its power may fall short."""


def add_equal_terms(study: Study, comparison: Comparison, trace: bool) -> dict[str, Result]:
    """Add both cases. Return the runs that this took, which are those of the first seed."""
    cases = comparison.cases
    name = STAND_IN if STAND_IN in cases else PAPERS
    if name not in cases:
        return {}
    rival = simulate(study.scenario(cases[name]), trace)
    if rival.status == "stopped" or rival.speed_m_s <= 0.0:
        comparison.notes.append(f"`{name}` stops, so there are no rows on equal terms.")
        return {name: rival}
    link_speed = min(rival.peak_link_speed, rival.scenario.robot.max_link_speed or float("inf"))
    cap, capped = _cap_for_power(study, cases[OURS], rival, trace)
    cases[EQUAL_LINK_SPEED] = {**cases[OURS], "robot.max_link_speed": f"{link_speed:.3g}"}
    cases[EQUAL_POWER] = {**cases[OURS], "pacing.max_speed": f"{cap:.4g}"}
    comparison.notes.append(
        f"Equal to `{name}`: robot.max_link_speed={link_speed:.3g} is its peak link speed, and "
        f"pacing.max_speed={cap:.4g} came nearest to its {rival.mean_power_w:.3g} W from below."
    )
    return {name: rival} | ({EQUAL_POWER: capped} if capped else {})


def _cap_for_power(
    study: Study, ours: Case, rival: Result, trace: bool
) -> tuple[float, Result | None]:
    """Return the speed cap, and its run, whose mean power is the rival's or a little less."""
    highest, target = rival.scenario.pacing.max_speed or float("inf"), rival.mean_power_w
    cap, within, beyond = min(rival.speed_m_s, highest), 0.0, float("inf")
    best = None
    for _ in range(_POWER_TRIALS):
        run = simulate(study.scenario({**ours, "pacing.max_speed": f"{cap:.4g}"}), trace)
        power = run.mean_power_w
        if power <= target and (cap == highest or not 0.0 < power < (1.0 - _POWER_GAP) * target):
            return cap, run
        best = run if power <= target else best
        within, beyond = (cap, beyond) if power <= target else (within, cap)
        cap = min(cap * (1.0 - 0.5 * _POWER_GAP) * target / power, highest)
        if not within < cap < beyond:
            cap = 0.5 * (within + beyond)
    return within or cap, best
