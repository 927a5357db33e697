"""The linkage as a machine: its layers, loads, sizes and motor."""
