"""Times Open3D on one CPU thread, with voxweld_bench's settings and in its output format.

Usage: open3d_peer.py FOLDER, for a scan in the 7-Scenes layout.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import open3d as o3d

VOXEL = 0.01
TRUNCATION_VOXELS = 4.0
DEPTH_SCALE = 1000.0
MIN_DEPTH, MAX_DEPTH = 0.1, 4.0
# Its fastest block size, with room for the whole scan.
BLOCK_SIDE, BLOCKS = 8, 30000
CPU = o3d.core.Device("CPU:0")


def cpu_ms(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def new_grid() -> Any:
    return o3d.t.geometry.VoxelBlockGrid(
        ("tsdf", "weight"), (o3d.core.float32,) * 2, (1, 1), VOXEL, BLOCK_SIDE, BLOCKS, CPU
    )


def fuse(grid: Any, camera: Any, depth: Any, extrinsic: Any) -> Any:
    """Returns the blocks that the frame reached."""
    view = (depth, camera, extrinsic, DEPTH_SCALE, MAX_DEPTH, TRUNCATION_VOXELS)
    blocks = grid.compute_unique_block_coordinates(*view)
    grid.integrate(blocks, *view)
    return blocks


def measure_fusion(depths: list[Any], camera: Any, poses: list[np.ndarray]) -> None:
    grid = new_grid()
    extrinsics = [o3d.core.Tensor(np.linalg.inv(pose)) for pose in poses]
    views = zip(depths, extrinsics, strict=True)
    times = [cpu_ms(partial(fuse, grid, camera, *view)) for view in views]
    print(f"fuse\t{statistics.median(times)}")
    # A threshold of 0 keeps every observed voxel, as voxweld's default does.
    times = [cpu_ms(partial(grid.extract_triangle_mesh, 0.0)) for _ in range(5)]
    print(f"mesh\t{statistics.median(times)}")


def measure_tracking(depths: list[Any], camera: Any) -> None:
    """The steps and iteration counts of its slam.Model, which itself insists on colour."""
    odometry = o3d.t.pipelines.odometry
    criteria = [odometry.OdometryConvergenceCriteria(count) for count in (6, 3, 1)]
    grid = new_grid()
    pose = np.eye(4)
    model = None

    def step(number: int, depth: Any) -> None:
        nonlocal pose, model
        if model is not None:
            images = (o3d.t.geometry.RGBDImage(o3d.t.geometry.Image(), d) for d in (depth, model))
            result = odometry.rgbd_odometry_multi_scale(
                *images,
                camera,
                depth_scale=DEPTH_SCALE,
                depth_max=MAX_DEPTH,
                criteria_list=criteria,
                method=odometry.Method.PointToPlane,
            )
            pose = pose @ result.transformation.numpy()
        extrinsic = o3d.core.Tensor(np.linalg.inv(pose))
        rendering = grid.ray_cast(
            fuse(grid, camera, depth, extrinsic),
            camera,
            extrinsic,
            depth.columns,
            depth.rows,
            render_attributes=["depth"],
            depth_scale=DEPTH_SCALE,
            depth_min=MIN_DEPTH,
            depth_max=MAX_DEPTH,
            weight_threshold=min(number, 3),
            trunc_voxel_multiplier=TRUNCATION_VOXELS,
        )
        model = o3d.t.geometry.Image(rendering["depth"])

    times = [cpu_ms(partial(step, *numbered)) for numbered in enumerate(depths)]
    print(f"track\t{statistics.median(times)}")


def main(folder: Path) -> None:
    o3d.utility.set_max_threads(1)
    # It warns about every image pair that has no colour.
    o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)
    depths = [o3d.t.io.read_image(str(file)) for file in sorted(folder.rglob("*.depth.png"))]
    poses = [np.loadtxt(file) for file in sorted(folder.rglob("*.pose.txt"))]
    camera = o3d.core.Tensor(np.loadtxt(folder / "camera-intrinsics.txt"))
    measure_fusion(depths, camera, poses)
    measure_tracking(depths, camera)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
