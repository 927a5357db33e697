"""An interior-point solver for splines. It knows nothing of robots."""
