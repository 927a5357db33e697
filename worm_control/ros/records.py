"""The loop's records as messages. Fields go by name, and a record's `time` is the stamp."""

from collections.abc import Callable
from typing import Any

from worm_common.errors import InputError
from worm_common.ros.messages import floats, seconds, stamp
from worm_control.model.gaits.state import Gait
from worm_control.model.signals import Estimate, Order, Reading
from worm_control.model.storage import scalar_values

Record = Gait | Order | Estimate | Reading
_FORMS: dict[str, Callable[[Any], Any]] = {
    "double": float,
    "int32": int,
    "boolean": bool,
    "string": str,
    "sequence<double>": floats,
    "sequence<boolean>": lambda flags: list(map(bool, flags)),
}


def write_record(kind: Any, record: Record, time: float, **extras: Any) -> Any:
    """Return a message of this `kind`. `extras` are its fields that the record lacks."""
    values = scalar_values(record[0]) | record._asdict() | extras
    message = kind(
        **{
            name: _FORMS[form](values[name])
            for name, form in kind.get_fields_and_field_types().items()
            if name != "header"
        }
    )
    message.header.stamp = stamp(time)
    return message


def read_record(message: Any, record: Record) -> None:
    scalars: Any = record[0]
    for name in scalar_values(scalars):
        value = seconds(message.header.stamp) if name == "time" else getattr(message, name)
        setattr(scalars, name, value)
    for name in record._fields[1:]:
        values, array = getattr(message, name), getattr(record, name)
        if len(values) != len(array):
            raise InputError("Another node's robot has other segments: give all one scenario.")
        array[:] = floats(values)
