"""The test of a suspect actuator, once the worm has stopped: push it, and see whether it moves.

Evidence gathered at speed is enough to brake for. Only this test names an actuator as failed.
A link must follow a push each way, since its spring or a neighbour can move it in one. But on a
slow loop each push goes far, and one must do.
"""

import math
from dataclasses import dataclass

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.twin import Twin
from worm_control.model.body import Body
from worm_control.model.forces import loop_lag, resistances, spike_strength, weight_on_spike
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate
from worm_control.model.storage import clip

_FIRST_PUSH, _PUSHES = 1.0 * GRAVITY, 4
"""[m/s^2] beyond the drag. Each push that moves nothing is followed by one twice as hard."""
_REACH, _PATIENCE = 0.04, 2.0
"""The share of its range by which a sound link moves, in so many times the time that it should."""
_GAIN = 0.35
"""The share of its speed limit that it may gain on that way, and again until that is seen."""
_SPARED = 0.9
"""The share of its strength to which the push may load the spike that it braces on."""
_CLEARLY = 1.5
"""A link that has followed one way is named only after a push of so many times the drag."""
_NOISE_FLOOR = 1.5
"""Deviations of a rate that do not count as motion, so that noise does not add up."""
_CALM = 0.1
"""The test begins once no link is faster than this share of a fall through the range."""
_FAR, _LONGEST_WAIT = 1.2, 5.0
"""Or once the suspect is so many ranges out, or after so many seconds."""
RETURN_LAGS = 5.0
"""Servo lags in which a sound servo gets to where it was sent."""
HALT_LAGS = 20.0
"""In which the others come to rest, when one is suspected."""
_SERVO_LAGS, _SERVO_REACH = 10.0, 2.5
"""A suspect servo is moved for so many lags, by so many times the error that is allowed."""
_SERVO_LOAD = 0.5
"""The share of a servo's force, and of a spike's, that this may take."""


@dataclass
class ActuatorTest:
    force: float = 0.0  # [N] that the suspect is to give just now
    shift: float = 0.0  # [m] by which a suspect servo's aim is to move in this sample
    errand: float = 0.0  # and in all
    waited: float = 0.0
    pushes: int = 0
    pushed_for: float = 0.0
    side: float = 0.0
    length_before: float = 0.0
    moved: float = 0.0  # [m] the way that it is pushed
    followed: int = 0  # ways, of the two


