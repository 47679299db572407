"""Fuses a posed scan from NumPy arrays on the CPU, with voxweld and with Open3D, in one run.

Both use the cores that the process may use: start it under `taskset -c 0` to compare one thread.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import open3d as o3d

import voxweld

VOXEL_SIZE = 0.01
TRUNCATION_VOXELS = 4.0
MAX_DEPTH = 4.0

Fuse = Callable[[voxweld.ScanFrame], object]
#: Makes an empty map, and returns how to fuse a frame into it and how to count its triangles.
System = Callable[[bool], tuple[Fuse, Callable[[], int]]]


def with_voxweld(color: bool) -> tuple[Fuse, Callable[[], int]]:
    truncation = TRUNCATION_VOXELS * VOXEL_SIZE
    volume = voxweld.Volume(VOXEL_SIZE, truncation=truncation, max_depth=MAX_DEPTH, device="cpu")

    def fuse(frame: voxweld.ScanFrame) -> None:
        volume.integrate(
            frame.raw_depth,
            frame.intrinsics,
            frame.camera_to_world,
            color=frame.color if color else None,
            depth_scale=frame.depth_scale,
        )

    return fuse, lambda: len(volume.extract_mesh().triangles)


def with_open3d(color: bool) -> tuple[Fuse, Callable[[], int]]:
    """VoxelBlockGrid with 8x8x8 blocks, which is its fastest setting."""
    names = ("tsdf", "weight", "color")[: 3 if color else 2]
    # Without colour, Open3D takes only float weights.
    real, short = o3d.core.float32, o3d.core.uint16
    types = (real, short, short) if color else (real, real)
    channels = ((1,), (1,), (3,))[: len(names)]
    grid = o3d.t.geometry.VoxelBlockGrid(names, types, channels, VOXEL_SIZE, 8, 20_000)

    def image(pixels: Any) -> Any:
        return o3d.t.geometry.Image(o3d.core.Tensor.from_numpy(pixels))

    def fuse(frame: Any) -> None:
        depth = image(frame.raw_depth)
        camera = o3d.core.Tensor(frame.intrinsics)
        extrinsic = o3d.core.Tensor(np.linalg.inv(frame.camera_to_world))
        rest = (camera, extrinsic, frame.depth_scale, MAX_DEPTH, TRUNCATION_VOXELS)
        blocks = grid.compute_unique_block_coordinates(depth, *rest)
        if color:
            grid.integrate(blocks, depth, image(frame.color), camera, *rest)
        else:
            grid.integrate(blocks, depth, *rest)

    return fuse, lambda: len(grid.extract_triangle_mesh(0.0).triangle.indices)


def run(system: System, frames: list[voxweld.ScanFrame], color: bool) -> tuple[float, float, int]:
    """The median and the mean milliseconds a frame, into a new map, and its triangles."""
    fuse, count_triangles = system(color)
    times = []
    for frame in frames:
        start = time.perf_counter()
        fuse(frame)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), statistics.mean(times), count_triangles()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path, nargs="?", default="../shared/data/7scenes-kitchen")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if not arguments.scan.is_dir():
        print(f"Skipped the comparison with Open3D: there is no {arguments.scan}")
        return
    frames = list(voxweld.open_scan(arguments.scan, poses="required"))
    cores = len(os.sched_getaffinity(0))
    print(f"{voxweld.devices()['cpu']}; cores: {cores}; Open3D {o3d.__version__}")
    for color in (False, True):
        pairs = [
            (run(with_voxweld, frames, color), run(with_open3d, frames, color))
            for _ in range(arguments.runs)
        ]
        ours, theirs = map(min, zip(*pairs, strict=True))
        print("With colour" if color else "Depth only")
        for name, (median, mean, triangles) in (("voxweld", ours), ("Open3D", theirs)):
            print(f"  {name:8} median {median:.2f} ms, mean {mean:.2f} ms, {triangles} triangles")
        print(f"  ratio    median {theirs[0] / ours[0]:.1f}, mean {theirs[1] / ours[1]:.1f}")


if __name__ == "__main__":
    main()
