"""Scenario files as people type them, and what is refused."""

import pytest

from worm_bringup import Scenario, load_scenario
from worm_bringup.closed_loop import assembly
from worm_bringup.scenario import built_in_names
from worm_common.errors import InputError
from worm_common.settings.records import to_yaml

CLEAN = "method: paper\nrobot:\n  mass: 0.001\n  rest_length: 2.0\nfaults: []\n"
IMPOSSIBLE_PARTS = (
    *("force_lag=-0.01", "force_lag=.nan", "no_load_speed=0", "link_friction=-1"),
    *("link_friction=90", "backlash=-1", "backlash=0.4", "clamp_time=0", "preload=-1"),
    *("preload=.inf", "tether_drag=-1"),
)
NESTED_MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(10)
)


@pytest.fixture
def load(tmp_path):
    def load(content, *overrides):
        path = tmp_path / "scenario.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_scenario(path, overrides)

    return load


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("0.001", "1e-3").replace("2.0", "2"),
        CLEAN.replace("0.001", "0,001"),
        CLEAN.upper(),
        CLEAN.replace("rest_length", "Rest Length"),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(" []", ""),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(": ", ":\N{NO-BREAK SPACE}"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.001", "!!float 0.001"),
        CLEAN.replace("  mass: 0.001", "  <<: {mass: 0.001, rest_length: 5}"),
    ],
)
def test_a_file_as_typed_is_the_clean_one(load, typed):
    assert load(typed) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("robot: {mas: 1}", "robot.mas: unknown key. Did you mean `mass`?"),
        ("robot: {mass: -1}", "robot.mass"),
        ("robot: {damping: .nan}", "robot.damping"),
        ("robot: {mass: [1, 2]}", "robot.mass: expected 10 values"),
        ("robot: {mass: 1,5}", "write 1.5"),
        ("robot:\n  mass: 1,500", "ambiguous"),
        ("robot: {segments: 1}", "robot.segments"),
        ("robot: {segments: 1001}", "robot.segments: must be from 2 to 1000"),
        ("robot: {segments: 4.5}", "whole number"),
        ("robot: {mass: 0.0001, damping: 1e6}", "robot.damping"),
        ("robot: {segments: 3, joints: [{name: a}, {name: '<b>'}]}", "robot.joints[1].name"),
        ("duration: 1e9", "duration"),
        ("plant: {masses: []}", "plant.masses"),
        ("faults: [{time: 1, spike: 10}]", "faults[0].spike"),
        ("faults: [{time: 1, actuator: 0}]", "faults[0].actuator"),
        ("faults: [{time: 1}]", "faults[0]"),
        ("course: {sections: []}", "course.sections"),
        ("course: {sections: [{start: 0}, {start: 0}]}", "course.sections[1].start"),
        ("method: paper\ngait: {resting: [10]}", "gait.resting"),
        ("gait: {resting: [1]}", "method: paper"),
        ("format: 2", "format"),
        ("duration: 1\nduration: 2", "given twice"),
        ("robot:\n  mass: [1\ncourse: 2", "line 2"),
        ("just words", "expected keys"),
        ("duration: !!bool maybe", "duration"),
        ("duration: !!timestamp 1", "!!timestamp"),
        ("duration: !!int []", "!!int"),
        ("robot: !!map text", "!!map"),
        ("robot: !!python/object/apply:os.abort []", "line 1"),
        ("robot: &a {<<: *a}", "aliases"),
        ("faults: &a [*a]", "aliases"),
        pytest.param(NESTED_MERGES, "aliases", id="nested merges"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
        (r'robot: {joints: [{name: "a\ud83d\ude00"}]}', r"\ud83d is not a character"),
        (r'method: "\UFFFFFFFF"', "bad escape"),
    ],
)
def test_bad_input_names_its_key_or_line(load, content, named):
    with pytest.raises(InputError) as error:
        load(content)
    assert named in str(error.value)


@pytest.mark.parametrize(
    "override",
    [
        *(f"{owner}.{key}" for owner in ("robot", "plant") for key in IMPOSSIBLE_PARTS),
        "robot.anchor=glue",
        "plant.mass=[1, 2]",
        "plant.rest_length=0",
        "plant.max_strain=1",
        "plant.max_actuator_force=0",
        "plant.max_spike_force=-1",
        "plant.max_link_speed=0",
        "plant.drive_lag=0",
        "sensors.spike_noise=-0.1",
        "sensors.spike_noise=2",
        "sensors.spike_bias=2",
        "sensors.imu_noise_deg=-1",
        "sensors.imu_bias_deg=100",
        "sensors.position_step=-1",
        "course.sections[0].friction=-1",
        "course.sections[0].slope_deg=91",
        "course.and_back=true",
        "pacing.objective=style",
        "physics=magic",
        "judge_limits=maybe",
    ],
)
def test_an_impossible_value_names_its_key(override):
    with pytest.raises(InputError) as error:
        load_scenario("ramp", [override])
    assert f"{override.partition('=')[0]}:" in str(error.value)


def test_an_override_changes_one_key(load):
    scenario = load(CLEAN, "Robot.Damping=2", "course.sections[1].slope_deg=45")
    assert (scenario.robot.mass, scenario.robot.damping) == (0.001, 2)
    assert [section.slope_deg for section in scenario.course.sections] == [30, 45, 30]


def test_keys_left_out_and_the_ramp_are_the_defaults(load):
    assert load("format: 1") == load_scenario("ramp") == Scenario()


@pytest.mark.parametrize("text", ["", "\n\n", "# my robot\n", "---\n"])
def test_a_file_with_no_keys_is_not_taken_for_the_default_robot(load, text):
    with pytest.raises(InputError, match="no keys"):
        load(text)


@pytest.mark.parametrize("name", built_in_names())
def test_a_scenario_with_every_value_filled_in_reads_back(load, name):
    scenario = load_scenario(name)
    assert load(to_yaml(scenario)) == scenario


def test_hardware_refuses_the_papers_law_on_slow_drives():
    with pytest.raises(InputError, match="2000 Hz"):
        assembly.for_hardware(load_scenario("paper-1"))
