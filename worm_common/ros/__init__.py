"""Shared ROS plumbing. Only modules under a `ros` package import ROS."""
