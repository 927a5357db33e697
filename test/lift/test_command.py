"""`worm lift`, body files and the manual, as a user meets them."""

import csv
import json
import re
from xml.etree.ElementTree import fromstring

import pytest
from in_process import worm
from PIL import Image

from lift_planner import PAPER_BODY, load_body, plots
from lift_planner.body.description import robot_description
from worm_bringup.builtin import CONFIG
from worm_common.errors import InputError

DESK = CONFIG / "lift" / "desk.yaml"
LOW = "--payload 20 --load-at 0.4,0.197"


def test_a_plan_is_one_json_object_and_its_files(monkeypatch, tmp_path):
    monkeypatch.setattr(plots, "MAX_FRAMES", 24)
    run = worm("lift", "plan", *LOW.split(), "--json", "--out", tmp_path, "--animate")
    plan = json.loads(run.stdout)
    assert (run.returncode, plan["status"], plan["frailest_joint"]) == (0, "lifted", "waist")
    assert len(plan["path_deg"]) == len(plan["time_s"]) == len(plan["foot_x_m"])
    assert json.loads((tmp_path / "lift.json").read_text()) == plan
    rows = list(csv.DictReader((tmp_path / "lift.csv").read_text().splitlines()))
    assert [float(row["angle_deg_knee"]) for row in rows] == [row[1] for row in plan["path_deg"]]
    assert plan["peak"] == plan["dynamic_peak"] and plan["task"]["box"] == [0.3, 0.3]
    assert Image.open(tmp_path / "lift.gif").n_frames > 15
    assert Image.open(tmp_path / "lift.png").width > 1000


def test_the_papers_setting_keeps_its_figures():
    table = worm("lift", "plan", *LOW.split(), "--fastest", "--no-collisions").stdout
    assert re.search(r"true peak +69\.\d%.*\n.*static peak +34\.4%", table)


def test_rdk_has_no_times(tmp_path):
    start = "60,105,-130,-105,10"
    options = f"--method RDK --payload 45 --start {start} --datum shoulder --json --out"
    plan = json.loads(worm("lift", "plan", *options.split(), tmp_path).stdout)
    assert (plan["time_s"], len(plan["path_deg"]), plan["foot_x_m"][0]) == (None, 156, 0.0)
    assert plan["peak_output"] == pytest.approx(0.995, abs=1e-3)
    assert (tmp_path / "lift.png").exists()


def test_an_infeasible_lift_exits_1_with_its_reason_and_no_files(tmp_path):
    run = worm("lift", "plan", *LOW.split(), "--max-torque", "elbow=1", "--json", "--out", tmp_path)
    answer = json.loads(run.stdout)
    assert (run.returncode, answer["status"], answer["cause"]) == (1, "infeasible", "impossible")
    assert run.stderr == f"worm: {answer['reason']}\n"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("plan --payload -1 --load-height 0.2", "--payload"),
        ("plan --payload nan --method rdk --start A", "--payload"),
        ("plan --payload 1,000 --load-height 0.2", "ambiguous"),
        ("plan --payload 20 --load-height -0.1", "--load-height"),
        ("plan --payload 20 --load-at 0.4,inf", "--load-at"),
        ("plan --payload 20 --load-at 0.4", "--load-at"),
        ("plan --payload 20", "--load-at"),
        ("plan --payload 20 --method rdk --start 60,105,-130", "--start: expected 5 angles"),
        ("plan --payload 20 --start 30,105,-130,-105,10", "--start: ankle at 30"),
        ("plan --payload 20 --start 45,150,-10,10,90", "under the floor"),
        (f"plan {LOW} --method rdk", "--load-at"),
        (f"plan {LOW} --max-torque hip=3", "--max-torque: no joint `hip`"),
        (f"plan {LOW} --min-duration 301", "--min-duration"),
        (f"plan {LOW} --margin 0.2", "--margin"),
        (f"plan {LOW} --body missing.yaml", "missing.yaml"),
        ("capacity --load-height nan", "--load-height"),
        (f"plan {LOW} --box 0.3", "--box"),
        (f"plan {LOW} --box 0.3,-1", "--box"),
        (f"plan {LOW} --box 0.3,0.3 --no-collisions", "--box"),
        (f"plan {LOW} --place-at 0.4,nan", "--place-at"),
        (f"plan {LOW} --scene missing.yaml", "missing.yaml"),
        ("plan --payload 20 --start A --free-stance", "--free-stance"),
        ("plan --payload 20 --start A --method rdk --scene table", "--scene"),
    ],
)
def test_bad_input_is_one_line_that_names_the_option(arguments, named):
    run = worm("lift", *arguments.split(), "--json")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert named in run.stderr


def test_the_printed_body_reads_back(tmp_path):
    (tmp_path / "body.yaml").write_text(worm("lift", "body").stdout)
    assert load_body(tmp_path / "body.yaml") == PAPER_BODY


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text).encode(),
        lambda text: text.replace("max_torque", "Max-Torque").replace("links", "LINKS").encode(),
        lambda text: text.replace("0.15", "15e-2").encode(),
    ],
)
def test_a_body_file_as_people_save_it(tmp_path, retype):
    (tmp_path / "body.yaml").write_bytes(retype(DESK.read_text()))
    assert load_body(tmp_path / "body.yaml") == load_body(DESK)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("version: 1", "version: 3\nwheels: 4", "version"),
        ("length: 0.11", "length: 110", r"links\[0\].length"),
        ("mass: 0.25", "mas: 0.25", "Did you mean `mass`"),
        ("mass: 0.25", "mass: .nan", r"links\[2\].mass"),
        ("[30, 130]", "[130, 30]", "range_deg"),
        ("[30, 130]", "[30, 80]", "end_deg: ankle at 90"),
        ("[30, 130]", "[30, 130", "broken YAML at line"),
        ("joint: knee", "joint: ankle", "two joints"),
        ("heel: -0.04", "heel: 0.04", "heel"),
        ("toe: 0.08\n", "", "toe: this key is required"),
        (
            "links:\n",
            "links:\n" + "  - {joint: a, mass: 1, length: 1, max_torque: 1, "
            "range_deg: [0, 9]}\n" * 9,
            "2 to 12 links, got 13",
        ),
    ],
)
def test_a_broken_body_file_names_the_key(tmp_path, old, new, named):
    (tmp_path / "body.yaml").write_text(DESK.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=named):
        load_body(tmp_path / "body.yaml")


def test_a_joints_name_stays_text(tmp_path):
    name = '=1+$\\x{$ <b a="&">[red]'
    path = tmp_path / "body.yaml"
    path.write_text(DESK.read_text().replace("joint: hip", f"joint: '{name}'"))
    options = ["--payload", "0,1", "--load-at", "0,1; 0,02", "--body", path, "--out", tmp_path]
    assert f", {name} " in worm("lift", "plan", *options).stdout
    assert f"ratio_{name}" in next(csv.reader((tmp_path / "lift.csv").read_text().splitlines()))
    robot = fromstring(robot_description(load_body(path)))
    assert robot.findall("joint")[2].get("name") == name
