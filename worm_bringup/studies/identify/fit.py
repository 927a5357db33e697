"""Fit a robot's description to a log of it, and say what the log cannot show."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from worm_bringup.scenario import Scenario
from worm_bringup.studies.identify import anchors
from worm_bringup.studies.identify.balance import MASS_FACTOR, Balance
from worm_bringup.studies.identify.motion import SURE, Movement
from worm_bringup.studies.recorded.log import Log
from worm_common.arrays import Floats
from worm_common.compiling.decorators import uncompiled
from worm_common.errors import InfeasibleError
from worm_control.model.body import backlash_of_free_fall

UNITS = {
    "stiffness": "N/m",
    "damping": "N s/m",
    "friction": "",
    "link_friction": "N",
    "force_lag": "s",
    "backlash": "m",
    "bristle_friction": "",
}
SHORTEST_LOG = 2.0
_CAUTION, _LEAST_DOUBT = 2.0, 0.01
"""A fit's scatter leaves out its bias. On known robots this factor and this share cover that."""
_VAGUE = 0.25
"""The share of a value beyond which its uncertainty makes it no measurement."""
_AT_THE_BOUND = 0.95
"""Of the range that a mass may take. A fit that ends there wanted to go further."""
_SMALL_FRICTION, _SMALL_BACKLASH = 0.2, 0.01
"""Values, the second in rest lengths, against which the uncertainty of a smaller one is judged."""


