"""The worm's benchmarks."""
