"""The forces in a machine through a stride, and what they ask of its parts and motor."""
