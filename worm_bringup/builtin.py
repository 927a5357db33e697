"""The files that ship with the package, under config/."""

from importlib import resources
from pathlib import Path

CONFIG = Path(str(resources.files("worm_bringup") / "config"))
