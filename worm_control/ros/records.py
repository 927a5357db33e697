"""`gait`, `gait_state`, `estimate` and `reading` as messages: named values in a ParameterEvent."""

from typing import Any

from rcl_interfaces.msg import Parameter, ParameterEvent, ParameterType, ParameterValue

from worm_common.errors import InputError
from worm_common.ros.messages import floats, stamp
from worm_control.model.gaits.state import Gait
from worm_control.model.signals import Estimate, Order, Reading
from worm_control.model.storage import scalar_values

Record = Gait | Order | Estimate | Reading
_FORMS = {
    bool: (ParameterType.PARAMETER_BOOL, "bool_value"),
    int: (ParameterType.PARAMETER_INTEGER, "integer_value"),
    float: (ParameterType.PARAMETER_DOUBLE, "double_value"),
    str: (ParameterType.PARAMETER_STRING, "string_value"),
    list: (ParameterType.PARAMETER_DOUBLE_ARRAY, "double_array_value"),
}
_FIELDS = dict(_FORMS.values())


class RecordWriter:
    """Keeps one message and refills it: building a new one costs ten times as much."""

    def __init__(self, record: Record, **extras: bool | float | str | list[float]) -> None:
        """`extras` are further values, given here by example."""
        self._record = record
        self._message = ParameterEvent()
        self._slots: dict[str, tuple[ParameterValue, str, Any]] = {}
        for name, example in self._values(extras).items():
            kind = type(example) if isinstance(example, bool | int | float | str) else list
            value = ParameterValue(type=_FORMS[kind][0])
            self._slots[name] = value, _FORMS[kind][1], floats if kind is list else kind
            self._message.new_parameters.append(Parameter(name=name, value=value))

    def write(self, time: float, **extras: bool | float | str | list[float]) -> ParameterEvent:
        self._message.stamp = stamp(time)
        for name, content in self._values(extras).items():
            value, field, convert = self._slots[name]
            setattr(value, field, convert(content))
        return self._message

    def _values(self, extras: dict[str, Any]) -> dict[str, Any]:
        header, *arrays = self._record
        return (
            scalar_values(header)
            | dict(zip(self._record._fields[1:], arrays, strict=True))
            | extras
        )


def read_record(message: ParameterEvent, record: Record) -> dict[str, Any]:
    """Fill `record`, and return the values that it has no field for."""
    extras = {}
    for parameter in message.new_parameters:
        name, value = parameter.name, getattr(parameter.value, _FIELDS[parameter.value.type])
        if name in record._fields:
            if len(value) != len(getattr(record, name)):
                raise InputError("Another node's robot has other segments: give all one scenario.")
            getattr(record, name)[:] = value
        elif hasattr(record[0], name):
            setattr(record[0], name, value)
        else:
            extras[name] = value
    return extras
