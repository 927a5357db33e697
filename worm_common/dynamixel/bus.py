"""Emulated servos on one cable, and the pseudo-terminal that stands in for its adapter."""

import contextlib
import math
import os
import select
import struct
import threading
import time
import tty
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from worm_common.dynamixel import protocol, xl330
from worm_common.dynamixel.protocol import Instruction, Packet, PacketReader, Refusal
from worm_common.dynamixel.servo import Servo
from worm_common.errors import InputError

_STEP = 0.004
"""[s] between two turns of a servo's loop: a tenth of its lag at the factory's gain."""
_MOST_CATCHING_UP = 1.0
"""[s] A process that was frozen for longer skips the rest."""
_JITTER = 2.0 * xl330.COUNT
_SPAN = struct.Struct("<HH")  # an address and a size


class Mechanism(Protocol):
    """What the servos' shafts move."""

    def angles(self) -> list[float]: ...

    def move(self, duties: Sequence[float | None], duration: float) -> None: ...

    def figures(self) -> dict[str, float]: ...


class FreeShafts:
    """Shafts with no load."""

    def __init__(self, count: int) -> None:
        self._angles = [0.0] * count

    def angles(self) -> list[float]:
        return self._angles

    def move(self, duties: Sequence[float | None], duration: float) -> None:
        for j, duty in enumerate(duties):
            self._angles[j] += (duty or 0.0) * xl330.NO_LOAD_SPEED * duration

    def figures(self) -> dict[str, float]:
        return {"turns": self._angles[0] / math.tau}


class Bus:
    def __init__(self, ids: Sequence[int], mechanism: Mechanism) -> None:
        self.servos = dict(zip(ids, map(Servo, mechanism.angles()), strict=True))
        self.mechanism, self.time, self._reader = mechanism, 0.0, PacketReader()
        self.moved_at, self._moved_to = 0.0, list(mechanism.angles())

    def advance(self, duration: float) -> None:
        steps, servos = math.ceil(duration / _STEP), self.servos.values()
        for _ in range(steps):
            self.mechanism.move(
                [servo.drive(duration / steps) for servo in servos], duration / steps
            )
            self.time += duration / steps
            for servo, angle in zip(servos, self.mechanism.angles(), strict=True):
                servo.sense(self.time, angle)
        angles = list(self.mechanism.angles())
        if any(abs(a - b) > _JITTER for a, b in zip(angles, self._moved_to, strict=True)):
            self.moved_at, self._moved_to = self.time, angles

    def exchange(self, data: bytes) -> bytes:
        """Take bytes from the computer, and return the servos' answer."""
        return b"".join(map(self._answer, self._reader.feed(data)))

    def _answer(self, packet: Packet) -> bytes:
        present = {number: servo for number, servo in self.servos.items() if servo.plugged}
        for servo in present.values():
            servo.hear()
        if packet.servo in present:
            return _obey(present[packet.servo], packet)
        if packet.servo != protocol.BROADCAST:
            return b""
        if packet.instruction < Instruction.SYNC_READ:
            answers = [_obey(s, packet._replace(servo=number)) for number, s in present.items()]
            return b"".join(answers) if packet.instruction == Instruction.PING else b""
        return _obey_together(present, packet) if len(packet.parameters) > _SPAN.size else b""


def _obey(servo: Servo, packet: Packet) -> bytes:
    refusal, data, given = Refusal.NONE, b"", packet.parameters
    if packet.instruction == Instruction.PING:
        data = struct.pack("<HB", servo["Model Number"], servo["Firmware Version"])
    elif packet.instruction == Instruction.READ and len(given) == _SPAN.size:
        refusal, data = servo.read(*_SPAN.unpack(given))
    elif packet.instruction == Instruction.WRITE:
        refusal = servo.write(int.from_bytes(given[:2], "little"), given[2:])
    elif packet.instruction == Instruction.REBOOT:
        servo.reboot()
    else:
        refusal = Refusal.INSTRUCTION
    return protocol.status(packet.servo, servo.alert | refusal, b"" if refusal else data)


def _obey_together(present: dict[int, Servo], packet: Packet) -> bytes:
    (address, size), rest = _SPAN.unpack_from(packet.parameters), packet.parameters[_SPAN.size :]
    if packet.instruction == Instruction.SYNC_WRITE:
        for start in range(0, len(rest), size + 1):
            if rest[start] in present:
                present[rest[start]].write(address, rest[start + 1 : start + 1 + size])
        return b""
    if len(rest) * size > protocol.LONGEST:
        return b""
    answers = []
    for number in rest:
        if number not in present:  # each waits for the one before it
            break
        refusal, data = present[number].read(address, size)
        answers.append((number, present[number].alert | refusal, data))
    if packet.instruction == Instruction.FAST_SYNC_READ:
        return protocol.joint_status(answers, len(rest), size)
    if packet.instruction == Instruction.SYNC_READ:
        return b"".join(protocol.status(*answer) for answer in answers)
    return b""


class Terminal:
    """Runs a bus in real time, in a thread, behind a new link at `port`. Hold `lock` to use it."""

    def __init__(self, bus: Bus, port: Path) -> None:
        self.lock, self._bus, self._port = threading.Lock(), bus, port
        # The driver's end stays open here too, so that the bus outlives a driver.
        self._own_end, self._drivers_end = os.openpty()
        tty.setraw(self._drivers_end)
        os.set_blocking(self._own_end, False)
        try:
            port.symlink_to(os.ttyname(self._drivers_end))
        except OSError as error:
            raise InputError(f"port: cannot make {port}: {error.strerror}.") from None
        self._closing = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        self._thread.join()
        self._port.unlink(missing_ok=True)
        os.close(self._own_end)
        os.close(self._drivers_end)

    def _serve(self) -> None:
        then = time.monotonic()
        while not self._closing:
            asked, _, _ = select.select([self._own_end], [], [], _STEP)
            with self.lock, contextlib.suppress(BlockingIOError):  # if nobody reads the answers
                if asked:  # first, since the driver waits busily
                    os.write(self._own_end, self._bus.exchange(os.read(self._own_end, 4096)))
                if (now := time.monotonic()) - then > 0.5 * _STEP:
                    self._bus.advance(min(now - then, _MOST_CATCHING_UP))
                    then = now
