"""Recorded runs: reading a bag or a CSV log, and `worm report`."""
