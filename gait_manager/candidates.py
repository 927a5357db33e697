"""The gaits that our manager chooses from."""

import itertools

from worm_control.body import Body
from worm_control.gaits import WAVE

_MOVING = 1, 2, 3, 4, 6, 8, 11
_RESTING = 1, 2, 3, 4, 6, 9, 14


def spread_out(segments: int, waves: int, resting: int) -> list[int]:
    """Return `resting` segments in `waves` blocks, spread as evenly as the count allows."""
    moving = segments - resting
    return [
        index + wave * moving // waves
        for wave in range(waves)
        for index in range(wave * resting // waves, (wave + 1) * resting // waves)
    ]


def candidates(body: Body, kind: int, swing: float) -> list[tuple[int, int, float]]:
    """Return each gait's waves, resting segments and share of the stroke, usual ones first."""
    count, shapes = body.segments, set()
    for moving, resting in itertools.product(_MOVING, _RESTING[kind == WAVE :]):
        if moving > 3 and resting > 4:  # long rests are for heavy loads, and those need few movers
            continue
        for waves in {count // (moving + resting), round(count / (moving + resting))}:
            if waves and waves * (resting + 1) <= count:
                shapes.add((waves, waves * resting))
    for wavelength in 3, 4, 6, 15:  # one mover to a wave
        waves = max(count // wavelength, 1)
        shapes.add((waves, count - waves))
    # A stiff spring can take more of the force than a long stroke is worth.
    spring, shares = body.stiffness * swing / body.max_force, [1.0]
    while spring * shares[-1] > 0.35 and len(shares) < 20:
        shares.append(0.6 * shares[-1])
    usual_first = sorted(shapes, key=lambda s: (s[1] / s[0], abs(count / s[0] - 5.0)))
    gaits = [(*shape, share) for shape in usual_first for share in reversed(shares[-3:])]
    if spring * shares[-1] > 0.05:  # the last resort of weak actuators
        few_movers = [
            (waves, resting) for waves, resting in usual_first if count - resting < 2 * waves
        ]
        gaits += [(*shape, 0.3 * shares[-1]) for shape in few_movers]
    return gaits
