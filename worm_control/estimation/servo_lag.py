"""The servos' lag, from how late they still are when our law leads them by it.

A lead that is a quarter too long makes each change of acceleration overshoot by 78%.
"""

from dataclasses import dataclass

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.signals import EstimateHeader
from worm_control.model.storage import clip

_DOUBT, _BELIEVABLE = 0.3, 1.6
"""The share by which the stated lag may be off, and the factor past which no estimate goes."""
_MEMORY = 2.0
"""[s] of motion that count."""
_ANSWER_LAGS = 3.0
"""In which the servos answer a new lead. A quicker estimate would swing."""
_SPARE_SHARE = 0.15
"""A lead that grows by a share of the time hastens each link by that share. It may take this much
of the speed that the fastest link has to spare."""
_LEAST_DRIFT, _MOST_DRIFT = 0.005, 0.04
"""Bounds on that share. With more, the estimate would shake a long body and learn from that."""


@dataclass
class ServoLag:
    motion: float = 0.0  # [m^2/s], a fading integral of the links' squared rates


@kernel
def learn_servo_lag(
    state: ServoLag,
    body: Body,
    learned: EstimateHeader,
    errors: Floats,
    rates: Floats,
    elapsed: float,
) -> None:
    """Least squares on: error = -(true lag - lag) * the reference's rate."""
    square = lateness = fastest = 0.0
    for j in range(len(rates)):
        most = body.drive_lag * abs(rates[j]) + 3.0 * body.position_noise  # or else it is stuck
        square, fastest = square + rates[j] ** 2, max(fastest, abs(rates[j]))
        lateness -= clip(errors[j], -most, most) * rates[j]
    if square > 0.0:
        state.motion += (square - state.motion / _MEMORY) * elapsed
        prior = elapsed * (body.position_noise / (_DOUBT * body.drive_lag)) ** 2
        weight = max(state.motion + prior, _ANSWER_LAGS * body.drive_lag * square)
        spare = body.max_link_speed / fastest - 1.0
        drift = clip(_SPARE_SHARE * spare, _LEAST_DRIFT, _MOST_DRIFT)
        lag = learned.drive_lag + clip(lateness / weight, -drift, drift) * elapsed
        learned.drive_lag = clip(lag, body.drive_lag / _BELIEVABLE, body.drive_lag * _BELIEVABLE)
