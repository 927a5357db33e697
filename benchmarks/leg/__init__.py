"""The leg: its speed, beside its peers."""
