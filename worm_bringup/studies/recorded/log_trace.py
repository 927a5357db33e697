"""A log as the trace of a run. What it does not hold is NaN."""

import numpy as np

from worm_bringup.scenario import Scenario
from worm_bringup.studies.identify.fit import fitted_balance, moving_worm
from worm_bringup.studies.identify.motion import Movement
from worm_bringup.studies.recorded.log import Log
from worm_common.errors import InfeasibleError
from worm_control.sim.trace import Recording


def log_trace(log: Log, scenario: Scenario) -> Recording:
    movement = moving_worm(log, scenario)
    if log.forces is not None and np.ptp(log.forces):
        try:
            fitted_balance(movement, log.forces)  # the forces show how far the body coasts
        except InfeasibleError:
            movement = Movement(log, scenario)
    rows, count = movement.shape.shape
    swings = np.abs(np.fft.rfft(log.lengths - log.lengths.mean(axis=0), axis=0)).sum(axis=1)
    frequency = np.fft.rfftfreq(rows, log.period)[swings.argmax()]
    columns = [
        log.times[:, None],
        np.tile([0.0, frequency, 0.0], (rows, 1)),
        movement.centre[:, None] + movement.raw_shape,
        movement.speeds,
        np.full((rows, count), np.nan) if movement.spikes is None else movement.spikes,
        np.degrees(movement.slopes()),
        np.full((rows, count - 1), np.nan) if log.forces is None else log.forces,
        np.full((rows, count - 1), np.nan),
    ]
    return Recording(np.hstack(columns), count)
