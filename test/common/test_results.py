"""No command replaces a file that it read or did not write, or leaves half of its results."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from worm.logged_runs import STATED, crawl, write_log

from worm_bringup import load_scenario
from worm_bringup.cli.main import worm as command_line
from worm_common.errors import InputError
from worm_common.files import read_bytes
from worm_common.output.results import LEDGER, claim, staged
from worm_common.settings.records import to_yaml

ROOT = Path(__file__).parents[2]
SHORT = "--set", "course.length=0.5"
COMMANDS = {
    "trace.csv": ("sim", *SHORT),
    "ranking.csv": ("gaits", "--segments", "3"),
    "compare.csv": ("compare", *SHORT, "--gait", "wave", "--seeds", "1"),
    "sweep.csv": ("sweep", *SHORT, "--vary", "robot.mass=1,2"),
    "fit.png": ("identify",),
    "gait.png": ("leg", "read", "example"),
    "design.json": ("leg", "fit", "example"),
    "parts.dxf": ("leg", "build"),
    "lift.csv": ("lift", "plan", "--payload", "20", "--load-at", "0.4,0.2", "--no-collisions"),
    "lift.json": ("lift", "capacity", "--load-at", "0.4,0.2", "--up-to", "9", "--no-collisions"),
}
each_command = pytest.mark.parametrize("name", COMMANDS)


@pytest.fixture
def command(name, tmp_path_factory):
    """The words of the command that writes `name`, with a log if it needs one."""
    if COMMANDS[name] != ("identify",):
        return COMMANDS[name]
    folder = tmp_path_factory.mktemp("log")
    (folder / "scenario.yaml").write_text(to_yaml(load_scenario("ramp", STATED)))
    return "identify", write_log(folder / "log.csv", crawl([], 4)[0])


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def write(folder, files, command="sim"):
    with staged(folder, command) as scratch:
        for name, content in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_bytes(content)


def commands_that_write(command, words=()):
    if any("--out" in option.opts for option in command.params):
        yield words
    for name, child in getattr(command, "commands", {}).items():
        yield from commands_that_write(child, (*words, name))


def test_every_command_that_writes_is_held_to_these_rules():
    checked = {arguments[:count] for arguments in COMMANDS.values() for count in (1, 2)}
    elsewhere = {("report",), ("lift", "import"), ("lift", "verify")}  # test/released, test/lift
    assert set(commands_that_write(command_line)) - checked == elsewhere


@each_command
def test_a_users_file_is_refused_before_the_work(worm, tmp_path, name, command):
    (tmp_path / name).write_bytes(b"mine")
    done = worm(*command, "--out", tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert name in done.stderr
    assert contents(tmp_path) == {name: b"mine"}


@each_command
def test_a_full_disk_keeps_the_earlier_results_and_json_still_prints(worm, tmp_path, name, command):
    assert worm(*command, "--out", tmp_path).returncode == 0
    earlier = contents(tmp_path)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "worm_bringup", *command, "--json", "--out", tmp_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        capture_output=True,
        cwd=ROOT,
    )
    assert (done.returncode, b"cannot write" in done.stderr) == (2, True)
    assert json.loads(done.stdout)
    left = {file: content for file, content in contents(tmp_path).items() if "unfin" not in file}
    assert left == earlier


def test_a_run_never_replaces_its_own_scenario(worm, tmp_path):
    assert worm("sim", *SHORT, "--out", tmp_path).returncode == 0
    before = contents(tmp_path)
    done = worm("sim", tmp_path / "scenario.yaml", "--set", "robot.mass=0.5", "--out", tmp_path)
    assert (done.returncode, "is an input" in done.stderr) == (2, True)
    assert contents(tmp_path) == before


def test_a_rerun_replaces_all_of_its_own_results_and_no_others(tmp_path):
    write(tmp_path, {"a": b"1", "old.gif": b"1", "edited.gif": b"1", "parts/b": b"1"})
    write(tmp_path, {"other": b"1"}, command="lift")
    (tmp_path / "edited.gif").write_bytes(b"mine")
    write(tmp_path, {"a": b"2", "parts/b": b"2"})
    assert contents(tmp_path) == {"a": b"2", "parts/b": b"2", "other": b"1", "edited.gif": b"mine"}


def test_results_can_be_renewed_in_a_copy_of_their_folder(tmp_path):
    write(tmp_path / "first", {"a": b"1"})
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    write(tmp_path / "copy", {"a": b"2"})
    assert contents(tmp_path) == {"first/a": b"1", "copy/a": b"2"}


@pytest.mark.parametrize("change", ["edited", "read by a link", "now a link", "ledger damaged"])
def test_a_result_that_has_become_the_users_stays(tmp_path, change):
    out = tmp_path / "out"
    write(out, {"a": b"1", "b": b"1"})
    claim(out, ["a", "b"])
    if change == "edited":
        (out / "b").write_bytes(b"2")
    elif change == "read by a link":
        (tmp_path / "link").symlink_to(out / "b")
        read_bytes(tmp_path / "link", 10)
    elif change == "now a link":
        (out / "b").rename(tmp_path / "b")
        (out / "b").symlink_to(tmp_path / "b")
    else:
        (out / LEDGER).write_text('{"a": 3')
    before = contents(tmp_path)
    with pytest.raises(InputError, match="not replaced"):
        write(out, {"a": b"3", "b": b"3"})
    assert contents(tmp_path) == before


def test_a_ledger_cannot_remove_a_file_outside_its_folder(tmp_path):
    out = tmp_path / "out"
    write(out, {"a": b"1"})
    (tmp_path / "mine").write_bytes(b"1")
    entry = json.loads((out / LEDGER).read_text())["a"]
    (out / LEDGER).write_text(json.dumps({"../mine": entry, str(tmp_path / "mine"): entry}))
    write(out, {"b": b"2"})
    assert (tmp_path / "mine").read_bytes() == b"1"


@pytest.mark.parametrize("moves", range(7))
def test_ctrl_c_between_any_two_moves_leaves_the_earlier_results(tmp_path, monkeypatch, moves):
    earlier = {"a": b"1", "b": b"1", "old": b"1"}
    write(tmp_path, earlier)
    left = iter(range(moves, -100, -1))

    def replace(source, target):
        os.rename(source, target)  # noqa: PTH104
        if next(left) == 0:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        write(tmp_path, {"a": b"2", "b": b"2", "new": b"2"})
    assert contents(tmp_path) == earlier
    write(tmp_path, {"a": b"3"})
    assert contents(tmp_path) == {"a": b"3"}
