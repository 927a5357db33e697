"""Servos on spikes that must share the body's load: trim the links by what the load cells show.

A spike that lands short by a fraction of a servo's sag bears much less than planned, and the others
bear the rest until it leaves. No encoder shows so little.
"""

from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.estimator import Estimator
from worm_control.model.body import Body
from worm_control.model.forces import spike_strength, weight_on_spike
from worm_control.model.storage import clip, zeros

_EFFECT_LAGS = 0.5
"""In which a planned force comes about."""
_GAIN = 0.75
"""The share of an error that is trimmed in one lag of the loop. With more, the loads swing."""
_FADING_LAGS = 2.0
"""In which a link that is no longer between two spikes loses its trim."""
_HEAVY, _MOST_TRIM = 0.45, 0.5
"""In a spike's strength: the load under which any split will do, and all that a failed cell can
make a link add."""


class Sharing(NamedTuple):
    tensions: Floats  # that the links should have by now
    errors: Floats  # of each spike's load
    trims: Floats  # [N] to add to each link's force


def new_sharing(body: Body) -> Sharing:
    return Sharing(zeros(body.segments - 1), zeros(body.segments), zeros(body.segments - 1))


@kernel
def trim_shares(sharing: Sharing, estimator: Estimator, body: Body, planned: Floats) -> None:
    """`planned` are the tensions that the servos are now being aimed off for."""
    (tensions, errors, trims), estimate = sharing, estimator.estimate
    lag, strength = estimate.header.drive_lag, spike_strength(body, estimate.header)
    following = min(body.period / (_EFFECT_LAGS * lag + body.transport_lag), 1.0)
    for j in range(len(tensions)):
        tensions[j] += following * (planned[j] - tensions[j])
    holders, total, heaviest = 0, 0.0, 0.0
    for i in range(body.segments):
        if _holds(estimator, i):
            pull = (tensions[i] if i < len(tensions) else 0.0) - (tensions[i - 1] if i else 0.0)
            load = max(pull + weight_on_spike(body, estimate, i), 0.0)
            errors[i] = estimate.spike_forces[i] - load
            holders, total = holders + 1, total + errors[i]
            heaviest = max(heaviest, estimate.spike_forces[i])
    # No trim changes the whole load. What the spikes ahead of a link bear beyond their part of
    # that, the link has in tension too much.
    gain, most = _GAIN * body.period / (lag + body.transport_lag), _MOST_TRIM * strength
    passed, excess = 0, 0.0
    for j in range(len(trims)):
        if _holds(estimator, j):
            passed, excess = passed + 1, excess + errors[j] - total / holders
        if 0 < passed < holders and heaviest > _HEAVY * strength:
            trims[j] = clip(trims[j] - gain * excess, -most, most)
        else:
            trims[j] -= trims[j] * min(body.period / (_FADING_LAGS * lag), 1.0)


@kernel
def _holds(estimator: Estimator, segment: int) -> bool:
    return estimator.wanted_speeds[segment] == 0.0 and not estimator.estimate.loose_spikes[segment]
