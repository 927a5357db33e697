"""A tally of a plan's computing, which decides whether there is time to improve on it.

It counts and reads no clock, so the same task gives the same plan on any computer.
"""

SECONDS_AN_INPUT, SECONDS_A_PAIR = 1.5e-6, 3e-8
"""What a Cortex-A78 takes for one input of one block in one step, and more for each pair."""


class Effort:
    """About the `seconds` spent so far, on a route with so many `pairs` to keep apart."""

    def __init__(self, pairs: int) -> None:
        self.seconds, self._rate = 0.0, SECONDS_AN_INPUT + pairs * SECONDS_A_PAIR

    def spend(self, inputs: float) -> None:
        self.seconds += self._rate * inputs
