"""What the drives, the need to stop and a turn each leave of the robot's limits."""
