"""What at least two of the three machines share."""
