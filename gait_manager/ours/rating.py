"""A candidate gait with its rating: the order that runs it, and what it then achieves."""

from dataclasses import dataclass
from typing import NamedTuple

from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.signals import Order, copy_pattern, new_order
from worm_control.model.storage import scalars

AT_CAP = 0.97
"""A gait that reaches this share of a speed cap is as fast as any, and is rated by its energy."""
WORTH_A_CHANGE, WORTH_A_STOP = 1.03, 1.15
"""How much better a gait must be than the one in use. Some can begin only from rest."""
HALVINGS = 7
"""Steps of a bisection, which finds a limit to 1%."""


@dataclass
class Merit:
    row: int = -1  # among the candidates
    speed: float = 0.0  # [m/s], or 0 if the gait does not fit at all
    energy: float = 0.0  # [J/m]
    limit: int = 0
    pulsed: bool = False


class Rating(NamedTuple):
    merit: Merit
    order: Order


def new_rating(body: Body) -> Rating:
    return Rating(scalars(Merit()), new_order(body))


@kernel
def copy_order(source: Order, target: Order) -> None:
    a, b = source.header, target.header
    b.pace, b.stroke, b.heading, b.steps, b.ends = a.pace, a.stroke, a.heading, a.steps, a.ends
    b.link_speed, b.push, b.turn, b.coasting = a.link_speed, a.push, a.turn, a.coasting
    b.front_heavy, b.flies, b.spacing, b.rows = a.front_heavy, a.flies, a.spacing, a.rows
    copy_pattern(source.pattern, target.pattern, a.rows * a.steps)


@kernel
def copy_rating(source: Rating, target: Rating) -> None:
    a, b = source.merit, target.merit
    b.row, b.speed, b.energy, b.limit, b.pulsed = a.row, a.speed, a.energy, a.limit, a.pulsed
    copy_order(source.order, target.order)
