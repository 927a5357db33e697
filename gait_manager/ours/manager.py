"""Our manager: the compiled tick of `planner`, and between ticks the tailoring of gaits."""

import math
import time
from collections.abc import Callable

from gait_manager.manager import Manager
from gait_manager.ours.conditions import new_conditions
from gait_manager.ours.instant import ANCHOR, LIMIT_NAMES, TURN
from gait_manager.ours.limits.spike_peaks import SpikePeaks
from gait_manager.ours.limits.turning import Turning
from gait_manager.ours.planner import Planner, PlannerState, plan
from gait_manager.ours.recovery import Recovery
from gait_manager.ours.search import new_search
from gait_manager.ours.waves.tailor import LONGEST_BODY, Tailor
from gait_manager.settings import Pacing
from worm_common.compiling.decorators import precompile
from worm_control.model.body import Body
from worm_control.model.gaits.state import WAVE, Gait, swing_per_stroke
from worm_control.model.signals import Estimate, Order
from worm_control.model.storage import scalars, zeros


class OurManager(Manager):
    def __init__(self, body: Body, speed: float, kind: int, pacing: Pacing) -> None:
        super().__init__(body, speed)
        swing = (pacing.max_stroke or math.inf) * swing_per_stroke(kind)
        tailors = kind == WAVE and body.segments <= LONGEST_BODY
        self.leads_in = tailors and not body.steers
        # On force drives the first wave is a wary one, and would be outrun before its lead-in ends.
        leads_in = bool(self.leads_in and body.position_drive)
        conditions = new_conditions(body)
        search = new_search(body, kind, pacing.objective == "energy")
        self.planner = Planner(
            scalars(PlannerState(swing, pacing.max_link_speed or math.inf, leads_in)),
            scalars(Recovery()),
            scalars(SpikePeaks()),
            conditions,
            search,
            scalars(Turning()),
            zeros(TURN + 1),
        )
        leaves_room = swing < body.max_swing and not body.position_drive
        reach = float(body.max_swing) if leaves_room else math.inf
        self.tailor = Tailor(search, conditions, body, reach) if tailors else None
        self._plan: Callable[..., None] | None = None

    def choose(self, estimate: Estimate, gait: Gait, order: Order) -> None:
        arguments = self.planner, self.body, estimate, gait, float(self.speed), order, self.cause
        self._plan = self._plan or precompile(plan, *arguments)
        self.planner.search.state.deadline = time.monotonic() + self.time_allowed
        self._plan(*arguments)
        if gait.state.steps:
            self.planner.state.leads_in = self.leads_in
        if self.tailor and self.planner.search.state.awaits_lead_in:
            self.tailor.lead_in(estimate.header, gait, order)
        elif self.tailor and order.header.pace:
            self.tailor.go_on(estimate.header, gait)

    def restart(self) -> None:
        super().restart()
        state, recovery = self.planner.state, self.planner.recovery
        state.stuck_for, state.sliding_for, recovery.setbacks, recovery.astray = 0.0, 0.0, 0, False

    def limited_by(self) -> str | None:
        times = list(self.planner.limit_times)
        limit = times.index(max(times))
        return self.name_of(limit) if max(times) else None

    def name_of(self, limit: int) -> str:
        if limit == ANCHOR and self.body.bristle_friction < math.inf:
            return "grip"
        return LIMIT_NAMES[limit]
