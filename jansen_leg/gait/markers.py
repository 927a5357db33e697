"""From marker tracks in a lab's axes to the ankle about the hip, in the plane of walking."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.stride import cut_stride
from jansen_leg.gait.table import plain
from jansen_leg.human import HumanLeg
from jansen_leg.plane import Points
from jansen_leg.target import MIN_POINTS, Gait
from worm_common.arrays import Floats
from worm_common.errors import InputError

_NAMES = {
    "ankle": ("ank", "ankle", "ajc", "anklelat", "lmal", "fal"),
    "knee": ("kne", "knee", "kjc", "kneelat", "fle"),
    "hip": ("hjc", "hip", "gtr", "ftc", "troc"),
    "pelvis": ("asi", "asis", "ias"),
}
_HIP_FROM_PELVIS = -0.19 - 0.30j
"""The hip's centre from the front of the pelvis, in widths of the pelvis."""
_LEG_LENGTHS = (0.2, 1.5)
_LONGEST_BRIDGED_GAP = 3
"""Frames."""


class Markers(NamedTuple):
    """`tracks` takes indices of `labels` and gives [marker, frame, axis], with NaN for a gap."""

    labels: Sequence[str]
    metres_per_unit: float
    tracks: Callable[[list[int]], Floats]


def read_markers(markers: Markers, options: GaitOptions) -> Gait:
    found = _choose(markers.labels, options)
    named = " or ".join(markers.labels[found[role]] for role in ("ankle", "hip"))
    raw = markers.tracks(list(found.values())) * markers.metres_per_unit
    tracks = {role: _bridged(track) for role, track in zip(found, raw, strict=True)}
    from_hip = tracks["ankle"] - tracks["hip"]
    seen = np.isfinite(from_hip).all(axis=1)
    if seen.sum() < MIN_POINTS:
        raise InputError(f"too few points: {named} is missing from all but {seen.sum()} frames.")
    length = np.linalg.norm(from_hip[seen], axis=1).mean()
    if not _LEG_LENGTHS[0] < length < _LEG_LENGTHS[1]:
        raise InputError(f"the ankle is {length:.3g} m from the hip. Check the units and markers.")
    into_plane = _walking_plane(from_hip[seen])
    hip, ankle = tracks["hip"], tracks["ankle"]
    if "other_side" in tracks:
        width = _mean_length(hip - tracks["other_side"])
        hip = hip + width * (_HIP_FROM_PELVIS * into_plane.conj()).real
    path = cut_stride((ankle - hip) @ into_plane, options.stride, named)
    if options.leg or "knee" not in tracks:
        return Gait(path, options.leg)
    return Gait(
        path, _leg((tracks["knee"] - hip) @ into_plane, (ankle - tracks["knee"]) @ into_plane, path)
    )


def _leg(thigh: Points, shank: Points, path: Points) -> HumanLeg | None:
    """Return the mean lengths, both stretched if need be until the leg reaches the whole path.

    Skin markers slide, so the means can fall short of a point that the leg did reach. At that
    point the knee keeps the bend that the markers show.
    """
    seen = np.isfinite(thigh + shank)
    if not seen.any():
        return None
    lengths, spans = np.abs([thigh[seen], shank[seen]]), np.abs(thigh + shank)[seen]
    longest = spans >= np.quantile(spans, 0.95)
    needed = np.abs(path).max() * np.median(lengths.sum(axis=0)[longest] / spans[longest])
    means = lengths.mean(axis=1)
    return HumanLeg(*means * max(needed / means.sum(), 1.0))


def _choose(labels: Sequence[str], options: GaitOptions) -> dict[str, int]:
    """Return the marker for each role. Of repeated labels the first counts."""
    names = [plain(label.rpartition(":")[2]) for label in labels]

    def find(part: str, side: str = options.side) -> int | None:
        chosen = getattr(options, part, None)
        if chosen is not None:
            if (wanted := plain(chosen.rpartition(":")[2])) not in names:
                raise _missing(f"`{chosen}`", part, labels)
            return labels.index(chosen) if chosen in labels else names.index(wanted)
        forms = [(side[0] + name, side + name, name + side[0]) for name in _NAMES[part]]
        return next((names.index(form) for group in forms for form in group if form in names), None)

    found = {part: find(part) for part in ("ankle", "hip", "knee")}
    if found["hip"] is None:
        other = find("pelvis", "left" if options.side == "right" else "right")
        found |= {"hip": None if other is None else find("pelvis"), "other_side": other}
    for part in ("ankle", "hip"):
        if found[part] is None:
            usual = (options.side[0] + _NAMES[part][0]).upper()
            raise _missing(f"for the {options.side} {part}, such as {usual}", part, labels)
    return {part: index for part, index in found.items() if index is not None}


def _missing(what: str, part: str, labels: Sequence[str]) -> InputError:
    known = ", ".join(list(dict.fromkeys(labels))[:60])
    return InputError(f"missing marker {what}. Choose one with --{part}, from: {known}.")


def _bridged(track: Floats) -> Floats:
    """Fill a marker's brief drop-outs. Some systems write a lost marker as zeros."""
    seen = np.isfinite(track).all(axis=1) & (track != 0.0).any(axis=1)
    frames, filled = np.flatnonzero(seen), np.full(track.shape, np.nan)
    if len(frames):
        inside = np.arange(frames[0], frames[-1] + 1)
        gaps = np.diff(frames, prepend=frames[0])[np.searchsorted(frames, inside)] - 1
        usable = inside[seen[inside] | (gaps <= _LONGEST_BRIDGED_GAP)]
        filled[usable] = np.transpose([np.interp(usable, frames, axis) for axis in track[seen].T])
    return filled


def _walking_plane(from_hip: Floats) -> np.ndarray:
    """Return the complex vector whose product with a lab position is forward + i up."""
    mean = from_hip.mean(axis=0)
    vertical = np.abs(mean).argmax()
    up = -np.sign(mean[vertical]) * np.eye(len(mean))[vertical]
    level = from_hip - np.outer(from_hip @ up, up)
    forward = np.linalg.eigh(np.cov(level.T))[1][:, -1]
    # The foot moves back for most of a stride. Frames spent standing say nothing.
    speeds = np.diff(from_hip @ forward)
    moving = speeds[np.abs(speeds) >= 0.1 * np.quantile(np.abs(speeds), 0.95)]
    return (forward if np.median(moving) < 0.0 else -forward) + 1j * up


def _mean_length(vectors: np.ndarray) -> float:
    lengths = np.linalg.norm(vectors, axis=1)
    return float(np.nanmean(lengths)) if np.isfinite(lengths).any() else np.nan
