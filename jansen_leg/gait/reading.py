"""What was read from a gait file: the stride to fit, and those that it was chosen from."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jansen_leg.gait import cycles
from jansen_leg.gait.human import HumanLeg
from jansen_leg.gait.options import MEAN, GaitOptions
from jansen_leg.gait.recording import Recording
from jansen_leg.gait.stride import Stride, find_strides
from jansen_leg.gait.target import Gait
from jansen_leg.plane import Points
from worm_common.errors import InputError


class Reading(NamedTuple):
    """`source` names the markers or columns. A bare path has no `strides`."""

    gait: Gait
    source: str
    strides: Sequence[Stride] = ()


def choose_stride(recordings: Sequence[Recording], options: GaitOptions) -> Reading:
    """Take the chosen stride from the one of `recordings` that is a walk.

    There are two if the file leaves open which way its pelvis tilts: backward, then forward.
    """
    readings = [(recording, find_strides(recording, options)) for recording in recordings]
    walks = [pair for pair in readings if any(not stride.fault for stride in pair[1])]
    if len(walks) > 1:
        raise InputError(
            "the sign of the pelvis's tilt is ambiguous. Give --tilt forward if a forward tilt is"
            " positive, as in clinics, or --tilt backward, as in OpenSim."
        )
    if not walks:
        raise _no_walk(*readings[-1])
    recording, strides = walks[0]
    good = [stride for stride in strides if not stride.fault]
    good = pick(good, options.stride)
    path = np.mean([stride.path for stride in good], axis=0)
    source = recording.source
    if len(recordings) > 1:
        source += f", with {'backward' if recording is recordings[0] else 'forward'} tilt positive"
    return Reading(Gait(path, options.leg or recording.leg or _leg(good, path)), source, strides)


def pick(strides: list, wanted: int | str) -> list:
    """Return the strides whose mean is asked for."""
    if wanted == MEAN:
        return strides
    if int(wanted) > len(strides):
        raise InputError(f"no stride {wanted}: the recording has {len(strides)} good ones.")
    return [strides[int(wanted) - 1]]


def _no_walk(recording: Recording, strides: list[Stride]) -> InputError:
    if strides:
        ((fault, _),) = collections.Counter(stride.fault for stride in strides).most_common(1)
        return InputError(f"no good stride of walking in {recording.source}: {fault}.")
    stretches = list(cycles.unbroken(recording.ankle))
    if len(stretches) > 1:
        return InputError(
            f"missing values of {recording.source} in every stride, first at frame"
            f" {stretches[0].stop + 1}. Fill the gaps, or choose other markers."
        )
    return InputError(
        f"less than one stride in {recording.source}: the ankle does not come full circle."
    )


def _leg(strides: list[Stride], path: Points) -> HumanLeg | None:
    """Return the mean lengths, both stretched if need be until the leg reaches the whole path.

    Skin markers slide, so the means can fall short of a point that the leg did reach. At that
    point the knee keeps the bend that the markers show.
    """
    if strides[0].knee is None:
        return None
    knee, ankle = np.hstack([np.array([stride.knee, stride.ankle]) for stride in strides])
    seen = np.isfinite(knee)
    if not seen.any():
        return None
    lengths, spans = np.abs([knee[seen], (ankle - knee)[seen]]), np.abs(ankle[seen])
    longest = spans >= np.quantile(spans, 0.95)
    needed = np.abs(path).max() * np.median(lengths.sum(axis=0)[longest] / spans[longest])
    means = lengths.mean(axis=1)
    return HumanLeg(*means * max(needed / means.sum(), 1.0))
