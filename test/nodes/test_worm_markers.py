"""What rviz is given to draw on the worm."""

from xml.etree import ElementTree

import pytest

pytest.importorskip("rclpy")

from worm_control import Robot
from worm_control.model.signals import new_estimate
from worm_control.pose import Track, description
from worm_control.ros.markers import load_markers
from worm_control.ros.simulator.course import course_markers
from worm_control.sim.world import Course, Section


def test_spikes_and_links_ride_on_the_model_and_show_their_loads():
    robot = Robot(segments=3)
    estimate = new_estimate(robot)
    estimate.lengths[0], estimate.lengths[1] = 0.7, 1.5
    estimate.spike_forces[1] = robot.max_spike_force
    estimate.actuator_forces[1] = -robot.max_actuator_force
    *rods, label = load_markers(robot, estimate).markers
    spikes, halves = rods[:3], rods[3:]

    frames = {link.get("name") for link in ElementTree.fromstring(description(robot)).iter("link")}
    assert {rod.header.frame_id for rod in rods} == frames
    assert [half.points[1].x for half in halves] == [-0.7, 0.7, -0.75, 0.75]
    assert [half.color.r for half in halves] == [0, 0, 1, 1]
    assert [spike.points[1].z < 0 for spike in spikes] == [False, True, False]
    assert spikes[1].color.r == 1
    assert label.text == "spikes:100%\nactuators:100%"


def test_clamps_ride_on_their_joints_inside_a_pipe():
    robot = Robot(segments=2, anchor="clamp")
    estimate = new_estimate(robot)
    estimate.spike_forces[0] = -robot.max_spike_force
    closed, opened = load_markers(robot, estimate, [0.0, 1.0]).markers[:2]
    model = ElementTree.fromstring(description(robot))
    assert model.find("joint[@name='clamp_1']/child").get("link") == opened.header.frame_id
    assert (closed.color.r, opened.color.r) == (1, pytest.approx(0.6))
    _, pipe = course_markers(robot, Course(5.0, sections=(Section(),))).markers
    assert [p.y**2 + (p.z - 0.4) ** 2 for p in pipe.points] == pytest.approx([0.16] * 192)


def test_a_worm_that_backs_out_lies_on_the_way_that_it_came():
    robot = Robot(segments=3, anchor="clamp")
    track, estimate = Track(robot), new_estimate(robot)

    def place(along):
        head = estimate.header
        head.head_position, head.head_x, head.head_z = along, min(along, 2), max(along - 2, 0)
        return track.place(estimate).ravel().tolist()

    for tenths in range(300):
        place(tenths / 10)
    assert place(3.0) == pytest.approx([2, 1, 2, 0, 1, 0])
    assert place(-4.0) == pytest.approx([-4, 0, -5, 0, -6, 0])
