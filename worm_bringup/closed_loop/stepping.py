"""A scenario as a researcher's own loop meets it: `reset`, then `step`."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from worm_bringup.closed_loop import assembly
from worm_bringup.closed_loop.result import Result
from worm_bringup.closed_loop.takeover import TakeoverRun
from worm_bringup.scenario import Scenario, load_scenario
from worm_common.errors import InputError
from worm_control.model.signals import Reading
from worm_control.plugins import as_arrays
from worm_control.sim.referee import FINISHED, TIMED_OUT, limits_passed, peaks_of


class Step(NamedTuple):
    """In the order of Gymnasium's `step`."""

    observation: Reading  # what the sensors give
    reward: float  # [m] gained along the course
    terminated: bool  # it got there, stopped or slid
    truncated: bool  # the scenario's duration is over
    info: dict[str, Any]  # the truth


class Simulation:
    """A step lasts `step_time` [s], rounded to whole samples of the sensors, or else one sample."""

    def __init__(
        self,
        scenario: Scenario | str = "ramp",
        step_time: float | None = None,
        trace: bool = False,
    ) -> None:
        loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
        if step_time is not None and not 0.0 < step_time <= loaded.duration:
            raise InputError(f"step_time: must be above 0 and at most {loaded.duration:g} s.")
        self.scenario, self._trace = assembly.with_ranked_gaits(loaded), trace
        self._truth = loaded.truth
        self.reset()
        period = float(self._run.manager.body.period)
        self._samples = max(1, round((step_time or period) / period))
        self.step_time = self._samples * period

    def reset(self, seed: int | None = None) -> tuple[Reading, dict[str, Any]]:
        """Lay the worm at the start. `seed` takes the place of the scenario's `sensors.seed`."""
        scenario = self.scenario
        if seed is not None:
            sensors = dataclasses.replace(scenario.sensors, seed=int(seed))
            scenario = dataclasses.replace(scenario, sensors=sensors)
        self._run, self._distance = TakeoverRun(scenario, self._trace), 0.0
        return as_arrays(self._run.next_reading()), self._info()

    def step(self, action: ArrayLike | None = None) -> Step:
        """Hold `action` for one step. With none, the scenario's own controller drives.

        An action is each link's force [N], positive to contract, or on servos its length [m].
        On a robot with clamps each segment's closure follows, from 0 to 1, and on one that steers
        the angle [rad] to the left. Values are clipped.
        """
        run, robot = self._run, self.scenario.robot
        links = robot.segments - 1
        if run.ended:
            raise InputError("The run has ended. Call reset() before the next step().")
        if action is None:
            run.release()
        else:
            values, steering = self._checked(action), links + len(robot.clamps)
            run.take_over(values[:links], values[links:steering], values[steering:])
        run.advance(self._samples)
        before, self._distance = self._distance, run.distance()
        verdict, endless = run.loop.referee.verdict, self.scenario.course.way is None
        truncated = bool(verdict == TIMED_OUT or (verdict == FINISHED and endless))
        observation, gain = as_arrays(run.next_reading()), self._distance - before
        return Step(observation, gain, run.ended and not truncated, truncated, self._info())

    def result(self) -> Result:
        """Return the figures so far, as `simulate` gives them. `status` is `running` until then."""
        result = self._run.result()
        return (
            result if self._run.ended else dataclasses.replace(result, status="running", reason="")
        )

    def _checked(self, action: ArrayLike) -> np.ndarray:
        robot = self.scenario.robot
        count = robot.segments - 1 + len(robot.clamps) + bool(robot.steering)
        try:
            values = np.asarray(action, dtype=float)
        except (TypeError, ValueError):
            values = np.empty(0)
        if values.shape != (count,) or not np.isfinite(values).all():
            each = f"a {'length' if robot.drive == 'position' else 'force'} for each link"
            each += ", then a closure for each clamp" if robot.clamps else ""
            each += ", then the steering angle" if robot.steering else ""
            raise InputError(f"action: expected {count} finite values: {each}.")
        return values

    def _info(self) -> dict[str, Any]:
        chain, judged = self._run.loop.simulator.chain, self.scenario.judge_limits
        plane = chain.plane
        places = {"east": np.array(plane.east), "north": np.array(plane.north)}
        return (places if plane.state.steers else {}) | {
            "time_s": float(chain.state.time),
            "distance_m": self._distance,
            "positions": np.array(chain.positions),
            "speeds": np.array(chain.speeds),
            "slopes_deg": np.array(chain.slopes),
            "energy_j": float(chain.state.work),
            "limits_passed": limits_passed(peaks_of(chain), self._truth) if judged else [],
        }
