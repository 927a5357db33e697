"""Rotations as plain tuples, which a node handles for each reading without importing scipy."""

import math

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""x, y, z and w."""
NO_TURN: Quaternion = (0.0, 0.0, 0.0, 1.0)


def from_rpy(roll: float, pitch: float, yaw: float) -> Quaternion:
    """Return the rotation that URDF writes as these angles [rad]."""
    (a, b), (c, d), (e, f) = ((math.sin(x / 2.0), math.cos(x / 2.0)) for x in (roll, pitch, yaw))
    return multiply((0.0, 0.0, e, f), multiply((0.0, c, 0.0, d), (a, 0.0, 0.0, b)))


def attitude(slope: float, bank: float, yaw: float) -> Quaternion:
    """Return the head's orientation: turned by `yaw` on ground that was then tilted."""
    ahead, left = math.sin(slope), math.sin(bank)
    up = 1.0 + math.sqrt(max(1.0 - ahead**2 - left**2, 0.0))
    size = math.hypot(ahead, left, up)
    return multiply(from_rpy(0.0, 0.0, yaw), (left / size, -ahead / size, 0.0, up / size))


def yaw_of(orientation: Quaternion) -> float:
    """Return the `yaw` of `attitude`. On level ground it is that of roll, pitch and yaw."""
    return math.remainder(2.0 * math.atan2(orientation[2], orientation[3]), math.tau)


def inverse(rotation: Quaternion) -> Quaternion:
    x, y, z, w = rotation
    return -x, -y, -z, w


def multiply(first: Quaternion, second: Quaternion) -> Quaternion:
    (a, b, c, d), (x, y, z, w) = first, second
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


def rotate(rotation: Quaternion, vector: Vector) -> Vector:
    return multiply(multiply(rotation, (*vector, 0.0)), inverse(rotation))[:3]


def is_rotation(rotation: Quaternion) -> bool:
    return 0.9 < math.hypot(*rotation) < 1.1
