"""The truth, which no estimator, law or manager may import: world, physics and referee."""
