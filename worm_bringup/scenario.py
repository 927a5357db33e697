"""A scenario: one worm, its method and its world. `worm sim` and every node load it here."""

import dataclasses
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from gait_manager.settings import FixedGait, Pacing, Transition
from worm_bringup.builtin import SCENARIOS
from worm_common.errors import InputError
from worm_common.settings.records import (
    Range,
    SettingError,
    Settings,
    from_mapping,
)
from worm_common.settings.user_code import (
    Part,
    Plugins,
    bind,
    is_users,
    load_plugins,
    name_of,
    resolve,
)
from worm_common.settings.yaml_text import normal_key, parse_yaml, read_yaml
from worm_control.model.settings import LONGEST_ROUTE, TUBE, Robot, Sensors, Tracking
from worm_control.sim.world import Course, Fault, Plant, check_time_step

FORMAT = 1
_PARTS = {"wave": ("wave", "feedforward", "predictive"), "paper": ("paper", "paper", "paper")}
_BUILT_IN_PARTS = {
    "gait": ("wave", "paper", "sine"),
    "law": ("feedforward", "paper"),
    "manager": ("predictive", "paper"),
}


@dataclass(frozen=True)
class Parts(Settings):
    """Replace one part of the method by a built-in, by `module:name`, or by a callable."""

    gait: Part | None = None
    law: Part | None = None
    manager: Part | None = None

    def check(self) -> None:
        for key, names in _BUILT_IN_PARTS.items():
            name = getattr(self, key)
            if name is not None and not is_users(name):
                if name.strip().lower() not in names:
                    problem = f"expected one of {', '.join(names)} or module:name, got `{name}`."
                    raise SettingError(key, problem)
                object.__setattr__(self, key, name.strip().lower())


@dataclass(frozen=True)
class Scenario(Settings):
    format: Annotated[int, Range(1, FORMAT)] = FORMAT
    method: Literal["wave", "paper"] = "wave"
    duration: Annotated[float, Range(1e-3, 100_000.0)] = 600.0
    robot: Robot = field(default_factory=Robot)
    course: Course = field(default_factory=Course)
    sensors: Sensors = field(default_factory=Sensors)
    plant: Plant = field(default_factory=Plant)
    faults: tuple[Fault, ...] = ()
    gait: FixedGait | None = None
    pacing: Pacing = field(default_factory=Pacing)
    tracking: Tracking = field(default_factory=Tracking)
    transition: Transition = field(default_factory=Transition)
    parts: Parts = field(default_factory=Parts)
    physics: Literal["builtin", "mujoco"] = "builtin"
    judge_limits: bool = True

    @property
    def truth(self) -> Robot:
        return self.plant.applied_to(self.robot)

    @property
    def tube(self) -> float:
        """[m] that the norm of the links' errors should stay within."""
        papers = self.tracking.tube if self.law_name == "paper" else None
        return papers or TUBE * self.robot.rest_length

    @property
    def gait_part(self) -> Part:
        return self.parts.gait or _PARTS[self.method][0]

    @property
    def law_part(self) -> Part:
        return self.parts.law or _PARTS[self.method][1]

    @property
    def manager_part(self) -> Part:
        return "fixed" if self.gait else self.parts.manager or _PARTS[self.method][2]

    @property
    def gait_name(self) -> str:
        return name_of(self.gait_part)

    @property
    def law_name(self) -> str:
        return name_of(self.law_part)

    @property
    def manager_name(self) -> str:
        return name_of(self.manager_part)

    def check(self) -> None:
        count = self.robot.segments
        for index, fault in enumerate(self.faults):
            for part, first in ("spike", 0), ("actuator", 1):
                number = getattr(fault, part)
                if number is not None and not first <= number < count:
                    problem = f"there is no {part} {number}. They are {first} to {count - 1}."
                    raise SettingError(f"faults[{index}].{part}", problem)
        gaits = {f"transition.gaits[{i}]": gait for i, gait in enumerate(self.transition.gaits)}
        for key, gait in (gaits | ({"gait": self.gait} if self.gait else {})).items():
            try:
                gait.check_fits(count)
            except SettingError as error:
                raise error.under(key) from None
        if not all(0 < resting < count for resting in self.transition.resting_counts):
            raise SettingError("transition.resting_counts", f"each must be from 1 to {count - 1}.")
        self._check_parts()
        self._check_steering()
        check_time_step(self.robot, self.plant)

    def _check_parts(self) -> None:
        if self.gait and self.gait_name == "wave":
            raise SettingError("gait", "a fixed gait needs `method: paper`.")
        paced = (self.gait and self.gait.frequency) or is_users(self.manager_part)
        if self.gait_name not in ("wave", "paper") and not paced:
            raise SettingError("gait.frequency", f"the gait `{self.gait_name}` needs one, in Hz.")
        if self.robot.drive == "position" and self.law_name == "paper":
            raise SettingError("robot.drive", "the law `paper` needs `drive: force`.")
        if self.robot.clamps and (self.gait_name, self.manager_name) != ("wave", "predictive"):
            raise SettingError("robot.anchor", "only our gaits and manager work clamps.")
        if self.course.and_back and not (self.robot.clamps and self.course.length):
            raise SettingError("course.and_back", "needs `robot.anchor: clamp` and a length.")

    def _check_steering(self) -> None:
        course, longest = self.course, LONGEST_ROUTE * self.robot.rest_length
        if course.route and not self.robot.steering:
            example = "{max_angle_deg: 45, max_rate_deg: 180}"
            problem = f"this robot cannot steer. Give it `robot.steering`, as {example}."
            raise SettingError("course.route", problem)
        if course.route and (course.way or 0.0) > longest:
            problem = f"is {course.way:.6g} m long, and this robot's may be {longest:g} m."
            raise SettingError("course.route", problem)
        if self.robot.steering and course.and_back:
            problem = "a worm that steers cannot back out: it would fold, as trailers do."
            raise SettingError("course.and_back", problem)
        if self.robot.steering and course.slope_change == "together":
            problem = "a worm that steers meets each section `per_segment`."
            raise SettingError("course.slope_change", problem)


