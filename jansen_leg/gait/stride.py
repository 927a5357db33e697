"""One smooth, closed stride out of an ankle's track."""

import numpy as np

from jansen_leg.plane import Points
from worm_common.arrays import Floats
from worm_common.errors import InputError

POINTS = 100
_HARMONICS = 10
_TOP_SHARE, _PROMINENCE = 0.25, 0.05


def stride_starts(forward: Floats) -> Floats:
    """Return the frames, with fractions, at which the ankle is farthest forward. NaN is a gap."""
    from scipy.signal import find_peaks

    low, high = np.nanmin(forward), np.nanmax(forward)
    seen = np.isfinite(forward)
    bridged = np.interp(np.arange(len(forward)), np.flatnonzero(seen), forward[seen])
    peaks, _ = find_peaks(
        bridged, height=high - _TOP_SHARE * (high - low), prominence=_PROMINENCE * (high - low)
    )
    # Wobble at heel strike makes twin peaks. Two strides have the back of a swing between them.
    dips = np.minimum.reduceat(bridged, peaks)[:-1] if len(peaks) else np.empty(0)
    peaks = peaks[np.append(True, dips < (low + high) / 2.0)[: len(peaks)]]
    before, at, after = bridged[peaks - 1], bridged[peaks], bridged[peaks + 1]
    return peaks + 0.5 * (before - after) / np.minimum(before - 2.0 * at + after, -1e-300)


def cut_stride(track: Points, number: int, gaps_in: str = "") -> Points:
    """Return the `number`-th stride without a gap. Frames are evenly spaced in time."""
    starts = stride_starts(track.real) if np.isfinite(track).sum() > 2 else np.empty(0)
    if len(starts) < 2 and _is_one_lap(track):
        starts = np.array([0.0, len(track) - 1.0])
    if len(starts) < 2:
        raise InputError("less than one stride: the ankle does not reach its front twice.")
    gaps_before = np.cumsum(np.pad(~np.isfinite(track), 1))
    whole = np.flatnonzero(
        gaps_before[starts[1:].astype(int) + 2] == gaps_before[starts[:-1].astype(int)]
    )
    if not len(whole):
        frame = int(starts[0]) + np.argmin(np.isfinite(track[int(starts[0]) :])) + 1
        raise InputError(f"missing values of {gaps_in} in every stride, first at frame {frame}.")
    if number > len(whole):
        raise InputError(f"no stride {number}: the recording has {len(whole)} whole ones.")
    first = whole[number - 1]
    return close_stride(np.arange(len(track)), track, starts[first], starts[first + 1])


def _is_one_lap(track: Points) -> bool:
    """Tell whether a recording is already one stride: once back and forth, to its start."""
    width, travel = np.ptp(track.real), np.abs(np.diff(track.real)).sum()
    return bool(abs(track[-1] - track[0]) < 0.1 * width and 1.9 * width < travel < 2.2 * width)


def close_stride(times: np.ndarray, track: Points, start: float, end: float) -> Points:
    """Resample a stride, spread the gap between its ends over it, and drop the noise."""
    fractions = np.arange(POINTS + 1) / POINTS
    path = np.interp(start + fractions * (end - start), times, track)
    spectrum = np.fft.fft((path - (fractions - 0.5) * (path[-1] - path[0]))[:-1])
    spectrum[_HARMONICS + 1 : -_HARMONICS] = 0.0
    return np.fft.ifft(spectrum)
