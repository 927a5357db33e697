"""`worm lift`."""