def built_in_names() -> list[str]:
    return sorted(path.stem for path in SCENARIOS.glob("*.yaml"))


def load_scenario(
    source: str | Path = "ramp", overrides: Iterable[str] = (), plugins: Iterable[str | Path] = ()
) -> Scenario:
    """Load a YAML file or a built-in scenario. Each override is as `robot.mass=1.2`.

    No code runs but the Python files in `plugins`. A part that names one becomes its callable.
    """
    return build_scenario(read_keys(source), overrides, load_plugins(plugins))


def plugin_files(given: str) -> list[str]:
    """Return the files of `plugin:=FILE,FILE` as absolute paths."""
    return [
        str(Path(name.strip()).expanduser().resolve()) for name in given.split(",") if name.strip()
    ]


def read_keys(source: str | Path) -> Any:
    """Return the keys of a YAML file or a built-in scenario, as they were typed."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib raises if there is no home)
    if str(source).lower() in built_in_names() and not path.is_file():
        path = SCENARIOS / f"{str(source).lower()}.yaml"
    elif not path.exists():
        raise InputError(f"{source}: no such file. Built in are {', '.join(built_in_names())}.")
    values = read_yaml(path)
    if values is None:  # as a failed save leaves it: the default limits may wreck a smaller robot
        raise InputError(f"{source}: the file has no keys. For the defaults, use `ramp`.")
    return values


def build_scenario(values: Any, overrides: Iterable[str], plugins: Plugins) -> Scenario:
    defaults = dataclasses.asdict(Scenario())
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {override}: expected KEY=VALUE, as robot.mass=1.2.")
        values = _with_value(values, defaults, key_path(key), parse_yaml(text, key))
    scenario = from_mapping(Scenario, values)
    if not plugins:
        return scenario
    bound = {key: part and bind(part, plugins) for key, part in vars(scenario.parts).items()}
    return dataclasses.replace(scenario, parts=Parts(**bound))


def require_code(scenario: Scenario) -> None:
    """Refuse, before any work starts, a scenario that names code which the user did not."""
    for key, part in vars(scenario.parts).items():
        if part and is_users(part):
            try:
                resolve(part)
            except InputError as error:
                raise SettingError(f"parts.{key}", str(error)) from error


def key_path(key: str) -> list[str]:
    """Split a key such as `course.sections[1].start` into its steps, as records spell them."""
    return [normal_key(step) for step in key.replace("[", ".").replace("]", "").split(".")]


def _with_value(values: Any, defaults: Any, keys: list[str], value: Any) -> Any:
    """Return `values` with one key set. An item of a list that is not given is the default's."""
    if not keys:
        return value
    key = keys[0]
    if key.isdecimal():
        items = defaults if values is None else values
        if not isinstance(items, list | tuple) or int(key) >= len(items):
            raise InputError(f"--set: the scenario lists no item {key} there. Give the whole list.")
        index = int(key)
        return [
            *items[:index],
            _with_value(items[index], None, keys[1:], value),
            *items[index + 1 :],
        ]
    named = {normal_key(str(k)): v for k, v in values.items()} if isinstance(values, dict) else {}
    default = defaults.get(key) if isinstance(defaults, dict) else None
    return named | {key: _with_value(named.get(key), default, keys[1:], value)}
