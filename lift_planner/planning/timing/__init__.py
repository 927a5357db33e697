"""From a path to a motion in time, that position servos can follow."""
