import os
from importlib.util import find_spec
from pathlib import Path

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # an int in a float field then fails at once

if find_spec("rclpy"):
    from rclpy.utilities import get_rmw_implementation_identifier

    if "fastrtps" in get_rmw_implementation_identifier():
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(Path(__file__).with_name("fastdds.xml"))
        # The profile keeps to loopback. LOCALHOST would bring shared memory back.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
