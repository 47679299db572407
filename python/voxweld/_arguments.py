"""Checks the form of numbers and matrices. The engine judges their values."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Matrix = NDArray[np.float64]


def number(name: str, value: Any) -> float:
    if not hasattr(value, "__float__"):
        raise TypeError(f"{name} is {value!r}, but must be a number")
    return float(value)


def optional_number(name: str, value: Any) -> float | None:
    return None if value is None else number(name, value)


def count(name: str, value: Any, limit: int = 2**31) -> int:
    """Takes whole floats too, as in `max_memory=4e9`."""
    try:
        whole = operator.index(int(value) if isinstance(value, float) and value % 1 == 0 else value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be a whole number") from None
    if not 0 <= whole < limit:
        raise ValueError(f"{name} is {whole}, but must be from 0 to {limit - 1}")
    return whole


def _without_batch_axis(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(array.shape[1:]) if array.ndim == 3 and len(array) == 1 else array


def to_camera(name: str, array: NDArray[Any] | None) -> _core.Camera:
    forms = "a 3x3 or 4x4 matrix K, or (fx, fy, cx, cy)"
    if array is None:
        raise TypeError(f"{name} is missing: give {forms}")
    array = _without_batch_axis(array)
    if array.shape == (4,):
        fx, fy, cx, cy = array.tolist()
        return fx, fy, cx, cy
    if array.shape not in ((3, 3), (4, 4)):
        raise ValueError(f"{name} has shape {array.shape}, but must be {forms}")
    x, y, z, *_ = array.tolist()
    # What inverting a matrix twice leaves in place of a zero.
    noise = 1e-4
    if not (abs(x[1]) + abs(y[0]) + abs(z[0]) + abs(z[1]) + abs(z[2] - 1) < noise):
        transposed = abs(x[2]) + abs(y[2]) < noise < abs(z[0]) + abs(z[1])
        raise ValueError(
            f"{name} is {[x[:3], y[:3], z[:3]]}, but must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]"
            + (": the matrix is transposed" if transposed else "")
        )
    return x[0], y[1], x[2], y[2]


def camera_matrix(camera: _core.Camera) -> Matrix:
    fx, fy, cx, cy = camera
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], np.float64)


def to_pose(name: str, array: NDArray[Any]) -> _core.Pose:
    array = _without_batch_axis(array)
    if array.shape not in ((4, 4), (3, 4)):
        raise ValueError(f"{name} has shape {array.shape}, but must be a 4x4 or 3x4 matrix")
    rows = array.ravel().tolist()
    try:
        return _core.Pose.from_matrix(rows if len(rows) == 16 else [*rows, 0, 0, 0, 1])
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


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


def to_camera_to_world(name: str, array: NDArray[Any]) -> _core.Pose:
    pose = to_pose(name, array)
    return pose.inverse() if name.startswith("world_to_camera") else pose
