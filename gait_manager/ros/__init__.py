"""The gait manager's node."""
