"""Checks the form of plain arguments. The engine judges their values."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Matrix = NDArray[np.float64]


def number(name: str, value: Any) -> float:
    try:
        return float(value.__float__())
    except (AttributeError, TypeError, ValueError, RuntimeError):
        raise TypeError(f"{name} is {value!r}, but must be a number") from None


def optional_number(name: str, value: Any) -> float | None:
    return None if value is None else number(name, value)


def optional_text(name: str, value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise TypeError(f"{name} is {value!r}, but must be a string")


def count(name: str, value: Any, limit: int = 2**31) -> int:
    """Takes whole floats too, as in `max_memory=4e9`."""
    try:
        whole = operator.index(int(value) if isinstance(value, float) and value % 1 == 0 else value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be a whole number") from None
    if not 0 <= whole < limit:
        raise ValueError(f"{name} is {whole}, but must be from 0 to {limit - 1}")
    return whole


def camera_matrix(camera: tuple[float, float, float, float]) -> Matrix:
    fx, fy, cx, cy = camera
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], np.float64)


def pose_matrix(pose: _core.Pose) -> Matrix:
    return np.array(pose.matrix()).reshape(4, 4)


def choose_pose(camera_to_world: Any, world_to_camera: Any) -> tuple[str, Any]:
    """The name and the value of the one that was given."""
    if (camera_to_world is None) == (world_to_camera is None):
        got = "neither" if camera_to_world is None else "both"
        raise TypeError(f"give either camera_to_world or world_to_camera, but got {got}")
    if world_to_camera is None:
        return "camera_to_world", camera_to_world
    return "world_to_camera", world_to_camera
