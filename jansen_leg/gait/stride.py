"""The strides of a recording, each in its own plane of walking."""

from typing import NamedTuple

import numpy as np

from jansen_leg.gait import cycles
from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.recording import Recording
from jansen_leg.gait.target import MIN_POINTS
from jansen_leg.gait.walk import USUAL_LEAN_DEG, ending_fault, lean_deg, slope_fault, walk_fault
from jansen_leg.plane import Points, dot
from worm_common.arrays import Floats

_HIP_FROM_PELVIS = -0.19 - 0.30j
"""The hip's centre from the front of the pelvis, in widths of the pelvis."""
_OVERGROUND = 0.4
"""The hip travels two swings of the ankle in a stride, and on a treadmill less than this many."""
_FOOT_FLAT = slice(12, 33)
"""Percent of a walking stride, from the front, in which the ankle rides level on a belt."""
_RUNNING_LIFT = 0.3
"""Share of the leg's length by which a runner's ankle rises, and a walker's does not."""
_OUTLIER, _NEVER_AN_OUTLIER = 3.0, 0.03
"""Times the median distance from the median stride, and a share of the leg's length."""


class Stride(NamedTuple):
    """`path` is the smooth, closed ankle path. `knee` and `ankle` are as recorded.

    `fault` says why the stride is not to be trusted, if it is not.
    """

    span: cycles.Span
    path: Points
    ankle: Points
    knee: Points | None
    fault: str


def find_strides(recording: Recording, options: GaitOptions) -> list[Stride]:
    """Return every whole cycle, good or not, in the order of time."""
    if recording.one_cycle:
        return [_stride(recording, (0.0, len(recording.ankle) - 1.0), options)]
    strides = []
    for stretch in cycles.unbroken(recording.ankle):
        ankle = recording.ankle[stretch]
        if len(ankle) < MIN_POINTS:
            continue
        knee = None if recording.knee is None else recording.knee[stretch]
        forward = dot(cycles.on_floor(ankle), cycles.headings(ankle, knee))

        def cut(spans: list[cycles.Span], start: int = stretch.start) -> list[Stride]:
            return [_stride(recording, (start + a, start + b), options) for a, b in spans]

        found = cut(cycles.front_to_front(forward))
        if all(stride.fault for stride in found):
            other = [_from_the_front(stride) for stride in cut(cycles.any_cycle(ankle, forward))]
            found = [stride for stride in other if not stride.fault] or found or other
        strides += found
    return _without_outliers(strides)


def _stride(recording: Recording, span: cycles.Span, options: GaitOptions) -> Stride:
    track = cycles.one_cycle(recording.ankle, span)
    knee_track = None if recording.knee is None else cycles.one_cycle(recording.knee, span)
    plane = _walking_plane(track, knee_track)
    offset = recording.pelvis_width * _HIP_FROM_PELVIS
    ankle = track @ plane - offset
    knee = None if knee_track is None else knee_track @ plane - offset
    slope = 0.0
    if recording.hip is not None and options.level != "file":
        slope = _floor_slope(cycles.one_cycle(recording.hip, span) @ plane, ankle)
    if options.level == "floor":
        levelled, slope = np.exp(-1j * slope), 0.0
        ankle, knee = ankle * levelled, None if knee is None else knee * levelled
    path = cycles.closed(ankle)
    fault = (
        walk_fault(path, ankle, knee, check_lean=options.level != "file" and not slope_fault(slope))
        or ending_fault(track, path)
        or slope_fault(slope)
    )
    return Stride(span, path, ankle, knee, fault)


def _walking_plane(ankle: Floats, knee: Floats | None) -> np.ndarray:
    """Return the complex vector whose product with a position is forward + i up."""
    level = cycles.on_floor(ankle[:-1])
    line = np.exp(0.5j * np.angle(np.mean((level - level.mean()) ** 2)))
    if dot(cycles.facing(ankle, knee).sum(), line) < 0.0:
        line = -line
    return np.array([line.real, line.imag, 1j])


def _floor_slope(hip: Points, ankle: Points) -> float:
    """Return how steeply [rad] the floor rises ahead, or 0 if the recording cannot tell.

    On a treadmill there are only two weak signs, which count as far as they agree: the line of the
    standing ankle, and the lean of the whole swing.
    """
    travel, swing = hip[-1] - hip[0], np.ptp(ankle.real)
    if abs(travel) > _OVERGROUND * swing:
        return float(np.arctan(travel.imag / travel.real))
    standing = np.roll((hip + ankle)[:-1], -ankle.real.argmax())[_FOOT_FLAT]
    line = standing[0] - standing[-1]
    if not line.real > 0.2 * swing or np.ptp(ankle.imag) > _RUNNING_LIFT * np.abs(ankle).max():
        return 0.0
    return float(np.median([0.0, np.angle(line), np.radians(lean_deg(ankle) - USUAL_LEAN_DEG)]))


def _from_the_front(stride: Stride) -> Stride:
    return stride._replace(path=np.roll(stride.path, -stride.path.real.argmax()))


def _without_outliers(strides: list[Stride]) -> list[Stride]:
    """Fault the strides that are unlike the others: starts, stops, stumbles."""
    good = np.array([stride.path for stride in strides if not stride.fault])
    if len(good) < 3:
        return strides
    usual = np.median(good.real, axis=0) + 1j * np.median(good.imag, axis=0)
    distances = np.array([np.sqrt(np.mean(np.abs(each.path - usual) ** 2)) for each in strides])
    typical = np.median(distances[[not stride.fault for stride in strides]])
    limit = max(_OUTLIER * typical, _NEVER_AN_OUTLIER * np.abs(usual).max())
    return [
        stride._replace(fault=stride.fault or "it is unlike the other strides" * bool(far > limit))
        for stride, far in zip(strides, distances, strict=True)
    ]
