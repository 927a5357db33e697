"""What is wrong with the servos. ROBOTIS' driver reports health through all of these faults."""

import math
import os
import select
import time
from collections.abc import Callable, Iterable, Mapping

from worm_common.dynamixel import xl330
from worm_common.dynamixel.protocol import Instruction, Packet, PacketReader
from worm_common.safety.drives import COMMAND_TIMEOUT

WATCHED = (
    "Present Position",
    "Hardware Error Status",
    "Torque Enable",
    "Bus Watchdog",
    "Realtime Tick",
)
WAITING = "waiting for the servos' status"
_GONE_AFTER = 0.4
"""[s] without a report, after which the driver has left the bus."""
_LAST_TURN = (xl330.MOST_TURNS - 2) * math.tau
"""[rad] A crank must halt before its servo refuses goals."""
_PING_PATIENCE = 0.05
Report = Mapping[str, Mapping[str, float]]
"""The `WATCHED` registers of each joint's servo."""


class ServoWatch:
    """`ids` gives each joint's servo. `roll_call` returns those of some IDs that answer."""

    def __init__(
        self, ids: Mapping[str, int], roll_call: Callable[[Iterable[int]], set[int]]
    ) -> None:
        self._ids, self._roll_call = ids, roll_call
        self._ticks: list[float] = []
        self._heard_at = self._ticked_at = 0.0
        self._problem, self._absent = WAITING, ""

    def hear(self, now: float, report: Report) -> None:
        # When one servo is silent, the driver repeats the last values of all, their clocks too.
        ticks = [report[joint]["Realtime Tick"] for joint in self._ids]
        if ticks != self._ticks:
            self._ticks, self._ticked_at = ticks, now
        self._heard_at, self._absent = now, ""
        faults: dict[str, list[str]] = {}
        for joint in self._ids:
            if fault := _fault(report[joint]):
                faults.setdefault(fault, []).append(joint)
        self._problem = "; ".join(f"{self._named(faults[fault])}: {fault}" for fault in faults)
        if self._is_silent():
            self._problem = "a servo is silent"

    def problem(self, now: float) -> str:
        """Return why the machine must not move, or an empty string."""
        if not self._ticks or now - self._heard_at < _GONE_AFTER:
            return self._problem
        if not self._is_silent():
            return "the servos' driver has stopped: is the controller manager running?"
        # The driver never says which servo it missed. It has given up, so the bus is free to ask.
        self._absent = self._absent or self._find_absent()
        return self._absent

    def _is_silent(self) -> bool:
        return self._heard_at - self._ticked_at > COMMAND_TIMEOUT

    def _find_absent(self) -> str:
        try:
            present = self._roll_call(self._ids.values())
        except OSError as error:
            return f"the port is lost: {error.strerror}. Check the adapter, and launch again"
        if absent := [joint for joint, number in self._ids.items() if number not in present]:
            return f"{self._named(absent)}: silent. Check the cable and the power, and launch again"
        return "a servo was silent, and answers again. Check the cables, and launch again"

    def _named(self, joints: list[str]) -> str:
        return ", ".join(f"{joint} (servo {self._ids[joint]})" for joint in joints)


def _fault(registers: Mapping[str, float]) -> str:
    if error := int(registers["Hardware Error Status"]):
        causes = [cause for bit, cause in xl330.ERRORS.items() if error & bit]
        return f"shut down by {' and '.join(causes) or f'error {error}'}. Mend it, and launch again"
    if registers["Bus Watchdog"] == xl330.TRIPPED:
        return "the bus watchdog has tripped, so goals are ignored. Launch again"
    if not registers["Torque Enable"]:
        return "no torque, as after a loss of power. Launch again"
    if abs(registers["Present Position"]) > _LAST_TURN:
        return f"near the end of its {xl330.MOST_TURNS} turns. Launch again"
    return ""


def roll_call(port: str, ids: Iterable[int]) -> set[int]:
    """Ping each servo, on a port that the driver has set up and no longer uses."""
    line, reader = os.open(port, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK), PacketReader()
    present: set[int] = set()
    try:
        for number in ids:
            os.write(line, Packet(number, Instruction.PING).encode())
            deadline = time.monotonic() + _PING_PATIENCE
            while number not in present and (left := deadline - time.monotonic()) > 0.0:
                if select.select([line], [], [], left)[0]:
                    present |= {packet.servo for packet in reader.feed(os.read(line, 4096))}
    finally:
        os.close(line)
    return present
