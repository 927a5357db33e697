"""What the worm's nodes make of the `cmd_vel` and `imu` that common programs send."""

import sys

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Quaternion, Twist, TwistStamped, Vector3
from rclpy.qos import qos_profile_sensor_data
from rig import Rig
from sensor_msgs.msg import Imu

from gait_manager.ros.commands import SpeedCommands
from gait_manager.speed_limit import Clocks
from worm_common.ros.node import HealthNode
from worm_control.ros.sensing import imu_sample

NOW = Clocks(0.0, 0.0)
FORWARD = Twist(linear=Vector3(x=0.5))


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        rig.executor.add_node(node := HealthNode("tested", **rig.place))
        rig.tested = node
        yield rig


@pytest.mark.parametrize(
    ("topic", "message", "quality"),
    [
        ("cmd_vel", FORWARD, qos_profile_sensor_data),
        ("cmd_vel_stamped", TwistStamped(twist=FORWARD), 1),
    ],
)
def test_best_effort_and_stamped_commands_are_heard(rig, topic, message, quality):
    limit = SpeedCommands(rig.tested, 2.0, lambda: NOW, lambda: True).limit
    sender = rig.node.create_publisher(type(message), topic, quality)
    rig.until(lambda: sender.publish(message) or rig.wait(0.05) or limit.speed(NOW) == 0.5)
    assert "pacing.max_speed" in rig.set_parameter("tested", "max_speed", 3)
    assert "stop first" in rig.set_parameter("tested", "follow_cmd_vel", False)
    assert not rig.set_parameter("tested", "max_speed", 0.1) and limit.speed(NOW) == 0.1


def test_a_sender_of_the_wrong_type_is_named_and_the_worm_waits(rig):
    commands = SpeedCommands(rig.tested, 2.0, lambda: NOW, lambda: False)
    code = (
        "import rclpy, geometry_msgs.msg as m; rclpy.init(); node = rclpy.create_node('joystick');"
        "node.create_publisher(m.TwistStamped, 'cmd_vel', 1); rclpy.spin(node)"
    )
    rig.run(sys.executable, "-c", code)
    rig.until(lambda: "joystick is unheard: it sends TwistStamped" in commands.unheard)
    assert commands.limit.speed(NOW) == 0.0


def test_an_orientation_that_nobody_filled_in_is_not_level_ground():
    assert imu_sample(Imu()).orientation is None
    assert imu_sample(Imu(orientation=Quaternion(w=0.0))).orientation is None
    tilted = Imu(linear_acceleration=Vector3(x=4.9, z=8.5), orientation_covariance=[0.01] * 9)
    assert imu_sample(tilted)[2:4] == (None, (4.9, 0.0, 8.5))
    marked = Imu(orientation=Quaternion(y=0.6, w=0.8), orientation_covariance=[-1.0] * 9)
    assert imu_sample(marked).orientation is None
    assert imu_sample(Imu(orientation_covariance=[0.01] * 9)).orientation == (0, 0, 0, 1)