@kernel
def try_actuator(
    test: ActuatorTest,
    twin: Twin,
    body: Body,
    estimate: Estimate,
    rates: Floats,
    gait_rests: bool,
    elapsed: float,
) -> None:
    """`rates` are as measured: the twin takes the suspect for dead, and is slow to see it move."""
    learned, v, link = estimate.header, twin.speeds, estimate.header.suspect_actuator - 1
    noise = 4.0 * body.velocity_noise
    test.waited += elapsed
    if test.pushes == 0:
        calm = max(v) - min(v) < _CALM * math.sqrt(GRAVITY * body.max_swing) + 2.0 * noise
        # With a failed spike beside it, a link that is given no force would run on and on.
        calm = calm or abs(twin.lengths[link] - body.rest_length) > _FAR * body.max_swing
        if not ((calm and gait_rests) or test.waited > _LONGEST_WAIT):
            return
        test.pushes, test.pushed_for = 1, 0.0
        test.side = _roomier_side(twin.lengths, link, body.rest_length)
        if estimate.loose_spikes[link] != estimate.loose_spikes[link + 1]:  # brace on the other
            test.side = 1.0 if estimate.loose_spikes[link + 1] else -1.0
    if test.pushed_for == 0.0:
        test.moved, test.length_before = 0.0, twin.lengths[link]
    unseen = loop_lag(body, learned) + 2.0 * body.period
    goes_far = _FIRST_PUSH * unseen**2 > body.max_swing
    gain = math.inf if goes_far else _GAIN * body.max_link_speed
    push = min(_FIRST_PUSH, gain / unseen)
    reach = min(_REACH * body.max_swing, 0.5 * gain**2 / push)
    duration = _PATIENCE * math.sqrt(2.0 * reach / push)
    reach += noise * body.period
    duration += learned.force_lag
    mover = link + 1 if test.side > 0.0 else link
    drag = abs(resistances(body, estimate, mover)[0])
    force = drag + 2.0 * learned.link_friction
    push = min(push, _PATIENCE**2 * reach / body.period**2)  # none is shorter than a sample
    force += estimate.masses[mover] * push * 2.0 ** (test.pushes - 1)
    strength = spike_strength(body, learned)
    spare = _SPARED * strength - weight_on_spike(body, estimate, 2 * link + 1 - mover)
    force = clip(spare, 0.0, min(force, body.max_force, 0.5 * strength))
    test.force = test.side * force if test.pushed_for < duration and test.followed < 2 else 0.0
    test.pushed_for += elapsed
    gained = -test.side * rates[link] - _NOISE_FLOOR * body.velocity_noise
    test.moved = max(test.moved + gained * elapsed, 0.0)
    # A slow move is lost in noisy rates, but not in the length.
    shift = test.side * (test.length_before - twin.lengths[link])
    if test.followed == 2:  # it must be at rest again, or the law would stop it with a jolt
        learned.suspect_actuator = 0 if test.pushed_for > duration else learned.suspect_actuator
    elif test.moved > reach or shift > 2.0 * reach + 2.0 * body.position_noise:
        test.followed += 1
        learned.suspect_actuator = 0 if goes_far else learned.suspect_actuator
        test.side, test.pushes, test.pushed_for = -test.side, 1, 0.0
    elif test.pushed_for > duration + 2.0 * loop_lag(body, learned) + 3.0 * body.period:
        test.pushes, test.pushed_for = test.pushes + 1, 0.0
    if test.pushes > _PUSHES:  # where spikes allow no push that beats the drag, nothing is shown
        beats_drag = force > (_CLEARLY if test.followed else 1.0) * drag
        learned.suspect_actuator = learned.suspect_actuator if beats_drag else 0
        learned.failed_actuator = learned.suspect_actuator
    if learned.failed_actuator or not learned.suspect_actuator:
        forget(test)


@kernel
def _roomier_side(lengths: Floats, link: int, rest_length: float) -> float:
    """Return 1 to contract the link, which extends the one behind, or -1 for the opposite."""
    swing = lengths[link] - rest_length
    ahead = lengths[link - 1] - rest_length if link else math.inf
    behind = lengths[link + 1] - rest_length if link + 1 < len(lengths) else -math.inf
    return 1.0 if max(-swing, behind) < max(swing, -ahead) else -1.0


@kernel
def try_servo(
    test: ActuatorTest, body: Body, estimate: Estimate, error: float, allowed: float, elapsed: float
) -> None:
    """A dead servo may by chance stand where it was sent. So send it a little further."""
    link, reach = estimate.header.suspect_actuator - 1, _SERVO_REACH * allowed
    test.waited += elapsed
    lags = test.waited / body.drive_lag - HALT_LAGS
    if lags < 0.0:  # it pulls the body behind it, or pushes the one ahead
        swing, drags = estimate.lengths[link] - body.rest_length, 0.0
        extends = 2 * link < body.segments - 2
        extends = swing < 0.0 if abs(swing) + reach > body.max_swing else extends
        for i in range(body.segments):
            drags += resistances(body, estimate, i)[0] if (i <= link) == extends else 0.0
        bears = (
            0.0 < drags < _SERVO_LOAD * min(body.max_force, spike_strength(body, estimate.header))
        )
        side = (1.0 if extends else -1.0) if bears and reach < body.max_swing else 0.0
        test.errand = side * (reach + max(side * error, 0.0))
    share = elapsed / (_SERVO_LAGS * body.drive_lag) if 0.0 <= lags < _SERVO_LAGS else 0.0
    test.shift = share * test.errand


@kernel
def servo_test_time(body: Body) -> float:
    return (HALT_LAGS + _SERVO_LAGS + 2.0 * RETURN_LAGS) * body.drive_lag


@kernel
def forget(test: ActuatorTest) -> None:
    test.force = test.shift = test.waited = 0.0
    test.pushes = test.followed = 0
