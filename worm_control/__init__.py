"""Worm."""
