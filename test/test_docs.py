"""The manual's commands and examples run as written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from worm_bringup import Scenario, load_scenario

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run(folder, *arguments):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{arguments}\n{done.stderr}"


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "docs/worm.md",
        "docs/steering.md",
        "docs/identify.md",
        "docs/leg.md",
        "docs/lift.md",
    ],
)
def test_the_commands_succeed(tmp_path, name):
    if name != "README.md":
        pytest.importorskip("numba", reason="minutes without it; the README's commands still run")
    commands = re.findall(r"^worm .*", "".join(blocks(ROOT / name, "sh")), re.MULTILINE)
    assert commands
    for command in commands:
        run(tmp_path, "-m", "worm_bringup", *shlex.split(command, comments=True)[1:])


@pytest.mark.parametrize(
    "code", [code for page in PAGES for code in blocks(page, "python")], ids=lambda code: code[:30]
)
def test_the_python_examples_run(tmp_path, code):
    for extra in re.findall(r"# pip install (\w+)", code):
        pytest.importorskip(extra)
    run(tmp_path, "-c", code)


def test_the_listed_scenario_keys_are_the_defaults(tmp_path):
    (listing,) = blocks(ROOT / "docs" / "worm.md", "yaml")
    (tmp_path / "listed.yaml").write_text(listing)
    assert load_scenario(tmp_path / "listed.yaml") == Scenario()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
