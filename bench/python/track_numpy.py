"""Tracks and fuses a scan with colour from NumPy arrays, by the method of docs/performance.md."""

import argparse
import statistics
import time
from pathlib import Path

import voxweld

RUNS = 4


def median_ms(frames: list[voxweld.ScanFrame], device: str) -> float:
    scanner = voxweld.Scanner(voxweld.Volume(device=device))
    times = []
    for frame in frames:
        start = time.perf_counter()
        result = scanner.track(
            frame.raw_depth, frame.intrinsics, color=frame.color, depth_scale=frame.depth_scale
        )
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
    median_ms(frames, "cuda")
    best = min(median_ms(frames, "cuda") for _ in range(RUNS))
    print(f"Track and fuse with colour, from NumPy: {best:.4f} ms")


if __name__ == "__main__":
    main()
