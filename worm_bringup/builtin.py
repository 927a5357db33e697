"""The files that ship with the package, under config/, and the names that they go by."""

from __future__ import annotations

import dataclasses
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jansen_leg.design import Design

CONFIG = Path(str(resources.files("worm_bringup") / "config"))
SCENARIOS, LIFT_BODIES, LIFT_SCENES = CONFIG / "scenarios", CONFIG / "lift", CONFIG / "lift_scenes"
SCENARIO_FILE, TRACE_FILE = "scenario.yaml", "trace.csv"
"""In the folder of a run."""


def design_source(name: str) -> str | Path:
    """Return what `load_design` takes, where `example` is the design in config/leg."""
    return CONFIG / "leg" / "example_design.json" if name == "example" else name


def driven_design(name: str, drive: str | None) -> Design:
    """Load a design, with another drive than its own if one is given."""
    from jansen_leg import load_design

    design = load_design(design_source(name))
    return dataclasses.replace(design, drive=drive) if drive else design  # type: ignore[arg-type]
