"""A scenario put together and run in one process, without ROS."""
