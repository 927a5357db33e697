"""Which signal asks a machine to park, and which one forces the end."""

import math
import signal
import time
from collections.abc import Callable

REPEAT_WINDOW = 1.0
"""[s] within which a further signal is the same one: a double tap, or a parent passing it on."""


class Interrupts:
    """The first signal asks for an orderly end. A later SIGTERM, or a second Ctrl-C, forces it.

    A hang-up never forces: nobody is there to catch what falls.
    """

    def __init__(self) -> None:
        self.asked = self.forced = False
        self.ctrl_c_forces = True
        self._first_signal = self._first_ctrl_c = math.inf

    def note(self, number: int, now: float) -> None:
        if number == signal.SIGINT:
            self._first_ctrl_c = min(self._first_ctrl_c, now)
            self.forced |= self.ctrl_c_forces and now - self._first_ctrl_c > REPEAT_WINDOW
        self._first_signal = min(self._first_signal, now)
        self.forced |= number == signal.SIGTERM and now - self._first_signal > REPEAT_WINDOW
        self.asked = True

    def listen(self, *numbers: int, then: Callable[[], None] = lambda: None) -> None:
        """Note these signals from now on, and hang-ups unless `nohup` has turned them off."""

        def handle(number: int, _: object) -> None:
            self.note(number, time.monotonic())
            then()

        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, handle)
        for number in numbers:
            signal.signal(number, handle)
