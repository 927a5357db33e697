"""Without numba a search takes longer than an order lasts, so a node spreads it over its ticks."""

import time

from worm_common.compiling.decorators import JIT, kernel

if JIT:

    @kernel
    def is_past(deadline: float) -> bool:
        return False

else:

    def is_past(deadline: float) -> bool:
        return time.monotonic() > deadline
