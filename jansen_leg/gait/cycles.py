"""Where the whole cycles of a recording begin and end, whichever way the person faces."""

import itertools
from collections.abc import Iterator

import numpy as np

from jansen_leg.plane import Points, dot
from worm_common.arrays import Floats

POINTS = 100
_HARMONICS = 10
_BACK, _FRONT = 0.35, 0.65
"""Shares of the ankle's swing. A lap visits both, so wobble at heel strike is not one."""
_HEADING_WINDOW = 1.5
"""Leg lengths of the ankle's travel to each side: about a stride."""
_SEARCHED_FRAMES = 300
_SPEED_MISMATCH = 0.45
"""Share of the top speed. The front of the path is thin: place alone cannot tell out from back."""
_MISMATCH_COST = 0.2
"""Swings of the ankle that a mismatch of the top speed counts as, beside a gap in place."""
_LAP_SLACK = 0.2
"""Share by which a lap's travel may differ from one swing out and one back."""
_SWING_ENDS = 0.02, 0.98
"""Quantiles of the ankle's places, so that a stray marker does not widen the swing."""

Span = tuple[float, float]
"""A first and a last frame, with fractions."""


def unbroken(track: Floats) -> Iterator[slice]:
    """Yield the stretches of a track that have no gap."""
    seen = np.pad(np.isfinite(track).all(axis=1), 1)
    for start, end in np.flatnonzero(np.diff(seen)).reshape(-1, 2):
        yield slice(int(start), int(end))


def facing(ankle: Floats, knee: Floats | None) -> Points:
    """Return a level vector for each frame. Over a stride, they add up to one that points ahead.

    A knee stands ahead of the line from hip to ankle. Failing that, a foot is higher on its way
    forward than on its way back.
    """
    level = on_floor(ankle)
    if knee is None or not np.isfinite(knee).any():
        return (ankle[:, 2] - ankle[:, 2].mean()) * np.gradient(level)
    along = np.sum(knee * ankle, axis=1) / (np.sum(ankle**2, axis=1) + 1e-300)
    return np.nan_to_num(on_floor(knee) - along * level)


def on_floor(track: Floats) -> Points:
    return track[:, 0] + 1j * track[:, 1]


def headings(ankle: Floats, knee: Floats | None) -> Points:
    """Return the line of the foot's swing at each frame, as unit vectors that point ahead."""
    level = on_floor(ankle)
    weights = np.abs(np.gradient(level)) + 1e-12  # by distance, so that standing counts for nothing
    travel = np.cumsum(weights)
    reach = _HEADING_WINDOW * np.median(np.linalg.norm(ankle, axis=1))
    first, last = np.searchsorted(travel, [travel - reach, travel + reach])

    def mean(values: np.ndarray) -> np.ndarray:
        sums = np.cumsum([np.append(0.0, weights * values), np.append(0.0, weights)], axis=1)
        total, weight = sums[:, last] - sums[:, first]
        return total / weight

    line = np.exp(0.5j * np.angle(mean(level**2) - mean(level) ** 2))
    return np.where(dot(mean(facing(ankle, knee)), line) < 0.0, -line, line)


def front_to_front(forward: Floats) -> list[Span]:
    """Return the cycles between the instants at which the ankle is farthest forward."""
    travel = np.cumsum(np.abs(np.gradient(forward)))
    by_distance = np.interp(np.linspace(travel[0], travel[-1], 1000), travel, forward)
    low, high = np.quantile(by_distance, _SWING_ENDS)
    behind = np.flatnonzero(forward < low + _BACK * (high - low))
    fronts = []
    for start, end in itertools.pairwise(
        [-1, *behind[np.diff(behind, append=-1) != 1], len(forward)]
    ):
        lap = forward[start + 1 : end]
        peak = start + 1 + int(lap.argmax()) if len(lap) else 0
        if 0 < peak < len(forward) - 1 and forward[peak] > low + _FRONT * (high - low):
            before, at, after = forward[peak - 1 : peak + 2]
            fronts.append(peak + 0.5 * (before - after) / min(before - 2.0 * at + after, -1e-300))
    return list(itertools.pairwise(fronts))


def any_cycle(ankle: Floats, forward: Floats) -> list[Span]:
    """Return the one lap, from anywhere, whose ends agree best in place and in speed."""
    frames = np.linspace(0.0, len(ankle) - 1.0, min(len(ankle), _SEARCHED_FRAMES))
    places = at_frames(ankle, frames)
    speeds = np.gradient(places, axis=0)
    travel = np.cumsum(np.abs(np.diff(at_frames(forward[:, None], frames)[:, 0], prepend=0.0)))
    laps = (travel - travel[:, None]) / (2.0 * np.ptp(forward) + 1e-300)
    apart, mismatch = (np.linalg.norm(part - part[:, None], axis=2) for part in (places, speeds))
    mismatch /= np.linalg.norm(speeds, axis=1).max() + 1e-300
    costs = apart + _MISMATCH_COST * np.ptp(forward) * mismatch
    costs[(np.abs(laps - 1.0) > _LAP_SLACK) | (mismatch > _SPEED_MISMATCH)] = np.inf
    first, last = np.unravel_index(costs.argmin(), costs.shape)
    return [(float(frames[first]), float(frames[last]))] if np.isfinite(costs.min()) else []


def at_frames(track: Floats, frames: Floats) -> Floats:
    before = np.minimum(frames.astype(int), len(track) - 2)
    return track[before] + (frames - before)[:, None] * (track[before + 1] - track[before])


def one_cycle(track: Floats, span: Span) -> Floats:
    """Return POINTS + 1 rows of a track, from the start of a cycle to its end."""
    return at_frames(track, np.linspace(*span, POINTS + 1))


def closed(cycle: np.ndarray) -> Points:
    """Spread the gap between a cycle's ends over it, and drop the noise."""
    fractions = np.linspace(-0.5, 0.5, len(cycle))
    return smoothed((cycle - fractions * (cycle[-1] - cycle[0]))[:-1])


def smoothed(loop: np.ndarray, harmonics: int = _HARMONICS) -> Points:
    spectrum = np.fft.fft(loop)
    spectrum[harmonics + 1 : -harmonics] = 0.0
    return np.fft.ifft(spectrum)
