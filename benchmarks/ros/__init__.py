"""Benchmarks of real processes, which need a sourced ROS 2."""
