"""Whether the robot may lose its torque. Files hold the answer, so it outlives the node."""

from pathlib import Path

import numpy as np

from lift_planner.execution.hand import Hand
from lift_planner.execution.routine import LEFT_BOX
from lift_planner.task.scene import Block
from worm_common.arrays import Floats
from worm_common.safety.memory import recall, remember


class Whereabouts:
    """The load in hand, the boxes let go, and the grip that the robot last set out for.

    `lasting` and `passing` are folders: one for ever, and one for as long as the launch.
    """

    def __init__(
        self, joints: list[str], lasting: Path | None, passing: Path | None, simulated: bool
    ) -> None:
        hand: Path | None = None
        self._file: Path | None = None
        self._left_file = passing / "boxes.json" if passing else None
        if lasting and passing:
            hand, self._file = _files(lasting, passing, simulated)
        self.left = tuple(
            Block(LEFT_BOX, complex(*centre), complex(*half))
            for centre, half in recall(self._left_file) or ()
        )
        self.hand = Hand(joints, hand)
        self._bound_for: list[float] | None = recall(self._file)

    @property
    def has_moved(self) -> bool:
        """True from this launch's first motion until the robot has parked."""
        return self._bound_for is not None

    @property
    def last_grip(self) -> Floats | None:
        """A low, balanced posture [rad] to park in, or None if the robot needs no parking."""
        if self.hand.held:
            return self.hand.held.grip
        return None if self._bound_for is None else np.array(self._bound_for)

    def note_left(self, boxes: tuple[Block, ...]) -> None:
        self.left = boxes
        if self._left_file:
            places = [[(z.real, z.imag) for z in (box.centre, box.half)] for box in boxes]
            remember(self._left_file, places)

    def note_leaving(self, grip: Floats) -> None:
        self._bound_for = grip.tolist()
        if self._file:
            remember(self._file, self._bound_for)

    def note_parked(self) -> None:
        self._bound_for = None
        if self._file:
            self._file.unlink(missing_ok=True)


def is_unparked(lasting: Path, passing: Path, simulated: bool) -> bool:
    """Say from outside the node whether the robot holds a load, or has moved and not parked."""
    return any(file.exists() for file in _files(lasting, passing, simulated))


def _files(lasting: Path, passing: Path, simulated: bool) -> tuple[Path, Path]:
    # A simulated robot begins each launch with an empty hand.
    return (passing if simulated else lasting) / "hand.yaml", passing / "unparked.json"
