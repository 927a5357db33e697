"""`worm identify`: from a log to the description of the robot that made it."""
