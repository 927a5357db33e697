"""Which of a lab's marker labels are the hip, the knee and the ankle."""

import re
from collections.abc import Iterator, Sequence

from jansen_leg.gait.options import GaitOptions
from worm_common.errors import InputError
from worm_common.table import plain

_NAMES = {
    "ankle": "ank ankle ajc anklejc anklelat latankle lateralankle anklestudy lmal latmal mallat"
    " lateralmalleolus malleolus fal lma lm ankl ankleout tio",
    "knee": "kne knee kjc kneejc kneelat latknee lateralknee kneestudy fle lfc lepi latepi lfe"
    " lek kneeout knel feo",
    "hip": "hjc hipjc hjcstudy fep hip gtr gtro ftc troc tro troch trochanter greatertrochanter gt",
    "pelvis": "asi asis ias asisstudy fwt",
}
"""Without the side, most trusted first. FEP, FEO and TIO are Plug-in Gait's joint centres."""
_LISTED = 80


def candidates(labels: Sequence[str], options: GaitOptions) -> dict[str, dict[str, list[int]]]:
    """Return the indices of the labels that could be each part, best first, for each subject.

    `other_side` is the front of the pelvis on the side that is not read.
    """
    other = "left" if options.side == "right" else "right"
    wanted = {part: list(_forms(part, options.side)) for part in _NAMES}
    wanted["other_side"] = list(_forms("pelvis", other))
    chosen = {part: name for part in ("ankle", "knee", "hip") if (name := getattr(options, part))}
    known = {form for forms in wanted.values() for form in forms}
    split = [_split(label, known) for label in labels]
    named_subjects = set()
    for part, label in chosen.items():
        subject, name = _split(label, known)
        if not any(name == found and subject in ("", owner) for owner, found in split):
            raise missing(f"`{label}`", part, labels)
        wanted[part] = [name]
        named_subjects |= {subject} - {""}
    if "hip" in chosen:
        wanted["pelvis"] = []
    subjects = named_subjects or dict.fromkeys(owner for owner, _ in split)
    places: dict[tuple[str, str], list[int]] = {}
    for at, key in enumerate(split):
        places.setdefault(key, []).append(at)
    return {
        subject: {
            part: [
                at
                for owner in dict.fromkeys((subject, ""))
                for form in forms
                for at in places.get((owner, form), ())
            ]
            for part, forms in wanted.items()
        }
        for subject in subjects
    }


def is_ankle(label: str) -> bool:
    forms = {form for side in ("right", "left") for form in _forms("ankle", side)}
    return _split(label, forms)[1] in forms


def missing(what: str, part: str, labels: Sequence[str]) -> InputError:
    known = ", ".join(list(dict.fromkeys(filter(None, labels)))[:_LISTED])
    return InputError(f"missing marker {what}. Choose one with --{part}, from: {known}.")


def _forms(part: str, side: str) -> Iterator[str]:
    for name in _NAMES[part].split():
        yield from (side[0] + name, side + name, name + side[0], name + side)


def _split(label: str, known: set[str]) -> tuple[str, str]:
    """Return the subject and the marker of `Bob:RANK` or `Bob_RANK`."""
    subject, _, name = label.rpartition(":")
    if not subject and plain(name) not in known:
        for match in re.finditer("_", name):
            if plain(name[match.end() :]) in known:
                return plain(name[: match.start()]), plain(name[match.end() :])
    return plain(subject), plain(name)
