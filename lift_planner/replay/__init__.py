"""A plan played on the whole robot in MuJoCo, which shares no equation with the planner."""
