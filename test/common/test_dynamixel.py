"""The emulated servos against the e-Manual, the naming of faults, and the driver's block."""

import math
import os
import random
from pathlib import Path

import pytest

from worm_bringup import load_scenario
from worm_bringup.closed_loop import assembly
from worm_bringup.drives import dynamixel
from worm_common.dynamixel import xl330
from worm_common.dynamixel.bus import Bus, FreeShafts, Terminal
from worm_common.dynamixel.health import WAITING, WATCHED, ServoWatch, roll_call
from worm_common.dynamixel.protocol import Instruction, Packet, PacketReader, Refusal
from worm_common.errors import InputError
from worm_control.model.joints import FAULT_STRAIN, JointMap

IDS = {"front": 3, "middle": 7, "rear": 4}


def write(bus, servo, name, value):
    """Write a register over the wire, and return the answer's error."""
    address, size, *_, signed = xl330.REGISTERS[name]
    data = address.to_bytes(2, "little") + value.to_bytes(size, "little", signed=signed)
    (answer,) = PacketReader().feed(bus.exchange(Packet(servo, Instruction.WRITE, data).encode()))
    return answer.parameters[0]


@pytest.fixture
def bus():
    bus = Bus(list(IDS.values()), FreeShafts(3))
    for servo in bus.servos:
        assert not write(bus, servo, "Operating Mode", xl330.MANY_TURNS)
        assert not write(bus, servo, "Torque Enable", 1)
    return bus


def test_the_bus_answers_the_manuals_examples_byte_for_byte(bus):
    for servo, position in zip(bus.servos.values(), (166, 2079, 1023), strict=True):
        servo["Present Position"] = position
    answer = bus.exchange(bytes.fromhex("fffffd00 fe 0a00 8a 8400 0400 030704 20f2"))
    parts = "fffffd00 fe 1900 55 0003a6000000 8408 00071f080000 16ca 0004ff030000 d19e"
    assert answer == bytes.fromhex(parts)
    bus.servos[1] = bus.servos[3]
    answer = bus.exchange(bytes.fromhex("fffffd00 01 0700 02 8400 0400 1d15"))
    assert answer == bytes.fromhex("fffffd00 01 0800 55 00 a6000000 8cc0")


def test_packets_survive_stuffing_noise_and_any_split():
    draw = random.Random(0)
    awkward = b"\xff\xff\xff\xfd\x00\x01"
    sent = [Packet(i, 3, bytes(draw.choices(awkward, k=draw.randrange(20)))) for i in range(250)]
    broken = Packet(1, 1).encode()[:-1] + b"?"
    stream = b"".join(draw.choice([b"", b"\xff", broken]) + packet.encode() for packet in sent)
    reader, heard = PacketReader(), []
    while stream:
        size = draw.randrange(1, 30)
        heard, stream = heard + reader.feed(stream[:size]), stream[size:]
    assert heard == sent


def test_no_sound_packet_crashes_the_bus(bus):
    draw = random.Random(1)
    for _ in range(3000):
        start = bytes([draw.randrange(230), 0, draw.randrange(9), 0])[: draw.randrange(5)]
        data = start + bytes(draw.choices([0, 3, 4, 7, 255], k=draw.randrange(6)))
        bus.exchange(Packet(draw.choice([3, 254]), draw.choice(list(Instruction)), data).encode())
    assert write(bus, 7, "LED", 1) == Refusal.NONE


def test_a_servo_has_the_datasheets_speed_and_the_lag_that_the_scenario_states(bus):
    write(bus, 3, "Goal Position", 100_000)
    write(bus, 7, "Goal Position", xl330.ZERO + 200)
    bus.advance(load_scenario("xl330").robot.drive_lag)
    assert bus.servos[7]["Present Position"] - xl330.ZERO == pytest.approx(126, rel=0.05)
    bus.advance(0.96)
    assert bus.mechanism.angles()[0] == pytest.approx(103 * math.tau / 60, rel=0.01)


def test_a_tripped_watchdog_refuses_goals_until_it_is_cleared(bus):
    write(bus, 3, "Bus Watchdog", 5)
    write(bus, 3, "Goal Position", 100_000)
    bus.advance(0.5)
    assert bus.mechanism.angles()[0] == pytest.approx(
        0.1 * xl330.NO_LOAD_SPEED, rel=0.1
    )  # the ramp
    assert write(bus, 3, "Goal Position", 0) == Refusal.RANGE
    assert not write(bus, 3, "Bus Watchdog", 0) and not write(bus, 3, "Goal Position", 0)


def test_torque_locks_the_limits_and_an_error_locks_the_torque_until_a_reboot(bus):
    assert write(bus, 3, "PWM Limit", 100) == Refusal.ACCESS
    write(bus, 3, "Goal Position", 3 * xl330.COUNTS + 1000)
    bus.advance(3.0)
    bus.servos[3].fail(xl330.OVERLOAD)
    assert write(bus, 3, "Torque Enable", 1) & 0x80 and bus.servos[3].drive(0.01) is None
    bus.exchange(Packet(3, Instruction.REBOOT).encode())
    assert not write(bus, 3, "Torque Enable", 1)
    assert bus.servos[3]["Present Position"] == 1000


