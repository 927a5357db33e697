"""What the sensors tell of the worm: its state, the ground, its parameters and its faults."""
