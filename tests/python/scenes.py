"""Frames of a tilted wall, whose surface is known exactly, and ways to compare maps."""

import subprocess
import sys

import numpy as np

import voxweld

WIDTH, HEIGHT = 64, 48
VOXEL = 0.02
K = np.array([[60, 0, 31.5], [0, 62, 23.5], [0, 0, 1]])
POSE = np.array([[0, 0, 1, 0.5], [0, 1, 0, -0.25], [-1, 0, 0, 0.125], [0, 0, 0, 1]])
SCAN_FRAMES = 24

# In the camera's frame the wall is z = 1 + 0.2 x.
_ROWS, _COLUMNS = np.indices((HEIGHT, WIDTH))
DEPTH = (1 / (1 - 0.2 * (_COLUMNS - K[0, 2]) / K[0, 0])).astype(np.float32)
COLOR = np.stack([4 * _COLUMNS, 5 * _ROWS, np.full_like(_ROWS, 200)], -1).astype(np.uint8)
NORMAL = POSE[:3, :3] @ np.array([0.2, 0, -1]) / np.hypot(0.2, 1)
CENTRE = (POSE @ [0, 0, 1, 1])[:3]


def distance_to_wall(points):
    return (points - CENTRE) @ NORMAL


def shifted(metres):
    """POSE, moved along the wall."""
    pose = POSE.copy()
    pose[1, 3] += metres
    return pose


def fused(device, depth=DEPTH, intrinsics=K, pose=POSE, **arguments):
    volume = voxweld.Volume(VOXEL, device=device)
    volume.integrate(depth, intrinsics, pose, **arguments)
    return volume


def assert_same_geometry(first, second):
    ours, theirs = first.export_voxels(), second.export_voxels()
    assert len(ours.blocks) > 0
    for name in ("blocks", "sums", "weights"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)


def assert_same_map(first, second):
    assert_same_geometry(first, second)
    np.testing.assert_array_equal(first.export_voxels().colors, second.export_voxels().colors)


def python(*arguments, status=0):
    result = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def command(*arguments, status=0):
    return python("-m", "voxweld", *arguments, status=status)
