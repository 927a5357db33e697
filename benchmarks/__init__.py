"""Run one from the checkout's root, as `python -m benchmarks.worm.speed`."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "test"))  # the tests' random robots, and their rig for real processes
