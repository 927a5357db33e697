"""Which candidate is best: the one in use is rated afresh, and others challenge it in turn."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.ours.candidates import ENDS, SPACING, candidates, is_tailored
from gait_manager.ours.conditions import Conditions
from gait_manager.ours.deadline import is_past
from gait_manager.ours.rating import (
    AT_CAP,
    WORTH_A_CHANGE,
    WORTH_A_STOP,
    Rating,
    copy_order,
    copy_rating,
    new_rating,
)
from gait_manager.ours.together import rate_together
from gait_manager.ours.waves.rate import rate_steps
from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.gaits.state import Gait, new_gait
from worm_control.model.signals import TICK, EstimateHeader, Order, new_order
from worm_control.model.storage import scalars

_ROUND, _MOST_TURNS = 2.5, 18
"""[s] in which every candidate has its turn, while nothing changes. A long body has more of them
and takes longer, so that a tick's work is linear in its segments."""
_CHANGE = 0.1
"""When the gait in use gains or loses this share of its speed, all have their turn at once."""
_WORTH_ENERGY = 1.07
"""The most that is asked of a thriftier gait, as the time of a stop then matters little."""
_LENIENCE = 0.98
"""The gait in use need fit only this share of the drags, or else noise would soon rule it out."""
_MORE_CAUTION, _MOST_CAUTION = 0.02, 1.1
"""Where it is all the same ruled out, on the same ground, challengers must fit greater drags."""
_MEMORY = 2.0
"""[s] for which a gait that has slowed on the same ground is given to recover, before a stop."""
_THRIFTY_SPEED = 0.5
"""The share of its top speed at which a worm saves energy. Per metre, slower is always cheaper."""


@dataclass
class SearchState:
    saves_energy: bool
    deadline: float = math.inf  # in wall time
    next_row: int = 0
    owed: int = 0  # turns that are due at once
    offered: bool = False  # a new tailored wave is to have its turn
    stop_margin: float = WORTH_A_STOP  # falls while the ground stays the same
    choices: int = 0  # made so far
    led_in: int = -1  # the one for which the order has its lead-in
    awaits_lead_in: bool = False
    usual_speed: float = 0.0  # of the gait in use
    caution: float = 1.0  # on the drags that a challenger must fit
    chosen_drag: float = 0.0  # [N] of the whole body when the gait in use was chosen
    searched_at: float = 0.0  # the chosen speed when all last had theirs


class Search(NamedTuple):
    state: SearchState
    candidates: Floats
    trial: Gait
    tailored: Order
    chosen: Rating
    challenger: Rating
    fastest: Rating


def new_search(body: Body, kind: int, saves_energy: bool) -> Search:
    state, ratings = scalars(SearchState(saves_energy)), [new_rating(body) for _ in range(3)]
    return Search(state, candidates(body, kind), new_gait(body, kind), new_order(body), *ratings)


@kernel
def choose(
    search: Search,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    gait: Gait,
    cap: float,
) -> None:
    """Leave in `chosen` the fastest gait or, among those that reach the `cap`, the thriftiest."""
    state, chosen, fastest = search.state, search.chosen, search.fastest
    rows, drag = len(search.candidates), sum(conditions.drags)
    thrifty = state.saves_energy and cap == math.inf
    if thrifty:
        rate(search, fastest, fastest.merit.row, conditions, body, learned, math.inf, 0.0)
        cap = _THRIFTY_SPEED * fastest.merit.speed
    fitted = chosen.merit.speed > 0.0
    rate(search, chosen, chosen.merit.row, conditions, body, learned, cap, 0.0)
    same_ground = state.chosen_drag < drag < _MOST_CAUTION * state.chosen_drag
    if fitted and same_ground and not chosen.merit.speed:
        state.caution = min(state.caution + _MORE_CAUTION, _MOST_CAUTION)
    state.usual_speed += (chosen.merit.speed - state.usual_speed) * TICK / _MEMORY
    if abs(drag - state.chosen_drag) > (_MOST_CAUTION - 1.0) * abs(drag) or not chosen.merit.speed:
        state.usual_speed = chosen.merit.speed
    if abs(chosen.merit.speed - state.searched_at) >= _CHANGE * state.searched_at:
        state.owed = state.owed or rows
    for turn in range(state.owed or min(math.ceil(rows * TICK / _ROUND), _MOST_TURNS)):
        if turn and is_past(state.deadline):
            break
        row = rows - 1 if state.offered else state.next_row
        state.next_row, state.offered = (state.next_row + (not state.offered)) % rows, False
        conditions.limits.caution = state.caution if chosen.merit.speed else 1.0
        if _wins(search, row, conditions, body, learned, gait, thrifty, cap):
            copy_rating(search.challenger, chosen)
            state.chosen_drag, state.usual_speed = drag, chosen.merit.speed
            state.choices += 1
        if state.owed:
            state.owed, state.searched_at = state.owed - 1, chosen.merit.speed
    conditions.limits.caution = _LENIENCE


@kernel
def _wins(
    search: Search,
    row: int,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    gait: Gait,
    thrifty: bool,
    cap: float,
) -> bool:
    """Rate a candidate as the `challenger`, and say whether it is worth a change."""
    challenger, chosen, running = search.challenger, search.chosen.merit, search.chosen.order.header
    candidate, spacing = search.candidates[row], search.candidates[row][SPACING]
    if is_tailored(candidate):
        copy_order(search.tailored, challenger.order)
        spacing = search.tailored.header.spacing
    elif thrifty:
        fastest = search.fastest.merit.speed
        rate(search, challenger, row, conditions, body, learned, math.inf, fastest)
        if challenger.merit.speed > fastest:
            copy_rating(challenger, search.fastest)
    takes_a_stop = candidate[ENDS] != running.ends or spacing != running.spacing or not spacing
    takes_a_stop, moving = takes_a_stop or gait.state.leads_in, gait.state.steps > 0
    margin = (search.state.stop_margin if takes_a_stop else WORTH_A_CHANGE) if moving else 1.0
    if not moving and search.state.led_in == search.state.choices:
        margin = WORTH_A_CHANGE  # or noise could keep the worm waiting for ever new lead-ins
    capped, to_beat = chosen.speed >= AT_CAP * cap, 0.5 * (1.0 + AT_CAP) * cap
    speed = max(chosen.speed, search.state.usual_speed) if takes_a_stop else chosen.speed
    to_beat = to_beat if capped else min(margin * speed, to_beat)
    rate(search, challenger, row, conditions, body, learned, cap, to_beat)
    if challenger.merit.speed < to_beat or challenger.merit.speed == 0.0:
        return False
    margin = min(margin, _WORTH_ENERGY) if thrifty else margin
    return not capped or margin * challenger.merit.energy < chosen.energy


@kernel
def rate(
    search: Search,
    rating: Rating,
    row: int,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    cap: float,
    to_beat: float,
) -> None:
    rating.merit.row, rating.merit.speed = row, 0.0
    if row < 0 or cap <= 0.0:
        return
    candidate = search.candidates[row]
    if candidate[ENDS]:
        rate_together(
            rating, candidate, search.trial.state, conditions, body, learned, cap, to_beat
        )
    else:
        rate_steps(rating, candidate, search.trial, conditions, body, learned, cap, to_beat)
