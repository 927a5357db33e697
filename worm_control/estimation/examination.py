"""After each reading under control: which part is a suspect, and how its test goes on."""

from worm_common.arrays import Floats
from worm_common.compiling.decorators import inlined, kernel
from worm_control.estimation.estimator import Estimator
from worm_control.estimation.faults.actuator_test import RETURN_LAGS, try_actuator, try_servo
from worm_control.estimation.faults.actuators import suspect_near
from worm_control.estimation.faults.cells import watch_cells
from worm_control.estimation.faults.evidence import Evidence
from worm_control.estimation.faults.spike_test import try_spike
from worm_control.estimation.faults.spikes import clear_link
from worm_control.model.body import SERVO_SAG, Body
from worm_control.model.forces import loop_lag
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate, Reading, spike_in_doubt
from worm_control.model.storage import clip, copy, fill

_LOST, _LOST_FAR_OUT, _FAR_OUT = 0.45, 0.1, 1.25
"""The error, in ranges, at which a force drive is a suspect whatever the twin says. Each new start
forgets it, so less must do for a link that has crept out as far as the last figure."""
_RUN_ON_LAGS, _MOST_RUN_ON = 3.0, 2.0
"""An error counts as it will be after so many lags of the loop, but gains at most so many times
itself: a pulse that is a little late is far off its speed, and yet goes nowhere."""
_PAUSE_LAGS = 4.0
"""A shorter rest may be only that between two pulses."""
_LEFT_OF_LAG = 0.3
"""The share of its lag by which a servo may still trail when our law leads it."""
_FIGHTING = 0.7
"""The share of the force that it and a clamp can give, from which a servo is seen to be alive."""
_RAN_OFF = 0.6
"""The share of the worst error from which a second link's shows that a sound segment has moved."""


@kernel
def examine_parts(estimator: Estimator, body: Body, reading: Reading, elapsed: float) -> None:
    """Find suspects by their cells and by the worst link's error, and test them at rest."""
    estimate, rates = estimator.estimate, estimator.wanted.rates
    header, rests = estimate.header, max(rates) == 0.0 == min(rates)
    if body.has_spike_force:
        watch_cells(estimator.evidence, body, estimate, estimator.wanted_speeds, elapsed)
    if body.position_drive:
        _watch_servo(estimator, body, header.worst_link - 1, elapsed)
    elif not (body.clamps or header.failed_actuator):  # closed clamps allow no test
        _watch_force_drives(estimator, body, reading, rests, elapsed)
    if header.failed_actuator:  # it has misled the watch on the spikes
        fill(estimate.loose_spikes, 0.0)
        fill(estimate.failed_spikes, 0.0)
    rests = rests and not header.suspect_actuator
    test, errors = estimator.spike_test, estimator.length_errors
    try_spike(test, estimator.evidence, body, estimate, reading.rates, errors, rests, elapsed)
    if not body.position_drive:  # servos have no drag offsets
        _keep_the_ground(estimator.evidence, estimate)


@kernel
def _keep_the_ground(evidence: Evidence, estimate: Estimate) -> None:
    """A suspicion clears the drag offsets. If all parts pass, it was the ground after all."""
    state, failures = evidence.state, sum(estimate.failed_spikes)
    testing = estimate.header.suspect_actuator > 0 or spike_in_doubt(estimate) >= 0
    if not testing:
        if state.testing and failures == state.failures:
            copy(evidence.doubted_offsets, estimate.drag_offsets)
        copy(estimate.drag_offsets, evidence.doubted_offsets)
        state.failures = failures
    state.testing = testing


