"""The assembly drawing: the parts drawn apart, and a section through every pin."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from jansen_leg.export import SKIN
from jansen_leg.export.pieces import Piece, pieces
from jansen_leg.linkage.kinematics import FOOT, JOINTS
from jansen_leg.linkage.parts import FRAME, PARTS, parts_on
from jansen_leg.machine.sizes import PERSON_GAP, Sizes
from jansen_leg.machine.stand import SOLE_BELOW_ANKLE
from jansen_leg.machine.study import Machine
from jansen_leg.plane import Points, as_pairs, even_turn, extent
from worm_common.output.plotting import NEUTRAL, PAPER, new_figure

_COLOURS = dict(
    zip(
        (part.name for part in PARTS),
        ("#b5b5b5", PAPER, "#1f6fb2", "#2e9e6b", "#8e6bbf", "#d0566b", "#17a2b8", "#a08a2d"),
        strict=True,
    )
)
_BESIDE_STIRRUP = 0.16  # [m] to its name, which would hide it
_STEPS = np.outer([0.3, 0.4, 0.5, 0.6, 0.8], np.exp(1j * np.radians([-15, 15, -30, 30]))).ravel()
"""Ways from one layer to the next one outward, in shares of the linkage's size."""


def plot_exploded(machine: Machine, path: Path) -> None:
    figure, (apart, section) = new_figure(2, size=(14.0, 10.0), height_ratios=[2, 1])
    _draw_apart(apart, machine)
    _draw_section(section, machine.sizes)
    figure.savefig(path)


def _draw_apart(axes: Any, machine: Machine) -> None:
    design, sizes, stand = machine.designs[0], machine.sizes, machine.stands[0]
    pose = design.linkage.turn(1, design.placement)[:, 0]
    count = max(sizes.layers.values()) + 1
    levels = {name: count + 1 - layer for name, layer in sizes.layers.items()}
    levels |= {FRAME.name: count + 2, "stirrup": 1}
    cut = pieces(machine)
    drawn = {name: next(one for one in cut if one.name.startswith(name)) for name in levels}
    edges = [(drawn[part.name].outline.edge(), levels[part.name]) for part in PARTS]
    step = min(extent(pose) * _STEPS, key=lambda step: _overlaps(edges, step))
    if leg := design.leg_in_reach:
        limb = np.array([0j, leg.knee_for(pose[FOOT]), pose[FOOT]])
        axes.plot(limb.real, limb.imag, "o-", color=SKIN, lw=10, ms=13)
        axes.annotate("hip", (0, 0), (0, 10), textcoords="offset points", ha="center")
    for name, level in levels.items():
        _draw_piece(axes, drawn[name], name, level * step + pose[FOOT] * (name == "stirrup"), level)
    sole = pose[FOOT] + step - 1j * SOLE_BELOW_ANKLE + np.array([-0.085, 0.215])
    axes.plot(sole.real, sole.imag, color="black", lw=4, zorder=1)
    axes.annotate("sole", as_pairs(sole)[1], (3, -10), textcoords="offset points")
    for bolt, top in zip(stand.bolts, stand.tops, strict=True):
        post = bolt.real + 1j * np.array([stand.floor, top]) + (count + 2.6) * step
        axes.plot(post.real, post.imag, color=NEUTRAL, lw=7, zorder=count + 3, alpha=0.8)
        axes.annotate("post", as_pairs(post)[0], (0, -12), textcoords="offset points", ha="center")
        _thread(axes, bolt + step * np.array([count + 2, count + 2.6]))
    for pin, place in zip(JOINTS, pose, strict=True):
        on = [levels[part.name] for part in parts_on(pin)] + [0] * (pin == "G")
        _thread(axes, place + step * np.array([min(on), max(on)]))
    axes.set(
        aspect="equal", title="The right leg's parts at crank angle 0, from the person outward"
    )
    axes.axis("off")


def _overlaps(edges: list[tuple[Points, int]], step: complex) -> int:
    """Count the pairs of parts that would hide each other."""
    boxes = [as_pairs(edge + level * step) for edge, level in edges]
    return sum(
        bool(
            (one.min(axis=0) < other.max(axis=0)).all()
            and (other.min(axis=0) < one.max(axis=0)).all()
        )
        for one, other in itertools.combinations(boxes, 2)
    )


def _draw_piece(axes: Any, piece: Piece, name: str, shift: complex, level: int) -> None:
    edge, colour = piece.outline.edge() + shift, _COLOURS.get(name, "#555555")
    axes.fill(edge.real, edge.imag, fc=colour, ec="black", lw=0.6, alpha=0.85, zorder=level)
    for hole in piece.holes:
        ring = hole.place + shift + hole.diameter / 2.0 * even_turn(16)
        axes.fill(ring.real, ring.imag, fc="white", ec="black", lw=0.4, zorder=level)
        place = as_pairs(np.array(hole.place + shift))
        axes.annotate(hole.letter, place, (6, 5), textcoords="offset points", size=8, zorder=30)
    # On the part itself, since any place beside it may be on another.
    tag = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour, "alpha": 0.9}
    middle = piece.outline.moments()[1] + shift - _BESIDE_STIRRUP * (name == "stirrup")
    axes.text(middle.real, middle.imag, name, ha="center", va="center", size=8, bbox=tag, zorder=31)


def _thread(axes: Any, ends: Points) -> None:
    axes.plot(ends.real, ends.imag, "k--", lw=0.7, zorder=20)


def _draw_section(axes: Any, sizes: Sizes) -> None:
    thickness, skin = 1e3 * sizes.thickness, 1e3 * (sizes.inner_face - PERSON_GAP)
    axes.barh(3, skin, 7, color=SKIN, alpha=0.5)
    axes.text(skin / 2.0, 3, "the person's\nhip", ha="center", va="center")
    for row, pin in enumerate(JOINTS):
        inner, outer = 1e3 * np.array(sizes.pin_ends(pin))
        axes.barh(row, outer - inner, 0.16, inner, color="black", zorder=3)
        stack = {part.name: sizes.depth(part) for part in parts_on(pin)}
        for name, depth in (
            stack | {"stirrup": sizes.stirrup_depth} if pin == "G" else stack
        ).items():
            colour = _COLOURS.get(name, "#999999")
            axes.barh(row, thickness, 0.86, 1e3 * depth - thickness / 2.0, color=colour, alpha=0.6)
            axes.text(1e3 * depth, row - 0.14, name, ha="center", size=8)
    labels = [f"{pin}, {1e3 * sizes.diameter(pin):g} mm" for pin in JOINTS]
    axes.set_yticks(range(len(JOINTS)), labels)
    axes.invert_yaxis()
    axes.set(
        xlabel="out from the hip joint [mm]; spacers fill each pin between its parts",
        xlim=(0, None),
        title=f"Each pin and its parts, in {thickness:g} mm {sizes.material.description}",
    )
