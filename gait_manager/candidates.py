"""The gaits that our manager chooses from."""

import itertools

from worm_control.body import Body
from worm_control.gaits import WAVE

_MOVING = 1, 2, 3, 4, 6, 8, 11
_RESTING = 1, 2, 3, 4, 6, 9, 14


def spread_out(segments: int, waves: int, resting: int) -> list[int]:
    """Return `resting` segments in `waves` blocks, spread as evenly as the count allows."""
    sizes = [(wave + 1) * resting // waves - wave * resting // waves for wave in range(waves)]
    starts = itertools.accumulate(
        size + (wave + 1) * (segments - resting) // waves - wave * (segments - resting) // waves
        for wave, size in enumerate([*sizes[:-1]])
    )
    return [start + k for start, size in zip([0, *starts], sizes, strict=True) for k in range(size)]


def candidates(body: Body, kind: int, swing: float) -> list[tuple[int, int, float]]:
    """Return each gait's waves, resting segments and share of the stroke, usual ones first."""
    count, shapes = body.segments, set()
    for moving, resting in itertools.product(_MOVING, _RESTING[kind == WAVE :]):
        if moving > 3 and resting > 4:  # long rests are for heavy loads, and those need few movers
            continue
        for waves in {count // (moving + resting), round(count / (moving + resting))}:
            if waves and waves * (resting + 1) <= count:
                shapes.add((waves, waves * resting))
    shapes.add((1, count - 1) if count < 16 else (count // 15, count - count // 15))
    # A stiff spring can take more of the force than a long stroke is worth.
    shares = [1.0]
    while body.stiffness * swing * shares[-1] > 0.35 * body.max_force and len(shares) < 12:
        shares.append(0.6 * shares[-1])
    usual_first = sorted(shapes, key=lambda s: (s[1] / s[0], abs(count / s[0] - 5.0)))
    return [(*shape, share) for shape in usual_first for share in reversed(shares[-3:])]
