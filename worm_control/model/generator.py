"""The reference generator's runs: when one begins, when its gait expires, and when it ends."""

from collections.abc import Iterator, Sequence

from worm_control.model.body import Body
from worm_control.model.gaits.gait import GaitFunction
from worm_control.model.gaits.state import Gait, stand
from worm_control.model.reference import LEAD, START_WINDOW, needed_until
from worm_control.model.signals import Motion, new_motion, new_order
from worm_control.model.storage import vector

GAIT_LIFETIME = 0.15
_LINGER = 1.0
"""[s] for which a run goes on at rest after its gait expired, while the worm settles."""


class Generator:
    """A run is named by the time of its `start`. It never resumes once it has ended."""

    def __init__(self, body: Body, gait: Gait, advance: GaitFunction) -> None:
        self.body, self.gait, self._advance = body, gait, advance
        self.order, self.motion = new_order(body), new_motion(body)
        self.run = 0.0
        self.began_at = 0.0
        self.expired = False
        self._last_run = self._moved_at = 0.0
        self._samples = 0

    def follow(self, run: float, time: float, lengths: Sequence[float]) -> None:
        """Take the run that `order` belongs to, or 0 for none. A new one begins from `lengths`."""
        if not run:
            self.run = 0.0
        elif run != self._last_run and abs(time - run) < START_WINDOW:
            self.run, self.began_at, self.expired, self._samples = run, time, False, 0
            self._moved_at = time
            stand(self.gait, vector(lengths))
        self._last_run = run

    def order_is_stale(self, time: float) -> bool:
        return time - self.order.header.time > GAIT_LIFETIME

    def is_due(self, time: float) -> bool:
        covered = self.began_at + (self._samples - 1) * self.body.period
        return bool(self.run) and covered < needed_until(self.body, time) + LEAD

    def extend(self, time: float, further: float) -> Iterator[tuple[float, Motion]]:
        """Yield the samples, timed from `began_at`, up to `further` seconds past what is due."""
        self.expired = self.expired or self.order_is_stale(time)
        if self.expired:
            self.order.header.pace = 0.0
        while self.is_due(time + further):
            self._advance(self.gait, self.order, self.body.period, self.motion)
            yield self._samples * self.body.period, self.motion
            self._samples += 1
        if self.gait.state.pace > 0.0 or not self.expired:
            self._moved_at = time
        elif time - self._moved_at > _LINGER:
            self.run = 0.0
