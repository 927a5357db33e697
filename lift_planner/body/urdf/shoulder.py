"""How a shoulder swings its arm in the plane.

Few shoulders have a true pitch joint. Some lean theirs, and then the roll and the yaw must turn
with it. Others get one by holding a yaw at a right angle. Both are found in the same way: put the
elbow's axis across the robot, and follow the positions that keep it so while the arm swings.
"""

import itertools
from typing import NamedTuple

import numpy as np

from lift_planner.body.urdf.tree import Joint, turned
from worm_common.arrays import Floats

PITCH = np.array([0.0, -1.0, 0.0])
"""A positive turn about this takes x towards z."""
STEP = np.radians(5.0)
ALIGNED = 1e-3
"""[rad] by which the arm may be out of its plane."""
MAX_GEARING = 2.5
"""Near a singular posture a joint turns many times as fast as the arm, and the swing ends."""
USEFUL = np.radians([-130.0, 90.0])
"""The upper arm's tilts that a lift needs: from behind the hip to overhead."""
KEPT = np.radians([-200.0, 125.0])
READY = np.radians(-70.0)
"""The upper arm's tilt at rest: hanging, and a little forward of the body."""
DETOUR_PRICE = 0.1
"""Of two swings that are about as wide, the one nearer to the URDF's zero wins."""
MAX_TURN, SINGULAR = 0.3, 1e-3
"""Newton's method turns a joint by at most the first [rad], to stay on its branch. It leaves alone
any direction whose singular value is under the second, as where two axes line up."""
STEPS_FROM_AFAR, STEPS_FROM_NEAR = 30, 8
"""Of Newton's method: from a guess, and from the solution that is one `STEP` away."""
SHORT_UPPER_ARM = 0.3
"""Of the forearm. A shorter last piece of the upper arm does not show that arm's direction."""


class Swing(NamedTuple):
    """At even steps of the upper arm's `tilts` [rad], the shoulder's `positions` (steps, joints).

    The arm turns about `pivot`, x + iz [m]. `shares` (joints,) is the most of its torque that each
    joint bears, and `gearing` the most of its speed.
    """

    tilts: Floats
    positions: Floats
    pivot: complex
    shares: Floats
    gearing: Floats

    @property
    def ready(self) -> int:
        """The step at which the arm rests."""
        return int(np.abs(self.tilts - READY).argmin())


