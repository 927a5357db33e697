"""Our planner: postures, a path, its timing, and the check that has the last word."""
