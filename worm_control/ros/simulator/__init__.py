"""`worm_simulator`: the true robot, which no control node may import."""
