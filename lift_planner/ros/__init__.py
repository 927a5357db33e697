"""The lift planner in ROS."""
