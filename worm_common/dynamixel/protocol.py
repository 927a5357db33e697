"""The packets of DYNAMIXEL Protocol 2.0, as the ROBOTIS e-Manual describes them."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

BROADCAST = 0xFE
ALERT = 0x80
"""Set in every answer of a servo that has a hardware error."""
_HEADER = b"\xff\xff\xfd\x00"
_PREFIX = struct.Struct("<4sBH")  # header, ID, and the length of the rest
_LIKE_HEADER, _STUFFED = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"
_POLYNOMIAL = 0x8005
LONGEST = 2048
"""[bytes] of a packet."""


class Instruction(IntEnum):
    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    REBOOT = 0x08
    STATUS = 0x55
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83
    FAST_SYNC_READ = 0x8A


class Refusal(IntEnum):
    NONE = 0
    INSTRUCTION = 2
    RANGE = 4
    LENGTH = 5
    LIMIT = 6
    ACCESS = 7


class Packet(NamedTuple):
    servo: int
    instruction: int
    parameters: bytes = b""

    def encode(self) -> bytes:
        body = (bytes([self.instruction]) + self.parameters).replace(_LIKE_HEADER, _STUFFED)
        return _sealed(_PREFIX.pack(_HEADER, self.servo, len(body) + 2) + body)


def status(servo: int, error: int, data: bytes = b"") -> bytes:
    return Packet(servo, Instruction.STATUS, bytes([error]) + data).encode()


def joint_status(answers: Sequence[tuple[int, int, bytes]], asked: int, size: int) -> bytes:
    """Return the one packet that answers a fast sync read, from each servo's ID, error and data.

    It is never stuffed, and is cut short if fewer than the `asked` servos answer.
    """
    packet = _PREFIX.pack(_HEADER, BROADCAST, 1 + asked * (size + 4)) + bytes([Instruction.STATUS])
    for servo, error, data in answers:
        packet = _sealed(packet + bytes([error, servo]) + data)
    return packet if answers else b""


class PacketReader:
    """Finds the sound packets in a stream that comes in any pieces."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, data: bytes) -> list[Packet]:
        held, packets = self._held + data, []
        while 0 <= (start := held.find(_HEADER)) <= len(held) - _PREFIX.size:
            held, start = held[start:], 0
            _, servo, length = _PREFIX.unpack_from(held)
            end, possible = _PREFIX.size + length, 3 <= length <= LONGEST
            if possible and len(held) < end:
                break
            if possible and _sealed(held[: end - 2]) == held[:end]:
                body = held[_PREFIX.size : end - 2].replace(_STUFFED, _LIKE_HEADER)
                packets.append(Packet(servo, body[0], body[1:]))
                held = held[end:]
            else:
                held = held[1:]
        self._held = held[start:] if start >= 0 else held[-len(_HEADER) :]
        return packets


def _remainder(byte: int) -> int:
    value = byte << 8
    for _ in range(8):
        value = (value << 1 ^ _POLYNOMIAL * (value >> 15)) & 0xFFFF
    return value


_REMAINDERS = [_remainder(byte) for byte in range(256)]


def _sealed(packet: bytes) -> bytes:
    """Append the CRC-16."""
    crc = 0
    for byte in packet:
        crc = (crc << 8 & 0xFFFF) ^ _REMAINDERS[crc >> 8 ^ byte]
    return packet + crc.to_bytes(2, "little")
