"""A machine's driven joints, as ros2_control needs to know them."""

from dataclasses import dataclass
from typing import Literal

COMMANDS_TOPIC, STATES_TOPIC = "hardware/joint_commands", "hardware/joint_states"
PROBLEM_TOPIC = "drive_problem"
"""A latched String. While it is not empty the machine halts, and gives it as the cause."""
COMMAND_TIMEOUT = 0.1
"""[s] of silence after which a drive holds still. Three times the worst loop latency measured."""


@dataclass(frozen=True)
class DrivenJoint:
    """One joint, in its own units: m and N, or rad and N m."""

    name: str
    initial: float
    max_speed: float
    max_effort: float
    p_gain: float = 0.0
    d_gain: float = 0.0
    max_feedback: float = 0.0  # the bound on what those gains add


@dataclass(frozen=True)
class Drives:
    """The joints, what they take, and how often [Hz]. Gains count only for effort drives."""

    joints: tuple[DrivenJoint, ...]
    interface: Literal["effort", "position"] = "position"
    rate: float = 100.0
