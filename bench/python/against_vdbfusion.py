"""A KITTI sequence in voxweld and in VDBFusion, on one core.

VDBFusion has no wheel past Python 3.10, so it runs in an interpreter of its own:

    against_vdbfusion.py SEQUENCE PYTHON_WITH_VDBFUSION
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

VOXEL, TRUNCATION, NEAREST, FARTHEST = 0.1, 0.3, 2, 70
ROUNDS = 3
#: About where KITTI's LiDAR is, in its camera's frame.
MOUNT = np.array([[0, -1, 0, 0], [0, 0, -1, -0.054], [1, 0, 0, -0.292], [0, 0, 0, 1]])

Scan = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


def read(folder: Path) -> list[Scan]:
    """Each scan's points in its own frame and in the world, and its pose."""
    scans = []
    files = sorted(folder.glob("velodyne/*.bin"))
    for file, row in zip(files, np.loadtxt(folder / "poses.txt"), strict=False):
        points = np.fromfile(file, np.float32).reshape(-1, 4)[:, :3]
        ranges = np.linalg.norm(points, axis=1)
        points = np.ascontiguousarray(points[(ranges > NEAREST) & (ranges < FARTHEST)])
        pose = np.vstack([row.reshape(3, 4), [0, 0, 0, 1]]) @ MOUNT
        scans.append((points, points @ pose[:3, :3].T + pose[:3, 3], pose))
    return scans


def median_ms(fuse: Callable[[Scan], object], scans: list[Scan]) -> float:
    times = []
    for scan in scans:
        start = time.perf_counter()
        fuse(scan)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def ours(scans: list[Scan]) -> tuple[float, Any]:
    import voxweld

    volume = voxweld.Volume(VOXEL, truncation=TRUNCATION, device="cpu", threads=1)
    ms = median_ms(lambda scan: volume.integrate_points(scan[0], scan[2]), scans)
    return ms, volume.extract_mesh().vertices


def peer(scans: list[Scan]) -> tuple[float, Any]:
    import vdbfusion

    volume = vdbfusion.VDBVolume(VOXEL, TRUNCATION, space_carving=False)
    ms = median_ms(lambda scan: volume.integrate(scan[1], scan[2]), scans)
    return ms, volume.extract_triangle_mesh()[0]


def main(folder: str, python: str = "") -> None:
    scans = read(Path(folder))
    rounds = [(ours if python else peer)(scans) for _ in range(ROUNDS)]
    points, vertices = np.concatenate([scan[1] for scan in scans]), rounds[0][1]
    near = cKDTree(vertices).query(points)[0] < VOXEL
    print(
        f"{'voxweld' if python else 'VDBFusion'}: {min(ms for ms, _ in rounds):.1f} ms a scan, "
        f"{100 * near.mean():.1f}% of the points within a voxel of one of {len(vertices)} vertices",
        flush=True,
    )
    if python:
        subprocess.run([python, __file__, folder], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
