"""The XL330-M288 at 5 V, from the ROBOTIS e-Manual."""

import math
from typing import NamedTuple

STALL_TORQUE = 0.52  # [N m]
NO_LOAD_SPEED = 103.0 * math.tau / 60.0  # [rad/s]
COUNTS = 4096
COUNT = math.tau / COUNTS  # [rad]
ZERO = COUNTS // 2
"""The count that ROBOTIS' driver calls an angle of 0."""
FULL_PWM = 885
DUTY_RATE = 140 * 1.977 / 5.0
"""[1/s] at which the motor's share of the supply can change, at the factory's `PWM Slope`."""
MOST_TURNS = 256
"""Either way from count 0, in the mode `MANY_TURNS`."""
ONE_TURN, MANY_TURNS = 3, 4
WATCHDOG_STEP = 0.02  # [s]
TRIPPED = 0xFF
"""What `Bus Watchdog` reads once it has stopped the servo."""
OVERLOAD = 0x20
ERRORS = {
    0x01: "a supply voltage out of range",
    0x04: "overheating",
    0x10: "an electrical fault or too weak a supply",
    OVERLOAD: "an overload",
}


class Register(NamedTuple):
    address: int
    size: int
    initial: int = 0
    values: range | tuple[int, ...] = ()  # that may be written
    signed: bool = False


_GAINS = range(16_384)
_GOALS = range(1 - MOST_TURNS * COUNTS, MOST_TURNS * COUNTS)
REGISTERS = {
    "Model Number": Register(0, 2, 1200),
    "Firmware Version": Register(6, 1, 52),
    "Return Delay Time": Register(9, 1, 250, range(255)),
    "Drive Mode": Register(10, 1, 0, (0,)),
    "Operating Mode": Register(11, 1, ONE_TURN, (ONE_TURN, MANY_TURNS)),
    "Homing Offset": Register(20, 4, 0, range(-1_044_479, 1_044_480), signed=True),
    "PWM Limit": Register(36, 2, FULL_PWM, range(FULL_PWM + 1)),
    "Torque Enable": Register(64, 1, 0, (0, 1)),
    "LED": Register(65, 1, 0, (0, 1)),
    "Hardware Error Status": Register(70, 1),
    "Position P Gain": Register(84, 2, 400, _GAINS),
    "Bus Watchdog": Register(98, 1, 0, range(128)),
    "Goal PWM": Register(100, 2, FULL_PWM, range(-FULL_PWM, FULL_PWM + 1), signed=True),
    "Goal Position": Register(116, 4, 0, _GOALS, signed=True),
    "Realtime Tick": Register(120, 2),
    "Present Position": Register(132, 4, signed=True),
}
"""The part of the control table that is emulated, with the values that are."""
FIRST_RAM_ADDRESS = 64
INDIRECT_ADDRESSES, INDIRECT_DATA = range(168, 208, 2), range(208, 228)