class Arm:
    """The shoulder's joints and then the elbow, with their axes and places at the URDF's zero."""

    def __init__(self, joints: list[Joint], axes: Floats, places: Floats, grip: Floats) -> None:
        self._elbow, self._axes, self._places, self._grip = joints[-1], axes, places, grip
        self._zero, self._lower, self._upper = (
            np.array([getattr(joint, key) for joint in joints[:-1]])
            for key in ("zero", "lower", "upper")
        )

    def swings(self) -> list[Swing]:
        """Return the ways to put the elbow across: first the widest with a forward bend."""
        turns = itertools.product((0.0, -np.pi / 2, np.pi / 2), repeat=len(self._zero))
        swings: list[tuple[float, Swing]] = []
        for turn in sorted(turns, key=np.count_nonzero):
            start = self._across(np.clip(self._zero + turn, self._lower, self._upper))
            if start is None or any(
                np.abs(swing.positions - start).max(axis=1, initial=0.0).min() < 3.0 * STEP
                for _, swing in swings
            ):
                continue
            swing = self._follow(start)
            useful = np.ptp(np.clip(swing.tilts, *USEFUL))
            away = np.abs(swing.positions - self._zero).sum(axis=1).min()
            swings.append(
                (useful + np.pi * self._bends_forward(start) - DETOUR_PRICE * away, swing)
            )
        return [swing for _, swing in sorted(swings, key=lambda scored: -scored[0])]

    def _posed(self, positions: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the upper arm's rotation from its zero, the axes, and the elbow's place."""
        rotation, axes, place = np.eye(3), [], self._places[0]
        steps = np.diff(self._places, axis=0)
        for axis, turn, step in zip(self._axes, positions - self._zero, steps, strict=False):
            axes.append(rotation @ axis)
            rotation = rotation @ turned(axis, turn)
            place = place + rotation @ step
        return rotation, np.reshape(axes, (-1, 3)), place

    def _across(self, positions: Floats) -> Floats | None:
        for _ in range(STEPS_FROM_AFAR):
            rotation, axes, _ = self._posed(positions)
            elbow = rotation @ self._axes[-1]
            if np.hypot(elbow[0], elbow[2]) < ALIGNED / 10.0:
                break
            step = np.linalg.lstsq(np.cross(axes, elbow).T[::2], -elbow[::2], rcond=SINGULAR)[0]
            positions = np.clip(
                positions + np.clip(step, -MAX_TURN, MAX_TURN), self._lower, self._upper
            )
        return positions if np.hypot(elbow[0], elbow[2]) < 10.0 * ALIGNED else None

    def _turned_to(self, target: Floats, before: Floats) -> Floats | None:
        positions = before
        for _ in range(STEPS_FROM_NEAR):
            rotation, axes, _ = self._posed(positions)
            miss = np.cross(rotation.T, target.T).sum(axis=0) / 2.0
            step = np.linalg.lstsq(axes.T, miss, rcond=SINGULAR)[0]
            if np.abs(step).max(initial=0.0) < 1e-7:
                break
            positions = np.clip(positions + step, self._lower, self._upper)
        smooth = np.abs(positions - before).max(initial=0.0) < MAX_GEARING * STEP
        return positions if smooth and np.linalg.norm(miss) < 10.0 * ALIGNED else None

    def _follow(self, start: Floats) -> Swing:
        first, found = self._posed(start)[0], {0: start}
        for way in (-1, 1):
            for count in range(way, way * round(2.0 * np.pi / STEP), way):
                at = self._turned_to(turned(PITCH, count * STEP) @ first, found[count - way])
                if at is None or ((at == self._lower) | (at == self._upper))[at != start].any():
                    break
                found[count] = at
        turns, positions = (
            STEP * np.array(sorted(found)),
            np.array([found[k] for k in sorted(found)]),
        )
        _, axes, elbows = map(np.array, zip(*map(self._posed, positions), strict=True))
        circle = np.column_stack([np.ones(len(turns)), np.exp(1j * turns)])
        pivot, upper_arm = np.linalg.lstsq(circle, elbows @ [1.0, 0.0, 1j], rcond=None)[0]
        if len(turns) < 3:  # it cannot swing
            upper_arm = (elbows[0] - self._places[0]) @ [1.0, 0.0, 1j]
        tilts = np.angle(upper_arm) + turns
        laps = [tilts + 2.0 * np.pi * lap for lap in (0, -1, 1)]
        tilts = max(laps, key=lambda lap: np.ptp(np.clip(lap, *USEFUL)))
        kept = (np.clip(tilts, *KEPT) == tilts) | (len(tilts) == 1)
        if kept.any():
            tilts, positions, axes = tilts[kept], positions[kept], axes[kept]
        gearing = np.abs(np.diff(positions, axis=0)).max(axis=0, initial=0.0) / STEP
        return Swing(tilts, positions, pivot, np.abs(axes[..., 1]).max(axis=0), gearing)

    def _bends_forward(self, positions: Floats) -> bool:
        """Say whether, in the middle of its range, the elbow is bent as a person's."""
        rotation, _, elbow = self._posed(positions)
        middle = (self._elbow.lower + self._elbow.upper) / 2.0 - self._elbow.zero
        forearm = rotation @ turned(self._axes[-1], middle) @ (self._grip - self._places[-1])
        upper_arm = rotation @ (self._places[-1] - self._places[max(len(positions) - 1, 0)])
        if np.linalg.norm(upper_arm) < SHORT_UPPER_ARM * np.linalg.norm(forearm):
            upper_arm = elbow - self._places[0]
        return bool(np.cross(upper_arm, forearm) @ PITCH > -1e-6)
