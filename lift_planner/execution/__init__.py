"""Running a plan on drives: the whole routine, its playing, and its braking."""
