"""From an order to link lengths over time. Kinematics only."""
