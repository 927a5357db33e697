"""One emulated XL330: its control table, its watchdog and its position loop."""

import math

from worm_common.dynamixel import xl330
from worm_common.dynamixel.protocol import ALERT, Refusal
from worm_common.dynamixel.xl330 import INDIRECT_ADDRESSES, INDIRECT_DATA, REGISTERS, Register

_WRITABLE = {register.address: register for register in REGISTERS.values() if register.values} | {
    address: Register(address, 2, values=range(xl330.FIRST_RAM_ADDRESS, INDIRECT_DATA.stop))
    for address in INDIRECT_ADDRESSES
}
_GAIN_DIVISOR = 128
_TICKS = 32_768


class Servo:
    """Call `sense` as time passes, and turn the shaft as `drive` says."""

    def __init__(self, angle: float = 0.0) -> None:
        self._table = bytearray(INDIRECT_DATA.stop)
        self._angle, self._time, self._heard_at, self._dropped_turns = angle, 0.0, 0.0, 0
        self.plugged, self._duty = True, 0.0
        for name, register in REGISTERS.items():
            self[name] = register.initial
        self.reboot()

    def __getitem__(self, name: str) -> int:
        address, size, _, _, signed = REGISTERS[name]
        return int.from_bytes(self._table[address : address + size], "little", signed=signed)

    def __setitem__(self, name: str, value: int) -> None:
        address, size, _, _, signed = REGISTERS[name]
        self._table[address : address + size] = value.to_bytes(size, "little", signed=signed)

    @property
    def alert(self) -> int:
        return ALERT if self["Hardware Error Status"] else 0

    def reboot(self) -> None:
        """Forget all that power keeps: the torque, errors, the watchdog, and whole turns."""
        for name, register in REGISTERS.items():
            if register.address >= xl330.FIRST_RAM_ADDRESS:
                self[name] = register.initial
        for address, data in zip(INDIRECT_ADDRESSES, INDIRECT_DATA, strict=True):
            self._table[address], self._table[data] = data, 0
        self._dropped_turns = self._count() // xl330.COUNTS
        self.sense(self._time, self._angle)
        self["Goal PWM"], self["Goal Position"] = self["PWM Limit"], self["Present Position"]

    def plug(self, plugged: bool) -> None:
        """One cable carries both data and power."""
        if plugged != self.plugged:
            self.plugged = plugged
            self.reboot()

    def fail(self, error: int) -> None:
        """Shut down, until the next reboot."""
        self["Hardware Error Status"] |= error
        self["Torque Enable"] = 0

    def hear(self) -> None:
        self._heard_at = self._time

    def sense(self, time: float, angle: float) -> None:
        self._time, self._angle = time, angle
        position = self._count() - self._dropped_turns * xl330.COUNTS + self["Homing Offset"]
        self["Present Position"], self["Realtime Tick"] = position, int(1e3 * time) % _TICKS
        steps, silence = self["Bus Watchdog"], (time - self._heard_at) / xl330.WATCHDOG_STEP
        if self["Torque Enable"] and steps not in (0, xl330.TRIPPED) and silence > steps:
            self["Bus Watchdog"], self["Goal Position"] = xl330.TRIPPED, position

    def drive(self, duration: float) -> float | None:
        """Return the motor's share of the supply for the next `duration`, or None if it is free."""
        if not self["Torque Enable"]:
            self._duty = 0.0
            return None
        error = self["Goal Position"] - self["Present Position"]
        most = min(self["PWM Limit"], abs(self["Goal PWM"]))
        wanted = max(-most, min(error * self["Position P Gain"] / _GAIN_DIVISOR, most))
        change = xl330.DUTY_RATE * duration
        self._duty += max(-change, min(wanted / xl330.FULL_PWM - self._duty, change))
        return self._duty

    def read(self, address: int, size: int) -> tuple[Refusal, bytes]:
        if address + size > len(self._table):
            return Refusal.ACCESS, bytes(size)
        return Refusal.NONE, bytes(self._table[self._direct(address + i)] for i in range(size))

    def write(self, address: int, data: bytes) -> Refusal:
        if address + len(data) > len(self._table):
            return Refusal.ACCESS
        pending = {self._direct(address + i): byte for i, byte in enumerate(data)}
        while pending:
            first = next(iter(pending))
            if first in INDIRECT_DATA:  # which points nowhere else
                self._table[first] = pending.pop(first)
                continue
            if (register := _WRITABLE.get(first)) is None:
                return Refusal.ACCESS
            places = range(first, first + register.size)
            if not all(place in pending for place in places):
                return Refusal.LENGTH
            raw = bytes(pending.pop(place) for place in places)
            value = int.from_bytes(raw, "little", signed=register.signed)
            if refusal := self._refusal(register, value):
                return refusal
            self._table[first : places.stop] = raw
        return Refusal.NONE

    def _refusal(self, register: Register, value: int) -> Refusal:
        if register.address < xl330.FIRST_RAM_ADDRESS and self["Torque Enable"]:
            return Refusal.ACCESS
        if value not in register.values:
            return Refusal.RANGE
        if register is REGISTERS["Torque Enable"] and value and self.alert:
            return Refusal.ACCESS
        if self["Bus Watchdog"] == xl330.TRIPPED:
            is_goal = register in (REGISTERS["Goal Position"], REGISTERS["Goal PWM"])
            if is_goal or (register is REGISTERS["Bus Watchdog"] and value):
                return Refusal.RANGE
        if register is REGISTERS["Goal Position"] and self["Operating Mode"] == xl330.ONE_TURN:
            return Refusal.NONE if 0 <= value < xl330.COUNTS else Refusal.LIMIT
        return Refusal.NONE

    def _direct(self, address: int) -> int:
        if address not in INDIRECT_DATA:
            return address
        return self._table[INDIRECT_ADDRESSES[address - INDIRECT_DATA.start]]

    def _count(self) -> int:
        return xl330.ZERO + math.floor(self._angle / xl330.COUNT + 0.5)