@inlined
def _watch_force_drives(
    estimator: Estimator, body: Body, reading: Reading, rests: bool, elapsed: float
) -> None:
    """Suspect a link that is running away from its reference, and test a suspect."""
    state, estimate, evidence = estimator.state, estimator.estimate, estimator.evidence
    header, errors = estimate.header, estimator.coming_errors
    worst, link = _foresee_errors(estimator, body), header.suspect_actuator
    excess = abs(errors[worst]) - 3.0 * body.position_noise
    swing = estimate.lengths[worst] - body.rest_length
    creeps_out = abs(swing) > _FAR_OUT * body.max_swing and swing * errors[worst] > 0.0
    lost = _LOST_FAR_OUT if creeps_out and not max(estimate.loose_spikes) else _LOST
    is_lost = state.tracks and excess > lost * body.max_swing
    if link:
        test, twin = estimator.actuator_test, estimator.twin
        try_actuator(test, twin, body, estimate, reading.rates, rests, elapsed)
        if not header.suspect_actuator:
            clear_link(evidence, estimate, errors, link - 1)
    elif is_lost and not (rests and _slides(estimate, errors, worst)):
        suspect_near(evidence, estimate, errors, worst)
    # A user's gait may begin far from the shape at rest. And a dead link can pass for a loose
    # spike, whose test it would turn into a runaway.
    state.rested_for = state.rested_for + elapsed if rests else 0.0
    pauses = state.rested_for < _PAUSE_LAGS * loop_lag(body, header)
    watches = not rests or ((pauses or spike_in_doubt(estimate) >= 0) and not link)
    state.tracks = watches and (state.tracks or excess < 0.5 * _LOST * body.max_swing)


@inlined
def _foresee_errors(estimator: Estimator, body: Body) -> int:
    """Write the links' coming errors, and return the link with the worst."""
    coming, noise, worst = estimator.coming_errors, 3.0 * body.velocity_noise, 0
    ahead = _RUN_ON_LAGS * loop_lag(body, estimator.estimate.header)
    for j in range(len(coming)):
        error, rate = estimator.length_errors[j], estimator.rate_errors[j]
        most = _MOST_RUN_ON * max(abs(error) - body.position_noise, 0.0)
        coming[j] = error + clip(ahead * (rate - clip(rate, -noise, noise)), -most, most)
        worst = j if abs(coming[j]) > abs(coming[worst]) else worst
    return worst


@kernel
def _slides(estimate: Estimate, errors: Floats, worst: int) -> bool:
    """Say whether the worst error is that of a loose segment alone, and of none that ran off."""
    loose = estimate.loose_spikes
    for j in range(len(errors)):
        if abs(errors[j]) > _RAN_OFF * abs(errors[worst]) and not (loose[j] or loose[j + 1]):
            return False
    return True


@inlined
def _watch_servo(estimator: Estimator, body: Body, link: int, elapsed: float) -> None:
    """Suspect a servo that is far off its reference. A sound one returns once the worm stops."""
    state, header = estimator.state, estimator.estimate.header
    trailing = abs(estimator.wanted.rates[link]) * body.drive_lag
    # Closed clamps would keep a suspect from returning, so there it must be far off.
    trailing *= _LEFT_OF_LAG if state.leads_servos and not body.clamps else 1.0
    allowed = 2.0 * SERVO_SAG * body.rest_length + 3.0 * body.position_noise + trailing
    allowed += estimator.spike_test.shift
    lost = abs(estimator.length_errors[link]) > allowed
    state.lost_time = state.lost_time + elapsed if lost else 0.0
    if lost:
        header.suspect_actuator = header.suspect_actuator or link + 1
    if header.suspect_actuator and not body.clamps:
        error = estimator.length_errors[header.suspect_actuator - 1]
        try_servo(estimator.actuator_test, body, estimator.estimate, error, allowed, elapsed)
    strays = 0
    for error in estimator.length_errors:
        strays += abs(error) > allowed
    # Where several are off, the cause may as well be their bus or their supply.
    stays_off = state.lost_time > RETURN_LAGS * body.drive_lag and strays == 1
    if stays_off and not _fights_clamps(body, estimator.estimate, link):
        header.failed_actuator = header.failed_actuator or link + 1


@kernel
def _fights_clamps(body: Body, estimate: Estimate, link: int) -> bool:
    """Say whether the load cells show that only closed clamps keep a servo from its aim."""
    tension = 0.0  # the mean of what the parts ahead and behind it show
    for i in range(body.segments):
        load = estimate.spike_forces[i] - estimate.masses[i] * GRAVITY * estimate.slope_sines[i]
        tension += 0.5 * load if i <= link else -0.5 * load
    least = _FIGHTING * min(body.max_force, body.max_spike)
    return body.clamps and body.has_spike_force and abs(tension) > least
