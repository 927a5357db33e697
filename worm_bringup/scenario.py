"""A scenario: one worm, its method and its world. `worm sim` and every node load it here."""

import dataclasses
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from gait_manager.settings import FixedGait, Pacing, Transition
from worm_bringup.builtin import CONFIG
from worm_common.errors import InputError
from worm_common.settings import (
    Range,
    SettingError,
    Settings,
    from_mapping,
    normal_key,
    parse_yaml,
    read_yaml,
)
from worm_control.settings import (
    Course,
    Fault,
    Plant,
    Robot,
    Sensors,
    Tracking,
    check_count,
    check_time_step,
)

BUILT_IN = CONFIG / "scenarios"
FORMAT = 1
_PARTS = {"wave": ("wave", "feedforward", "predictive"), "paper": ("paper", "paper", "paper")}


@dataclass(frozen=True)
class Parts(Settings):
    """Replace one part of the method. `module:Name` is a user's own gait or law."""

    gait: str | None = None
    law: str | None = None
    manager: Literal["predictive", "paper"] | None = None

    def check(self) -> None:
        for key, names in ("gait", ("wave", "paper", "sine")), ("law", ("feedforward", "paper")):
            name = getattr(self, key)
            if name is not None and ":" not in name:
                if name.lower() not in names:
                    problem = f"expected one of {', '.join(names)} or module:Name, got `{name}`."
                    raise SettingError(key, problem)
                object.__setattr__(self, key, name.lower())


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

    @property
    def gait_name(self) -> str:
        return self.parts.gait or _PARTS[self.method][0]

    @property
    def law_name(self) -> str:
        return self.parts.law or _PARTS[self.method][1]

    @property
    def manager_name(self) -> str:
        return "fixed" if self.gait else self.parts.manager or _PARTS[self.method][2]

    def check(self) -> None:
        count = self.robot.segments
        if self.plant.masses is not None:
            check_count("plant.masses", self.plant.masses, count, "segment")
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
        check_time_step(self.robot, self.plant)

    def _check_parts(self) -> None:
        if self.gait and self.gait_name == "wave":
            raise SettingError("gait", "a fixed gait needs `method: paper`.")
        if self.gait_name not in ("wave", "paper") and not (self.gait and self.gait.frequency):
            raise SettingError("gait.frequency", f"the gait `{self.gait_name}` needs one, in Hz.")
        if self.robot.drive == "position" and self.law_name != "feedforward":
            raise SettingError("robot.drive", f"the law `{self.law_name}` needs `drive: force`.")


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def load_scenario(source: str | Path = "ramp", overrides: Iterable[str] = ()) -> Scenario:
    """Load a YAML file or a built-in scenario. Each override is as `robot.mass=1.2`."""
    path = Path(source).expanduser()
    if str(source).lower() in built_in_names() and not path.is_file():
        path = BUILT_IN / f"{str(source).lower()}.yaml"
    elif not path.exists():
        raise InputError(f"{source}: no such file. Built in are {', '.join(built_in_names())}.")
    values = read_yaml(path)
    if values is None:  # as a failed save leaves it: the default limits may wreck a smaller robot
        raise InputError(f"{source}: the file has no keys. For the defaults, use `ramp`.")
    defaults = dataclasses.asdict(Scenario())
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {override}: expected KEY=VALUE, as robot.mass=1.2.")
        keys = key.replace("[", ".").replace("]", "").split(".")
        values = _with_value(values, defaults, keys, parse_yaml(text, key))
    scenario = from_mapping(Scenario, values)
    if ":" in scenario.gait_name + scenario.law_name:  # a user's module may lie beside the file
        sys.path.extend({str(path.parent.resolve()), str(Path.cwd())} - set(sys.path))
    return scenario


def _with_value(values: Any, defaults: Any, keys: list[str], value: Any) -> Any:
    """Return `values` with one key set. An item of a list that is not given is the default's."""
    if not keys:
        return value
    key = normal_key(keys[0])
    if key.isdigit():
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
