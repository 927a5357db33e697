"""Waves in which each segment has a pattern of its own, fitted to the robot and its ground."""
