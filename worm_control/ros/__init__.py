"""The worm's nodes. Each converts messages, calls the maths and publishes the result."""
