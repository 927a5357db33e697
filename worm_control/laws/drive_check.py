"""A first check of new drives: each link in turn goes slowly through its range, at low force."""

from collections.abc import Sequence

from worm_control.model.body import Body
from worm_control.model.signals import new_command

FORCE_SHARE = 0.25
_REACH, _SWEEP_TIME = 0.9, 6.0
"""The share of its range that a link is sent through, and the time [s] for that."""
_ENOUGH, _WRONG_WAY = 0.6, 0.15
"""It passes if it goes this share of the way, and fails if it shortens by so many ranges first."""


class DriveCheck:
    """The link lengthens, shortens and returns, while the drives hold the others."""

    def __init__(self, body: Body, names: Sequence[str]) -> None:
        self._body, self._names = body, names
        self.command = new_command(body)
        self.command.target.clamps[1:] = [0.0] * len(names)  # two closed clamps would fight a link
        self.findings: list[str] = []
        self.passed = True
        self._began_at: float | None = None
        self._first = self._shortest = self._longest = 0.0
        self._speed = min(4.0 * body.max_swing / _SWEEP_TIME, 0.5 * body.max_link_speed)

    @property
    def link(self) -> int:
        """The index of the link under test, or the number of links at the end."""
        return len(self.findings)

    def step(self, time: float, lengths: Sequence[float]) -> None:
        body, link, command = self._body, self.link, self.command
        if self._began_at is None:
            self._began_at, self._first = time, lengths[link]
            self._shortest = self._longest = lengths[link]
            command.target.lengths[:] = lengths
        self._shortest = min(self._shortest, lengths[link])
        self._longest = max(self._longest, lengths[link])
        aim, leg = self._aim(self._speed * (time - self._began_at))
        command.forces[:] = [0.0] * len(lengths)
        command.target.lengths[link] = aim if body.position_drive else lengths[link]
        if not body.position_drive:
            spring = body.stiffness * (aim - body.rest_length)
            force = body.p_gain * (lengths[link] - aim) - spring
            limit = FORCE_SHARE * body.max_force
            command.forces[link] = min(max(force, -limit), limit)
        shortened = self._first - lengths[link] - 4.0 * body.position_noise
        if leg == 0 and shortened > _WRONG_WAY * body.max_swing:
            self._conclude("FAILED: it shortens when told to lengthen", passed=False)
        elif leg == 3:
            reached = min(self._longest - body.rest_length, body.rest_length - self._shortest)
            span = f"{self._shortest:.4g} m to {self._longest:.4g} m"
            enough = reached > _ENOUGH * _REACH * body.max_swing
            self._conclude(f"ok, {span}" if enough else f"FAILED: it only goes from {span}", enough)

    def _aim(self, travel: float) -> tuple[float, int]:
        rest, reach, place = self._body.rest_length, _REACH * self._body.max_swing, self._first
        for leg, end in enumerate((rest + reach, rest - reach, rest)):
            if travel < abs(end - place):
                return place + (travel if end > place else -travel), leg
            travel, place = travel - abs(end - place), end
        return rest, 3

    def _conclude(self, finding: str, passed: bool) -> None:
        self.findings.append(f"{self._names[self.link]}: {finding}")
        self.passed, self._began_at = self.passed and passed, None
