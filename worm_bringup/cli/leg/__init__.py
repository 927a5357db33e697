"""`worm leg`."""
