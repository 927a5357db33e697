"""Gaits."""
