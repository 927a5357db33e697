"""One module for each kind of gait file, and what the kinds share."""
