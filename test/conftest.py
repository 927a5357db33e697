import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]
os.environ.setdefault("WORM_COMPILE", "1")  # the suite as a whole repays it

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def worm():
    """Run the `worm` command in a process of its own, as a user does."""

    def run(*arguments):
        command = [sys.executable, "-m", "worm_bringup", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=900)

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of recordings beside the checkout, which is not part of the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the recordings in ../shared are absent")
    return folder
