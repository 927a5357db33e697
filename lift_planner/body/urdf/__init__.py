"""A robot's URDF, reduced to the plane in which it lifts."""
