"""From marker tracks in a lab's own axes and units to a recording of one leg."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jansen_leg.gait.formats.labels import candidates, missing
from jansen_leg.gait.options import METRES, GaitOptions
from jansen_leg.gait.recording import Recording, even_times, resample
from jansen_leg.gait.target import MIN_POINTS
from worm_common.arrays import Floats
from worm_common.errors import InputError

_LEG_LENGTHS = (0.45, 1.25)
"""[m] from hip to ankle, from a child of three to the tallest adult."""


class Markers(NamedTuple):
    """`tracks` takes indices of `labels`. It gives the times [s], and [marker, frame, axis]."""

    labels: Sequence[str]
    unit: str
    tracks: Callable[[list[int]], tuple[Floats, Floats]]


def marker_recording(markers: Markers, options: GaitOptions) -> Recording:
    names, tracks = _leg_tracks(markers, options)
    from_hip = tracks["ankle"] - tracks["hip"]
    seen = np.isfinite(from_hip).all(axis=1)
    source = f"{names['ankle']} from {names['hip']}"
    if seen.sum() < MIN_POINTS:
        raise InputError(f"too few points: {source} is known in only {seen.sum()} frames.")
    length = float(np.quantile(np.linalg.norm(from_hip[seen], axis=1), 0.9))
    flat = np.ptp(from_hip[seen], axis=0).min() == 0.0 or from_hip.shape[1] == 2
    axes = _metres_per_unit(length, markers.unit, flat, options) * _upright(from_hip[seen])
    width = 0.0
    if "other_side" in tracks:
        widths = np.linalg.norm((tracks["hip"] - tracks["other_side"]) @ axes, axis=1)
        width = float(np.nanmean(widths)) if np.isfinite(widths).any() else np.nan
    knee = (tracks["knee"] - tracks["hip"]) @ axes if "knee" in tracks else None
    return Recording(source, from_hip @ axes, knee, tracks["hip"] @ axes, width, options.leg)


def _leg_tracks(markers: Markers, options: GaitOptions) -> tuple[dict[str, str], dict[str, Floats]]:
    """Return the label and the track of each part, for the one subject whose leg was seen."""
    subjects = candidates(markers.labels, options)
    indices = sorted({at for parts in subjects.values() for ats in parts.values() for at in ats})
    times, raw = markers.tracks(indices) if indices else (np.empty(0), np.empty((0, 0, 3)))
    raw[(raw == 0.0).all(axis=2)] = np.nan  # how some systems write a lost marker
    counts = dict(zip(indices, np.isfinite(raw).all(axis=2).sum(axis=1), strict=True))
    legs = [_best_seen(parts, counts) for parts in subjects.values()]
    whole = {leg["ankle"]: leg for leg in legs if {"ankle", "hip"} <= leg.keys()}
    if not whole:
        part = "hip" if any("ankle" in leg for leg in legs) else "ankle"
        if empty := [at for parts in subjects.values() for at in parts[part]]:
            raise missing(f"data: {markers.labels[empty[0]]} is never seen", part, markers.labels)
        usual = options.side[0].upper() + {"hip": "HJC", "ankle": "ANK"}[part]
        raise missing(f"for the {options.side} {part}, such as {usual}", part, markers.labels)
    if len({markers.labels[at].rpartition(":")[0] or at for at in whole}) > 1:
        ankles = " or ".join(markers.labels[at] for at in whole)
        raise InputError(f"there are several subjects. Choose one with --ankle {ankles}.")
    leg, grid = next(iter(whole.values())), even_times(times)
    return (
        {part: markers.labels[at] for part, at in leg.items()},
        {part: resample(times, raw[indices.index(at)], grid) for part, at in leg.items()},
    )


def _best_seen(parts: dict[str, list[int]], counts: dict[int, int]) -> dict[str, int]:
    """For each part, take the first marker that is seen at least half as often as any other."""
    leg = {}
    for part, indices in parts.items():
        if (most := max((counts[at] for at in indices), default=0)) >= 2:
            leg[part] = next(at for at in indices if 2 * counts[at] >= most)
    pelvis = {"hip": leg.pop("pelvis", None), "other_side": leg.pop("other_side", None)}
    if "hip" in leg or None in pelvis.values():
        return leg
    return leg | {part: at for part, at in pelvis.items() if at is not None}


def _metres_per_unit(length: float, stated: str, flat: bool, options: GaitOptions) -> float:
    """A leg's length tells m, cm and mm apart. Pixels look like mm, but only in a flat picture."""
    if named := options.metres_per_unit("" if options.units else stated):
        scales = [named]
    else:
        scales = [scale for unit, scale in METRES.items() if not (flat and unit == "mm")]
    for scale in scales:
        if _LEG_LENGTHS[0] < scale * length < _LEG_LENGTHS[1]:
            return scale
    if options.leg and length > 0.0:
        return options.leg.reach / length
    size = f"{named * length:.3g} m" if named else f"{length:.3g} unnamed units"
    raise InputError(
        f"the leg is {size} long, not {_LEG_LENGTHS[0]} to {_LEG_LENGTHS[1]} m. Give the right"
        " --units; or, for pixels or a toddler, give --thigh and --shank to scale it to."
    )


def _upright(from_hip: Floats) -> Floats:
    """Return the matrix that gives three axes, of which the last points from ankle to hip."""
    mean = from_hip.mean(axis=0)
    vertical = int(np.abs(mean).argmax())
    axes = np.zeros((len(mean), 3))
    axes[np.delete(np.arange(len(mean)), vertical), np.arange(len(mean) - 1)] = 1.0
    axes[vertical, 2] = -np.sign(mean[vertical])
    return axes
