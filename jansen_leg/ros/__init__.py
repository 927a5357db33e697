"""The leg's ROS node."""
