"""Building a URDF. ElementTree does the escaping, so a user's names stay text."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

Value = str | float | Sequence[float]


def add(parent: Element, tag: str, /, **attributes: Value) -> Element:
    """Append an element whose attributes may be numbers or vectors."""
    return SubElement(parent, tag, {name: _text(value) for name, value in attributes.items()})


def add_visual(
    link: Element,
    shape: str,
    rgba: Sequence[float],
    xyz: Sequence[float] = (0, 0, 0),
    rpy: Sequence[float] = (0, 0, 0),
    **dimensions: Value,
) -> None:
    """Give a link a `box`, `cylinder` or `sphere`."""
    visual = add(link, "visual")
    add(visual, "origin", xyz=xyz, rpy=rpy)
    add(add(visual, "geometry"), shape, **dimensions)
    add(add(visual, "material", name=_text(rgba)), "color", rgba=rgba)


def add_joint(
    robot: Element,
    name: str,
    kind: str,
    parent: str,
    child: str,
    xyz: Sequence[float] = (0, 0, 0),
    rpy: Sequence[float] = (0, 0, 0),
    axis: Sequence[float] | None = None,
    **limits: float,
) -> Element:
    """Join two links. `limits` are URDF's: lower, upper, effort and velocity."""
    joint = add(robot, "joint", name=name, type=kind)
    add(joint, "parent", link=parent)
    add(joint, "child", link=child)
    add(joint, "origin", xyz=xyz, rpy=rpy)
    if axis is not None:
        add(joint, "axis", xyz=axis)
    if limits:
        add(joint, "limit", **limits)
    return joint


def to_text(robot: Element) -> str:
    indent(robot)
    return tostring(robot, encoding="unicode")


def _text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return f"{value:.9g}"
    return " ".join(f"{item:.9g}" for item in value)
