"""The drives as ros2_control meets them: which driver, its block and its parameters."""
