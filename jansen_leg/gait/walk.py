"""What a stride of walking or running looks like. Each check returns its complaint, or nothing.

A wrong sign, unit or marker still gives a closed loop that a linkage can be fitted to.
"""

import numpy as np

from jansen_leg.plane import Points
from worm_common.arrays import Floats

# Shares of the leg's length, or of the ankle's swing. Recorded gaits, from a child's crouch to a
# sprint, stay well inside each.
_SHORTEST_SWING = 0.2
_TALLEST_LOOP = 0.8
_LEAST_REACH_IN_FRONT = 0.8
_MOST_TRAVEL = 2.6
_ROUGHEST = 0.05
_WIDEST_GAP = 0.15
_SHANK_CHANGE = 0.35
_STIFF = 0.02
_LEAN_DEG, USUAL_LEAN_DEG = (-22.0, 6.0), -3.0
"""The usual one is a walker's. A runner has about -10."""
_STEEPEST_DEG = 4.0
_LONGEST_PAUSE = 0.25


def walk_fault(path: Points, ankle: Points, knee: Points | None, check_lean: bool) -> str:
    """`path` is the smoothed loop of the recorded `ankle`. All are from the hip."""
    lengths, swing = np.abs(path), np.ptp(path.real)
    if path.imag.max() > 0.0:
        return "the ankle rises above the hip"
    if swing < _SHORTEST_SWING * lengths.max():
        return f"the ankle swings through only {1e3 * swing:.0f} mm"
    if np.ptp(path.imag) > _TALLEST_LOOP * swing:
        return "the ankle moves up and down, as in a squat, a jump or on a bicycle"
    steps = np.roll(path, -1) - path
    if np.abs(steps.real).sum() > _MOST_TRAVEL * swing:
        return "the ankle does not swing once back and once forward"
    if np.mean(np.abs(steps) < 0.1 * np.abs(steps).mean()) > _LONGEST_PAUSE:
        return "the person stands still for part of it"
    if np.abs(np.diff(ankle) - steps).max() > _ROUGHEST * swing:
        return "a marker jumps"
    leading = path
    if knee is not None and np.isfinite(knee).all():
        shank, leading = np.abs(ankle - knee), knee[:-1]
        if np.ptp(shank) > _SHANK_CHANGE * shank.max():
            return "the shank changes its length, so markers are swapped. Check --knee and --ankle"
    if _is_backward(lengths, leading.real):
        return (
            "the leg moves as in walking backward. If these are angles with the hip's extension"
            " positive, give --hip-positive extension"
        )
    if lengths[path.real.argmax()] < _LEAST_REACH_IN_FRONT * lengths.max():
        return "the knee is bent at the front of the swing, as on stairs"
    lean = lean_deg(path)
    if check_lean and not _LEAN_DEG[0] < lean < _LEAN_DEG[1]:
        return (
            f"the swing is centred {abs(lean):.0f} deg {'ahead of' if lean > 0 else 'behind'} the"
            " hip. The hip's angle may lack the pelvis's tilt, or have its sign wrong (--tilt), or"
            " the axes are not level. If the gait is really so, give --level file"
        )
    return ""


def lean_deg(path: Points) -> float:
    """Return how far ahead of the hip the middle of the swing is."""
    return float(np.degrees(np.arctan2(path.real.max() + path.real.min(), 2 * np.abs(path).max())))


def _is_backward(lengths: Floats, forward: Floats) -> bool:
    """A leg is shorter on its way forward. One too stiff to show that is quicker on its way."""
    steps = np.roll(forward, -1) - np.roll(forward, 1)
    shortening = -2.0 * np.dot(lengths, steps) / (np.abs(steps).sum() * lengths.max())
    return bool(np.mean(steps > 0.0) > 0.5 if abs(shortening) < _STIFF else shortening < 0.0)


def ending_fault(track: Floats, path: Points) -> str:
    gap = np.linalg.norm(track[-1] - track[0])
    if gap > _WIDEST_GAP * np.ptp(path.real):
        return f"it ends {1e3 * gap:.0f} mm from where it began, as in a start, a stop or a turn"
    return ""


def slope_fault(slope: float) -> str:
    if abs(np.degrees(slope)) > _STEEPEST_DEG:
        return (
            f"the floor slopes by {np.degrees(slope):.0f} deg. If the calibration is tilted, give"
            " --level floor; for a real slope or stairs, --level file"
        )
    return ""
