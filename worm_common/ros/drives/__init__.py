"""The small nodes that wait for the drives, watch them, or stand in for them."""
