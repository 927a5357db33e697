"""What the readings have so far said against each part."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_control.model.body import Body
from worm_control.model.storage import scalars, zeros

FORCE_ERROR = 0.1
"""The share of a force that the twin may have wrong, beyond the learner's doubt."""


@dataclass
class EvidenceState:
    ghosts: float = 0.0  # how often the cells have lately shown the anchors to slide
    gave_way_at: float = -math.inf  # [m] of the head's travel at which a spike last did so
    testing: bool = False
    failures: float = 0.0  # of spikes, before the present tests


class Evidence(NamedTuple):
    state: EvidenceState
    sure_forces: Floats  # each actuator's force if its lag were as long as it may be
    dead: Floats  # the log-likelihood ratio of each actuator
    actuator_passes: Floats  # tests that each actuator has passed
    stretches: Floats  # [m] of each link since the test of a spike began
    slip_speeds: Floats
    slips: Floats  # [m]
    held: Floats  # the share of its load that each spike has borne while giving way
    loaded: Floats  # flags, at the last reading
    grips: Floats  # the most that each cell has lately shown, in normal forces
    mean_loads: Floats  # [N] on each cell, over its last readings
    least_loads: Floats  # and the lowest of those since it last rose
    idleness: Floats  # of each cell. At 1 its spike is a suspect
    spike_passes: Floats  # tests that each spike has passed
    doubted_offsets: Floats  # the drag offsets as they were before a part was suspected


def new_evidence(body: Body) -> Evidence:
    sizes = [body.segments - 1] * 4 + [body.segments] * 10
    return Evidence(scalars(EvidenceState()), *map(zeros, sizes))
