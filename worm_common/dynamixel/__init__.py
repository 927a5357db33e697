"""ROBOTIS XL330 servos: their facts, their faults, and an emulated bus of them."""
