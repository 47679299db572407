"""Runs `voxweld fuse` and Open3D's reconstruction system on one thread, for CPU time and ATE.

Usage: against_open3d_reconstruction.py PROGRAM SCAN..., for scans with poses, and with colour of
the depth's size. It needs the voxweld package, open3d-cpu 0.19 and opencv-python-headless 4.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import open3d as o3d
from PIL import Image

import voxweld

SYSTEM = Path(o3d.__file__).parent / "examples/reconstruction_system/run_system.py"
VOXEL = 0.01
MAX_DEPTH = 4.0


def cpu_seconds(*words: object) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL, env=one_thread)
    return used() - before


def copy_for_open3d(source: str, folder: Path) -> Path:
    """Writes the frames, their poses and a configuration, and returns the last."""
    scan = voxweld.open_scan(source)
    poses = []
    for number, frame in enumerate(scan):
        if frame.color is None or frame.camera_to_world is None:
            raise SystemExit(f"{frame.name} has no colour or no pose")
        for kind, pixels in (("depth", frame.raw_depth), ("color", frame.color)):
            (folder / kind).mkdir(exist_ok=True)
            Image.fromarray(pixels).save(folder / f"{kind}/{number:06}.png", compress_level=1)
        poses.append(frame.camera_to_world.ravel())
    np.savetxt(folder / "reference.txt", poses)
    camera = o3d.camera.PinholeCameraIntrinsic(scan.info.width, scan.info.height, frame.intrinsics)
    o3d.io.write_pinhole_camera_intrinsic(str(folder / "camera.json"), camera)
    settings = {
        "path_dataset": str(folder),
        "path_intrinsic": str(folder / "camera.json"),
        "depth_scale": frame.depth_scale,
        "depth_max": MAX_DEPTH,
        "tsdf_cubic_size": 512 * VOXEL,
        "python_multi_threading": False,
    }
    (folder / "config.json").write_text(json.dumps(settings))
    return folder / "config.json"


def compare(program: str, scan: str, folder: Path) -> None:
    def row(name: str, seconds: float) -> None:
        ate = json.loads((folder / "report.json").read_text())["ate_cm"]
        print(f"| {Path(scan).name} | {name} | {seconds:.1f} s | {ate:.3g} cm |", flush=True)

    report = ["--report", folder / "report.json"]
    flags = ["--poses", "track", "--device", "cpu", "--threads", 1, "--voxel", VOXEL]
    row("voxweld", cpu_seconds(program, "fuse", scan, *flags, "-o", folder / "own.ply", *report))

    steps = ["--make", "--register", "--refine", "--integrate"]
    seconds = cpu_seconds(sys.executable, SYSTEM, "--config", copy_for_open3d(scan, folder), *steps)
    cpu_seconds(program, "eval", folder / "scene/trajectory.log", folder / "reference.txt", *report)
    row(f"Open3D {o3d.__version__}", seconds)


if __name__ == "__main__":
    print("| Scan | System | CPU time | ATE |\n|---|---|---|---|")
    for name in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            compare(sys.argv[1], name, Path(scratch))
