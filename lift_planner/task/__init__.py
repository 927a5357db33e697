"""What is asked for: the ends and pace of a lift, its scene, and which things must stay apart."""
