"""One sample of whichever gait is running."""

from collections.abc import Callable

from worm_common.compiling.decorators import kernel
from worm_control.model.gaits.state import SINE, Gait, stand
from worm_control.model.gaits.steps import advance_phase, sine_motion, step_motion
from worm_control.model.gaits.together import advance_together
from worm_control.model.signals import Motion, Order
from worm_control.model.storage import fill, flag, reverse

GaitFunction = Callable[[Gait, Order, float, Motion], None]


@kernel
def advance_gait(gait: Gait, order: Order, duration: float, motion: Motion) -> None:
    """Go on for `duration`, and write the links' motion at its end."""
    state, ordered = gait.state, order.header
    if ordered.reshapes and ordered.pace > 0.0 and not state.steps:
        stand(gait, order.shape)
    if state.ends if state.steps else ordered.ends and ordered.pace > 0.0:
        advance_together(gait, order, duration, motion)
    else:
        advance_phase(gait, order, duration)
        if state.kind == SINE:
            sine_motion(gait, motion)
            return
        step_motion(gait, motion)
    if state.heading < 0:
        for values in motion:
            reverse(values)
    if state.pace == 0.0 and state.steps:
        stand(gait, motion.lengths)
        fill(motion.clamps, flag(state.clamp_time > 0.0))
