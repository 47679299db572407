"""What Python adds to a call of Volume.integrate, with PyTorch CUDA tensors on a side stream."""

import argparse
import ctypes
import importlib.util
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import voxweld

VOXEL_SIZE = 0.004
FRAMES = 60
RUNS = 7


def synchronizer() -> Any:
    """A call returns before its voxels are done, and they would hide the next one's overhead."""
    return ctypes.CDLL("libcuda.so.1").cuCtxSynchronize


def python_loop(views: Iterable[tuple[Any, ...]]) -> tuple[Any, voxweld.Volume]:
    volume = voxweld.Volume(voxel_size=VOXEL_SIZE, device="cuda")
    synchronize = synchronizer()
    times = []
    for depth, color, camera, camera_to_world in views:
        synchronize()
        start = time.perf_counter()
        volume.integrate(depth, camera, camera_to_world, color=color)
        times.append(time.perf_counter() - start)
    return 1000 * np.array(times), volume


def native_loop(library: Path, stacks: list[Any], stream: int, map_file: Path | None = None) -> Any:
    depths, colors, cameras, poses = stacks
    count, height, width = depths.shape
    cameras, poses = cameras.cpu().double(), poses.cpu().double()
    times = np.zeros(count)
    addresses = [array.data_ptr() for array in (depths, colors, cameras, poses)]
    loop = ctypes.CDLL(str(library)).native_loop
    loop.restype = ctypes.c_bool
    if not loop(
        ctypes.c_double(VOXEL_SIZE),
        count,
        width,
        height,
        *map(ctypes.c_void_p, [*addresses, stream, times.ctypes.data]),
        synchronizer(),
        map_file and bytes(map_file),
    ):
        sys.exit(1)
    return times


def measure(library: Path, scratch: Path) -> None:
    import torch

    command = [sys.executable, "-m", "voxweld", "simulate", str(scratch / "scan")]
    subprocess.run([*command, "--frames", str(FRAMES)], check=True, stdout=subprocess.DEVNULL)
    columns = zip(*voxweld.open_scan(scratch / "scan"), strict=True)
    with torch.cuda.stream(side := torch.cuda.Stream()):
        stacks = [torch.from_numpy(np.stack(column)).cuda().float() for column in columns]
        stacks[1] = (stacks[1] / 255).permute(0, 3, 1, 2).contiguous()
        on_host = [stack.cpu().numpy() for stack in stacks[2:]]
        cases = {
            "images on the GPU, K and pose in NumPy": list(zip(*stacks[:2], *on_host, strict=True)),
            "images, K and pose on the GPU": list(zip(*stacks, strict=True)),
        }

        native_loop(library, stacks, side.cuda_stream, scratch / "native.vxw")
        for name, views in cases.items():
            python_loop(views)[1].save(scratch / "python.vxw")
            if (scratch / "python.vxw").read_bytes() != (scratch / "native.vxw").read_bytes():
                sys.exit(f"{name}: the map differs from that of C++")

        runs: dict[str, list[Any]] = {name: [] for name in ("C++", *cases)}
        for _ in range(RUNS):
            runs["C++"].append(native_loop(library, stacks, side.cuda_stream))
            for name, views in cases.items():
                runs[name].append(python_loop(views)[0])

    print(f"{voxweld.devices()['cuda:0']}; PyTorch {torch.__version__}; the maps are identical")
    per_frame = {name: np.median(times, axis=0) for name, times in runs.items()}
    for name, times in per_frame.items():
        added = np.median(times - per_frame["C++"])
        print(f"{name:40} {np.median(times):.4f} ms a call, {added:+.4f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default="build/python/native_loop.so")
    library = parser.parse_args().library.resolve()
    if "cuda:0" not in voxweld.devices() or importlib.util.find_spec("torch") is None:
        print("Skipped the cost of a call: it needs a GPU, and PyTorch in this environment.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        measure(library, Path(scratch))


if __name__ == "__main__":
    main()
