"""The files in msg/ against the records that travel in them. This needs no ROS."""

import dataclasses
import re
from pathlib import Path

import pytest

from worm_control.model import signals
from worm_control.model.gaits.state import Gait

ROOT = Path(__file__).parents[2]
TYPES = {float: ["float64"], int: ["int32"], bool: ["bool"]}
ARRAYS = ["float64[]", "bool[]"]


@pytest.mark.parametrize(
    ("message", "record", "extras"),
    [
        ("Gait", signals.Order, ["run"]),
        ("GaitState", Gait, ["run"]),
        ("Estimate", signals.Estimate, ["problem", "measured_at", "source", "openings"]),
        ("Reading", signals.Reading, []),
    ],
)
def test_a_message_has_the_fields_of_its_record(message, record, extras):
    """Or a node would die at its first message."""
    text = (ROOT / "msg" / f"{message}.msg").read_text()
    declared = {name: kind for kind, name in re.findall(r"^([\w/\[\]]+) ([a-z]\w*)", text, re.M)}
    (_, scalars), *arrays = record.__annotations__.items()
    wanted = {field.name: TYPES[field.type] for field in dataclasses.fields(scalars)}
    wanted |= {name: ARRAYS for name, _ in arrays}
    wanted.pop("time", None)  # which is the header's stamp
    assert set(declared) == {"header", *wanted, *extras}, f"edit msg/{message}.msg to match"
    assert not [name for name, kinds in wanted.items() if declared[name] not in kinds]
