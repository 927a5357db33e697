"""Files to build from and to look at."""
