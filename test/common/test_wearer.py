"""A real motor turns the linkage only for a leg that was measured and is safe, or for no one."""

import dataclasses
from pathlib import Path

import pytest

from jansen_leg import load_design
from jansen_leg.gait.human import HumanLeg
from worm_bringup.builtin import design_source
from worm_bringup.drives.wearer import check_wearer
from worm_common.errors import InputError

GUESSED = load_design(design_source("example"))
BARE = dataclasses.replace(GUESSED, leg=None)
MEASURED = dataclasses.replace(GUESSED, leg=HumanLeg(0.431, 0.43))
RELEASED = load_design(Path(__file__).parents[1] / "released" / "design_fitted.json")


@pytest.mark.parametrize(
    ("design", "wearer", "cause"),
    [
        (GUESSED, "", r"guesses.*--thigh.*wearer:=none.*wearer:=\[0.43,0.43\]"),
        (BARE, "", "no leg lengths.*wearer:=none"),
        (GUESSED, "[0.42, 0.42]", r"goes (19|20)\.\d+ mm beyond the leg's reach"),
        (MEASURED, "[0.42, 0.42]", "beyond the leg's reach"),
        (RELEASED, "[0.43, 0.43]", "beyond the leg's reach"),
        (GUESSED, "[43, 43]", "wearer"),
        (GUESSED, "0.43", "wearer"),
        (GUESSED, "null", "wearer"),
    ],
)
def test_an_unknown_or_endangered_leg_is_refused(design, wearer, cause):
    with pytest.raises(InputError, match=cause):
        check_wearer(design, wearer)


@pytest.mark.parametrize(
    ("design", "wearer"),
    [(MEASURED, ""), (GUESSED, "[0.43,0.43]"), (BARE, "[0.43, 0.43]"), (RELEASED, "None")],
)
def test_a_measured_leg_or_no_one_is_let_through(design, wearer):
    assert check_wearer(design, wearer) is None
