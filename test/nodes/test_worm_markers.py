"""What rviz is given to draw on the worm."""

from xml.etree import ElementTree

import pytest

pytest.importorskip("rclpy")

from worm_control import Robot
from worm_control.model.signals import new_estimate
from worm_control.pose import description
from worm_control.ros.markers import load_markers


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
