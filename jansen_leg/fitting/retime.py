"""A speed profile for a linkage whose lengths are settled."""

import dataclasses

import numpy as np

from jansen_leg.design import Design
from jansen_leg.fitting.candidates import Candidates
from jansen_leg.fitting.costs.crank import TimedTerms, first_profiles, with_profile
from jansen_leg.fitting.costs.terms import joined
from jansen_leg.fitting.goal import Goal
from jansen_leg.fitting.least_squares import Linearised, minimise
from jansen_leg.linkage.statics import Change
from worm_common.arrays import Floats

_SPEED_STIFFNESS = 50.0
"""Nothing else keeps the crank from turning back, so that limit is firm from the first step."""
_INSTANTS, _STEPS = 120, 40
"""Twelve instants to the highest harmonic's period, and more steps than a descent here takes."""


def retimed(design: Design, goal: Goal) -> Design:
    """Return the design with the one-way profile that keeps its foot nearest the target."""
    start = first_profiles(goal, Candidates.of(design.linkage, design.placement))
    timing, width = TimedTerms(goal, _INSTANTS), start.values.shape[1]
    free = ((np.arange(width) >= len(Change)) | (np.arange(width) == Change.CRANK_ANGLE))[:, None]

    def linearise(values: Floats) -> list[Linearised]:
        moved = start._replace(values=values[0])
        errors, slopes = joined(timing.errors(moved, moved.geometries(), 1.0), width)
        excesses, limits = joined(timing.speed_excesses(moved), width)
        stiffened = _SPEED_STIFFNESS * excesses, _SPEED_STIFFNESS * limits
        return [Linearised(errors, free * slopes, *stiffened)]

    ((values,),), _ = minimise(linearise, start.values[None], free.T, _STEPS)
    (record,), (spin,) = design.linkage.geometry(design.placement), start.spins
    phase = record["hand"] * (values[Change.CRANK_ANGLE] - np.angle(record["crank"]))
    placement = dataclasses.replace(
        design.placement,
        phase_deg=np.degrees(phase) % 360.0,
        direction=1 if spin == record["hand"] else -1,
    )
    timed = dataclasses.replace(design, placement=placement)
    return with_profile(timed, goal, values[len(Change) :])
