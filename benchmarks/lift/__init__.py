"""The lifter's benchmarks."""
