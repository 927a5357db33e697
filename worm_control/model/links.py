"""Between the segments and their links, for arrays with a row for each sample or each worm."""

import numpy as np

from worm_common.arrays import Floats


def on_segments(tensions: Floats) -> Floats:
    """Return the links' net forward pull on each segment."""
    pulls = np.zeros_like(tensions, float, shape=(len(tensions), tensions.shape[1] + 1))
    pulls[:, 1:] = tensions
    pulls[:, :-1] -= tensions
    return pulls
