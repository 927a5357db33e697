"""The robot as described, the records that its parts exchange, its forces and its gaits."""
