"""Tracks and fuses a scan with colour from NumPy arrays, by the method of docs/performance.md."""

import argparse
import ctypes
import statistics
import time
from pathlib import Path

import voxweld

RUNS = 4


def median_ms(frames: list[voxweld.ScanFrame]) -> float:
    scanner = voxweld.Scanner(voxweld.Volume(device="cuda"))
    driver = ctypes.CDLL("libcuda.so.1")
    times = []
    for frame in frames:
        start = time.perf_counter()
        result = scanner.track(
            frame.raw_depth, frame.intrinsics, color=frame.color, depth_scale=frame.depth_scale
        )
        if driver.cuCtxSynchronize() != 0:
            raise SystemExit("waiting for the GPU failed")
        times.append(1000 * (time.perf_counter() - start))
        if result.camera_to_world is None:
            raise SystemExit("the tracker lost a frame")
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path, nargs="?", default="../shared/data/7scenes-kitchen")
    scan = parser.parse_args().scan
    if "cuda:0" not in voxweld.devices() or not scan.is_dir():
        print(f"Skipped tracking from NumPy: it needs a GPU, and {scan}")
        return
    frames = list(voxweld.open_scan(scan, poses="optional"))
    median_ms(frames)
    best = min(median_ms(frames) for _ in range(RUNS))
    print(f"Track and fuse with colour, from NumPy: {best:.4f} ms")


if __name__ == "__main__":
    main()
