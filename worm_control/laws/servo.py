"""Our law for position servos: aim each one ahead by its lag, and off by its sag."""

from worm_common.compile import kernel
from worm_control.estimation.estimator import Estimator
from worm_control.laws.feedforward import Workspace, find_forces, follow_reference
from worm_control.model.body import SERVO_SAG, Body
from worm_control.model.forces import sharing_need
from worm_control.model.signals import Command
from worm_control.model.storage import clip, copy


@kernel
def lead_servos(work: Workspace, estimator: Estimator, body: Body, command: Command) -> None:
    """Aiming off by the sag makes the spikes share the load, where one would carry it all."""
    now, then, target = work.now, work.then, command.target
    copy(estimator.twin.speeds, work.twin.speeds)
    copy(now.clamps, work.twin.closures)
    follow_reference(work, estimator, body)
    find_forces(work, estimator, body)
    if estimator.estimate.header.suspect_actuator:  # then every servo stays where it was sent
        return
    need = sharing_need(body, sum(estimator.contacts.forward))
    compliance = need * SERVO_SAG * body.rest_length / body.max_force
    for j in range(len(target.lengths)):
        acceleration = (then.rates[j] - now.rates[j]) / body.period
        rate = 0.5 * (now.rates[j] + then.rates[j]) + 0.25 * body.drive_lag * acceleration
        aim = 0.5 * (now.lengths[j] + then.lengths[j]) + body.drive_lag * rate
        swing = aim - compliance * work.forces[j] - body.rest_length
        target.lengths[j] = body.rest_length + clip(swing, -body.max_swing, body.max_swing)
