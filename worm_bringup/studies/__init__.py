"""Work on many runs or on a recorded one: sweeps, comparisons and reports."""
