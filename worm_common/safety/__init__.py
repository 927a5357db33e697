"""What keeps a real machine safe, without ROS: the interlock, the drives' bounds, and stops."""
