"""The launch argument `wearer:=`: whose leg a real motor may move through the linkage."""

import dataclasses

from jansen_leg.design import Design
from jansen_leg.fitting.limits import Limits
from jansen_leg.gait.formats.angles import USUAL_LEG
from jansen_leg.gait.human import HumanLeg, Segment
from worm_common.errors import InputError
from worm_common.settings.records import convert_key
from worm_common.settings.yaml_text import parse_yaml

_FIX = (
    "Measure the wearer, and fit with --thigh and --shank;"
    " or, if the linkage moves no one, give wearer:=none."
)


def check_wearer(design: Design, wearer: str) -> None:
    """Refuse a design that could force the knee of `[thigh, shank]`, or else of its own leg.

    A fitted foot comes within about 1 mm of the leg's reach, so a guess at the lengths will not do.
    """
    if wearer.strip().lower() == "none":
        return
    if wearer:
        lengths = convert_key("wearer", parse_yaml(wearer, "wearer"), tuple[Segment, Segment])
        design = dataclasses.replace(design, leg=HumanLeg(*lengths))
    elif design.leg is None:
        raise InputError(f"The design has no leg lengths, so it could force a knee. {_FIX}")
    elif design.leg == USUAL_LEG:  # a design file does not say where its lengths came from
        thigh, shank = USUAL_LEG.thigh, USUAL_LEG.shank
        raise InputError(
            f"The design has the leg lengths that a fit guesses, and would pull a shorter leg"
            f" straight. {_FIX} If you did measure them, give wearer:=[{thigh:g},{shank:g}]."
        )
    if dangers := Limits().dangers(design):
        raise InputError(f"The design is not safe for this leg: {dangers[0]}. {_FIX}")