def watched(bus, answering=()):
    """Return a watch that has heard the bus once, and a function to tell it again."""
    watch = ServoWatch(IDS, lambda _: set(answering))

    def tell(now):
        report = {joint: {key: bus.servos[n][key] for key in WATCHED} for joint, n in IDS.items()}
        for registers in report.values():
            registers["Present Position"] *= xl330.COUNT
        watch.hear(now, report)
        return watch.problem(now)

    assert watch.problem(0.0) == WAITING and tell(0.0) == ""
    return watch, tell


@pytest.mark.parametrize(
    ("register", "value", "words"),
    [
        ("Hardware Error Status", 0x24, "overheating and an overload"),
        ("Bus Watchdog", xl330.TRIPPED, "watchdog has tripped"),
        ("Torque Enable", 0, "no torque"),
        ("Present Position", 255 * xl330.COUNTS, "end of its 256 turns"),
    ],
)
def test_a_fault_is_named_with_its_servo(bus, register, value, words):
    _, tell = watched(bus)
    bus.servos[7][register] = value
    assert tell(0.02).startswith("middle (servo 7): ") and words in tell(0.04)


def test_a_silent_servo_is_named_once_the_driver_has_left_the_bus(bus):
    watch, tell = watched(bus, answering=[3, 7])
    assert tell(0.08) == "" and tell(0.12) == watch.problem(0.3) == "a servo is silent"
    assert watch.problem(1.0).startswith("rear (servo 4): silent")
    assert "driver has stopped" in watched(bus)[0].problem(1.0)


def test_a_roll_call_on_the_terminal_misses_the_unplugged_servo(bus, tmp_path):
    bus.servos[7].plug(False)
    terminal = Terminal(bus, port := tmp_path / "port")
    try:
        present = set().union(*(roll_call(str(port), IDS.values()) for _ in range(5)))
        with pytest.raises(InputError, match="exists"):
            Terminal(bus, port)
    finally:
        terminal.close()
    assert present == {3, 4} and not port.is_symlink()


def servos_of(*overrides, file=""):
    scenario = load_scenario("xl330", overrides)
    joints = JointMap(scenario.robot)
    servos = dynamixel.Servos(joints.drives(assembly.body_of(scenario)), "port", str(file))
    dynamixel.check_one_turn(joints.names, joints.ranges(FAULT_STRAIN))
    return servos


def registers_of(servos, joint):
    gpio = servos.block().find(f"gpio[@name='{joint}_servo']")
    return {item.get("name"): item.text for item in gpio.iterfind("param")}


def test_a_blocked_rack_pushes_with_the_scenarios_force_limit():
    scenario = load_scenario("xl330", ["course.friction=100"])
    limit = int(registers_of(servos_of(), "link_1")["PWM Limit"])
    racks = assembly.build_racks(scenario)
    bus = Bus(range(5), racks)
    for name, value in ("PWM Limit", limit), ("Goal Position", 4000), ("Torque Enable", 1):
        assert not write(bus, 0, name, value)
    bus.advance(0.05)
    assert 14.9 < racks.figures()["peak actuator [N]"] <= scenario.robot.max_actuator_force
    speed = limit / xl330.FULL_PWM * xl330.NO_LOAD_SPEED / scenario.robot.links[0].ratio
    assert scenario.robot.no_load_speed == pytest.approx(speed, rel=0.01)


def test_a_file_sets_ids_and_registers_in_any_spelling(tmp_path):
    (file := tmp_path / "p.yaml").write_text("joints: {link_2: {id: 9, pwm_limit: 300}}")
    registers = registers_of(servos_of(file=file), "link_2")
    assert [registers[name] for name in ("ID", "PWM Limit", "Goal PWM")] == ["9", "300", "300"]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("{id: 1}", "its own ID"),
        ("{id: 253}", "0 to 252"),
        ("{id: two}", "whole number"),
        ("{PWM Limit: 885}", "over 510"),
        ("{bus watchdog: 0}", "cannot change"),
    ],
)
def test_a_file_cannot_undo_the_servos_safety(tmp_path, text, advice):
    (file := tmp_path / "p.yaml").write_text(f"joints: {{link_2: {text}}}")
    with pytest.raises(InputError, match=advice):
        servos_of(file=file)


@pytest.mark.parametrize(
    ("override", "advice"),
    [
        ("robot.joints=[]", "pinion's radius"),
        ("robot.drive=force", "drive: position"),
        ("robot.rest_length=0.2", "within 3.14 rad"),
    ],
)
def test_a_robot_that_these_servos_cannot_drive_is_refused(override, advice):
    with pytest.raises(InputError, match=advice):
        servos_of(override)


def test_a_missing_or_slow_port_is_refused(tmp_path):
    with pytest.raises(InputError, match="plugged in"):
        dynamixel.check_port(str(tmp_path / "absent"))
    ends = os.openpty()
    port = Path(os.ttyname(ends[1]))
    (tmp_path / port.name).mkdir()
    (tmp_path / port.name / "latency_timer").write_text("16\n")
    with pytest.raises(InputError, match="16 ms"):
        dynamixel.check_port(str(port), tmp_path)
    for end in ends:
        os.close(end)
