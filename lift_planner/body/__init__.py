"""What a lifter is: its links and shapes, its mechanics, and its URDF, read and written."""
