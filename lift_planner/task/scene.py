"""What stands around the robot: tables and shelves, seen from the side, and their YAML file."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lift_planner.body.parts import Length, Offset, Size
from worm_common.errors import InputError
from worm_common.settings.records import SettingError, Settings, from_mapping
from worm_common.settings.yaml_text import read_yaml

MAX_SURFACES = 16
BOARD = 0.03
"""[m]: a shelf's thickness, unless it is given."""


@dataclass(frozen=True)
class Surface(Settings):
    """It spans `x` = [near, far] and its `top` is that high, in m. It is as wide as the robot."""

    x: tuple[Offset, Offset]
    top: Size
    thickness: Length | None = None
    name: str = ""

    def check(self) -> None:
        if self.x[0] == self.x[1]:
            raise SettingError("x", "expected two different ends, as in [0.45, 1.0].")


class Block(NamedTuple):
    """An upright rectangle. Its centre and its half sizes are x + iz [m]."""

    name: str
    centre: complex
    half: complex

    @classmethod
    def between(cls, name: str, x: tuple[float, float], z: tuple[float, float]) -> "Block":
        half = complex(abs(x[1] - x[0]), abs(z[1] - z[0])) / 2.0
        return cls(name, complex(sum(x), sum(z)) / 2.0, half)

    def overlaps(self, other: "Block") -> bool:
        away, both = self.centre - other.centre, self.half + other.half
        return abs(away.real) < both.real and abs(away.imag) < both.imag


@dataclass(frozen=True)
class Scene(Settings):
    """A table is solid down to the floor, and a shelf is a board, unless `thickness` says else."""

    tables: tuple[Surface, ...] = ()
    shelves: tuple[Surface, ...] = ()

    def check(self) -> None:
        if (count := len(self.tables) + len(self.shelves)) > MAX_SURFACES:
            raise SettingError("", f"expected at most {MAX_SURFACES} surfaces, got {count}.")

    def blocks(self) -> list[Block]:
        found = []
        for kind, surfaces in (("table", self.tables), ("shelf", self.shelves)):
            for surface in surfaces:
                # A table goes on under the floor, so that the way out of it is never downwards.
                depth = surface.thickness or (BOARD if kind == "shelf" else 2.0 * surface.top + 1.0)
                name = surface.name or f"{kind} at {surface.top:g} m"
                found.append(Block.between(name, surface.x, (surface.top - depth, surface.top)))
        return found


def load_scene(path: str | Path) -> Scene:
    """Read a scene from a YAML file with the keys `tables` and `shelves`."""
    try:
        return from_mapping(Scene, read_yaml(path))
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None


def find_scene(source: str, examples: Path) -> Scene:
    """Return one of the `examples` by its name, or the scene in a file. No name is an empty one."""
    named = {path.stem: path for path in examples.glob("*.yaml")}
    return load_scene(named.get(source.lower(), source)) if source else Scene()