@dataclass
class Identification:
    """Each name of `UNITS` is either in `values` and `doubts`, or in `not_shown` with the why."""

    stated: Scenario
    movement: Movement
    balance: Balance | None = None
    values: dict[str, float] = field(default_factory=dict)
    doubts: dict[str, float] = field(default_factory=dict)
    not_shown: dict[str, str] = field(default_factory=dict)
    masses: tuple[float, ...] | None = None  # if the log contradicts the stated ones

    def stated_value(self, name: str) -> float | None:
        return getattr(self.stated.course if name == "friction" else self.stated.robot, name)

    def figures(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {name: self.values.get(name) for name in UNITS} | {
            "masses": self.masses,
            "uncertainty": self.doubts,
            "not_shown": self.not_shown,
            "time_s": float(self.movement.log.times[-1]),
        }

    def corrected(self) -> Scenario:
        """Return the scenario with what was found. Its `plant` no longer differs in those keys."""
        stated = self.stated
        found: dict[str, Any] = {name: float(f"{x:.4g}") for name, x in self.values.items()}
        course = stated.course
        if "friction" in found:
            found["expected_friction"] = found.pop("friction")
            course = dataclasses.replace(course, friction=found["expected_friction"])
        if self.masses:
            found["mass"] = self.masses
        known = {*found, *(["masses"] if self.masses else [])} & set(vars(stated.plant))
        robot = dataclasses.replace(stated.robot, **found)
        plant = dataclasses.replace(stated.plant, **dict.fromkeys(known))
        return dataclasses.replace(stated, robot=robot, course=course, plant=plant)

    def note(self, name: str, value: float, scatter: float, small: float, bias: float = 0) -> None:
        """Keep a value if it is sharp enough, beside itself or beside a `small` one."""
        doubt = math.hypot(_CAUTION * scatter, _LEAST_DOUBT * value, bias)
        if doubt > _VAGUE * max(value, small) or value < -SURE * doubt:
            reading = f"{value:.2g} +- {doubt:.2g} {UNITS[name]}".strip()
            self.not_shown[name] = f"too vague, at {reading}: log a longer or a livelier run"
        else:
            self.values[name], self.doubts[name] = max(float(value), 0.0), doubt


def identify(log: Log, scenario: Scenario) -> Identification:
    movement = moving_worm(log, scenario)
    found = Identification(scenario, movement)
    if log.forces is None or not np.ptp(log.forces):
        _note_without_forces(found)
    else:
        found.balance = fitted_balance(movement, log.forces)
        _note_links(found, found.balance)
        _note_lag(found, found.balance)
    _note_anchors(found)
    return found


def moving_worm(log: Log, scenario: Scenario) -> Movement:
    seconds = log.period * int(log.measured.sum())
    if seconds < SHORTEST_LOG:
        problem = f"it has {seconds:.3g} s, and needs {SHORTEST_LOG:g} s or more of crawling"
        raise InfeasibleError(f"The log is too short: {problem}.")
    movement = Movement(log, scenario)
    moving = log.period * int(movement.moving().any(axis=1).sum())
    if moving < 0.1 * SHORTEST_LOG:
        raise InfeasibleError("The worm is at rest in this log. Record it while it crawls.")
    return movement


def fitted_balance(movement: Movement, forces: np.ndarray) -> Balance:
    balance = Balance(movement, forces)
    if not balance.fit():
        raise InfeasibleError("The log is too short: the worm hardly moves. Record a longer crawl.")
    factors = np.abs(np.log(balance.masses / movement.masses))
    if factors.max() > _AT_THE_BOUND * math.log(MASS_FACTOR):
        raise InfeasibleError(
            "No worm like the scenario's fits this log. Check the masses, that link 1 is at the "
            "head, and that the forces are in N and positive when they contract a link."
        )
    return balance


def _note_links(found: Identification, balance: Balance) -> None:
    robot, fitted, doubts = found.stated.robot, balance.unknowns, balance.doubts
    found.note("stiffness", fitted.stiffness, doubts.stiffness, robot.stiffness)
    found.note("damping", fitted.damping, doubts.damping, robot.damping)
    _note_friction(found, fitted.friction, doubts.friction)
    if balance.links_rub:
        found.note("link_friction", fitted.link_friction, doubts.link_friction, robot.link_friction)
    elif balance.rubbing_shows:
        found.not_shown["link_friction"] = "no different from the stated value"
    else:
        found.not_shown["link_friction"] = "the links run at one speed, so it counts as damping"
    if balance.masses_differ:
        found.masses = tuple(float(f"{mass:.3g}") for mass in balance.masses)


def _note_friction(found: Identification, friction: float, scatter: float) -> None:
    scenario, log = found.stated, found.movement.log
    if scenario.course.and_back and log.spikes is None:
        found.not_shown["friction"] = "needs spike_i, to tell the way back from the way out"
        return
    crossed = np.unique(found.movement.sections())
    if any(scenario.course.sections[index].friction is not None for index in crossed):
        found.not_shown["friction"] = "the log crosses a section that has a friction of its own"
        return
    # An error in the slope passes for friction.
    bias = 0.0 if log.slopes_deg is None else math.radians(scenario.sensors.imu_bias_deg)
    found.note("friction", friction, scatter, _SMALL_FRICTION, bias)


def _note_lag(found: Identification, balance: Balance) -> None:
    """The mean delay is sharp, but holds the log's own timing too. The lag's spread tells which."""
    fitted, doubts, period = balance.unknowns, balance.doubts, found.movement.log.period
    lags = fitted.delay - period * _log_delays(found.movement)
    weights = (lags**2 - fitted.lag_squared) / (_CAUTION * doubts.lag_squared)
    best, spread_out = np.abs(weights).min(), fitted.lag_squared > SURE * doubts.lag_squared
    # A link that sticks as it reverses passes for a short delay.
    timed = len(lags) == 1 and best < SURE and not balance.links_rub
    if found.stated.robot.drive == "position":
        found.not_shown["force_lag"] = "position servos take no force command"
    elif lags[0] < 0.5 * period or not (spread_out or timed):
        why = "it is too short to see, or the log has the forces as measured, not as commanded"
        found.not_shown["force_lag"] = why
    elif best > SURE:  # the log has a delay of its own
        lag = math.sqrt(fitted.lag_squared)
        found.note("force_lag", lag, 0.5 * doubts.lag_squared / lag, period)
    else:
        weights = np.exp(-0.5 * (weights**2 - best**2))
        lag = float(np.average(lags, weights=weights))
        rivals = math.sqrt(np.average((lags - lag) ** 2, weights=weights))
        found.note("force_lag", lag, doubts.delay, period, math.hypot(rivals, 0.1 * period))


def _log_delays(movement: Movement) -> Floats:
    """Return the samples by which the log itself may part a force from its effect, least first.

    A force is logged as it acts, or as it is sent; the lengths when measured, or on arrival. A
    command echoes the noise of the length that it answers, and the row of that echo tells which.
    """
    log, late = movement.log, movement.scenario.sensors.delay_samples
    assert log.forces is not None
    lengths, forces = (np.diff(signal, 4, axis=0) for signal in (log.lengths, log.forces))
    echoes = np.array(
        [(np.roll(lengths, rows, axis=0) * forces).mean() for rows in range(late + 2)]
    )
    chance = _CAUTION * lengths.std() * forces.std() / math.sqrt(lengths.size)
    if echoes.max() <= SURE * chance:
        return np.array([0.0, 0.5, 0.5 + late])
    return np.array([0.5 + max(late - int(echoes.argmax()), 0)])


def _note_without_forces(found: Identification) -> None:
    names = "stiffness", "damping", "link_friction", "force_lag"
    found.not_shown |= dict.fromkeys(names, "needs the forces, actuator_j")
    if friction := anchors.friction(found.movement):
        _note_friction(found, *friction)
    else:
        found.not_shown["friction"] = "needs actuator_j, or spike_i with every resting spike loaded"


def _note_anchors(found: Identification) -> None:
    movement, balance, robot = found.movement, found.balance, found.stated.robot
    if robot.clamps:
        found.not_shown |= dict.fromkeys(["backlash", "bristle_friction"], "the robot has clamps")
        return
    if movement.spikes is None or balance is None:
        found.not_shown["backlash"] = "needs spike_i and actuator_j"
    elif fall := anchors.backlash(movement):
        noise = 0.5 * movement.length_noise
        play = fall[0] if fall[0] > 2.0 * math.hypot(fall[1], noise) else 0.0
        backlash = uncompiled(backlash_of_free_fall)
        whole = backlash(play, robot.rest_length)
        spread = backlash(play + fall[1], robot.rest_length) - whole
        found.note(
            "backlash",
            whole,
            spread if play else fall[1],
            _SMALL_BACKLASH * robot.rest_length,
            noise,
        )
    else:
        found.not_shown["backlash"] = "too few spikes bite: log a longer run"
    if movement.spikes is None:
        found.not_shown["bristle_friction"] = "needs spike_i"
        return
    masses = balance.masses if balance else movement.masses
    grip = anchors.grip(movement, masses)
    if isinstance(grip, tuple):
        found.note("bristle_friction", *grip, 0.0)
    else:
        found.not_shown["bristle_friction"] = (
            f"no slip is seen, at up to {grip:.2g} times the normal force"
        )
