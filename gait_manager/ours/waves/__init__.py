"""Gaits in steps: how fast each can go, its pace just now, and tailoring one to the robot."""
