"""The manual's commands and examples run as written, and so do those of release 0.1.0."""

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
RELEASED = ROOT / "test" / "released" / "manual.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands_in(page):
    return re.findall(r"^worm .*", "".join(blocks(page, "sh")), re.MULTILINE)


def run_commands(folder, commands):
    assert commands
    for command in commands:
        run(folder, "-m", "worm_bringup", *shlex.split(command, comments=True)[1:])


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
    run_commands(tmp_path, commands_in(ROOT / name))


def test_the_released_commands_succeed(tmp_path):
    """Those that the manual still has are run above, but a fit is needed for the next command."""
    pytest.importorskip("numba", reason="minutes without it")
    known = {line for page in PAGES for line in commands_in(page) if "leg fit" not in line}
    run_commands(tmp_path, [line for line in commands_in(RELEASED) if line not in known])


@pytest.mark.parametrize(
    "code",
    dict.fromkeys(code for page in [*PAGES, RELEASED] for code in blocks(page, "python")),
    ids=lambda code: code[:30],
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
def test_every_link_leads_to_a_file_and_its_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in slugs, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_file_and_benchmark_that_a_page_names_exists(page):
    text = page.read_text()
    folders = "benchmarks|config|launch|test|worm_[a-z]+|gait_manager|jansen_leg|lift_planner"
    named = re.findall(rf"`((?:{folders})/[\w/]+\.(?:py|sh|yaml))", text)
    named += [
        f"{name.replace('.', '/')}.py" for name in re.findall(r"-m (benchmarks\.[\w.]+)", text)
    ]
    assert [name for name in named if not (ROOT / name).is_file()] == []
