"""Files to build from and to look at."""

SKIN = "#e3b9a0"
"""The colour of the person in every picture."""
