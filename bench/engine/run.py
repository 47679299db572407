"""Runs the benchmarks that this machine can run, and prints their tables."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

Figures = dict[str, float]

JOBS = {
    "track": "Track and fuse",
    "track_color": "Track and fuse, with colour",
    "track_pageable": "Track and fuse, from pageable memory",
    "fuse": "Fuse with a given pose",
    "fuse_color": "Fuse with a given pose, with colour",
    "fuse_resident": "Fuse a frame that is on the GPU",
    "batch": "Fuse a batch that is on the GPU, per frame",
    "mesh": "Mesh",
}
PEER_JOBS = ("track", "fuse", "mesh")
GROWTH = {
    "Triangles, 1 room and 10": ("rooms_1/triangles", "rooms_10/triangles"),
    "Track and fuse, ms, 1 room and 10": ("rooms_1/track", "rooms_10/track"),
    "Fuse, ms, 1 room and 10": ("rooms_1/fuse", "rooms_10/fuse"),
    "Mesh, ms, 1 room and 10": ("rooms_1/mesh", "rooms_10/mesh"),
    "Map, MiB, 1 room and 10": ("rooms_1/map_mib", "rooms_10/map_mib"),
    "Memory, MiB, frame 1,000 and 10,000": ("frames_1000/used_mib", "frames_10000/used_mib"),
    "Blocks, frame 1,000 and 10,000": ("frames_1000/blocks", "frames_10000/blocks"),
    "Memory, MiB, mesh 10 and 1,000": ("meshes_10/used_mib", "meshes_1000/used_mib"),
    "Corridor: memory, MiB, frame 1,000 and 10,000": (
        "corridor_1000/used_mib",
        "corridor_10000/used_mib",
    ),
    "Corridor: blocks, frame 1,000 and 10,000": ("corridor_1000/blocks", "corridor_10000/blocks"),
}
PARTS = ("gpu", "cpu", "scale", "kit")


def output_of(*words: object) -> str:
    return subprocess.run(
        list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def figures_of(*words: object) -> Figures:
    lines = (line.split("\t") for line in output_of(*words).splitlines())
    return {name: float(value) for name, value in lines}


def print_table(title: str, header: list[str], rows: Iterable[list[str | float]]) -> None:
    def text(cell: str | float) -> str:
        return cell if isinstance(cell, str) else f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"

    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(text, row))} |", flush=True)


def print_jobs(title: str, figures: Figures) -> None:
    def stages(job: str) -> str:
        prefix = f"{job}/stage/"
        times = {name.removeprefix(prefix): figures[name] for name in figures if prefix in name}
        return ", ".join(f"{stage} {time:.3g}" for stage, time in times.items())

    print_table(
        title,
        ["Job", "Median, ms", "99th percentile", "Stages' means, run one after another"],
        (
            [label, figures[job], figures.get(f"{job}/p99", ""), stages(job)]
            for job, label in JOBS.items()
            if job in figures
        ),
    )


@dataclass
class Bench:
    build: Path
    scan: Path
    scratch: Path
    runs: int

    def engine(self, device: str, threads: int, *what: object) -> Figures:
        return figures_of(self.build / "voxweld_bench", device, threads, *what)

    def frames_per_second(self, poses: str) -> float:
        """Of the whole command on the GPU, without CUDA's start-up."""
        report = self.scratch / "report.json"
        flags = ["--poses", poses, "-o", self.scratch / "mesh.ply", "--report", report]
        output_of(self.build / "voxweld", "fuse", self.scan, "--device", "cuda", *flags)
        figures = json.loads(report.read_text())
        return float(figures["frames"] / figures["seconds"])

    def crowded_seconds(self, *flags: object) -> float:
        """Of four commands at once on the CPU."""

        def fuse(number: int) -> str:
            words = ["--device", "cpu", "--frames", ":100", "-o", self.scratch / f"{number}.ply"]
            return output_of(self.build / "voxweld", "fuse", self.scan, *words, *flags)

        start = time.perf_counter()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fuse, range(4)))
        return time.perf_counter() - start

    def gpu(self) -> dict[str, Figures]:
        figures = self.engine("cuda", 0, "scan", self.scan, self.runs)
        print_jobs("GPU", figures)
        figures |= self.engine("cuda", 0, "splat")
        for poses in ("given", "track"):
            figures[f"folder/{poses}"] = max(
                self.frames_per_second(poses) for _ in range(self.runs)
            )
        labels = {
            "mesh/triangles": "Triangles",
            "memory": "GPU memory for tracking and meshing, MiB",
            "folder/given": "Folder to PLY with given poses, frames a second",
            "folder/track": "Folder to PLY with tracking, frames a second",
            "splat": "300 views of 1920x1080 to a mesh at 4 mm, ms",
            "splat/triangles": "Its triangles",
        }
        print_table("GPU, whole jobs", ["", ""], ([v, figures[k]] for k, v in labels.items()))
        return {"gpu": figures}

    def cpu(self, threads: list[int]) -> dict[str, Figures]:
        counts = [1, *(count for count in threads if count <= len(os.sched_getaffinity(0)))]
        by_threads = {n: self.engine("cpu", n, "scan", self.scan, self.runs) for n in counts}
        one = by_threads[1]
        print_jobs("One CPU thread", one)
        print_table(
            "Speed-up over one thread",
            ["Job", *(f"{count} threads" for count in counts[1:])],
            (
                [label, *(one[job] / by_threads[count][job] for count in counts[1:])]
                for job, label in JOBS.items()
                if job in one
            ),
        )
        print_table(
            "Four commands at once, seconds",
            ["Poses", "Default threads", "One thread each"],
            (
                [poses, *(self.crowded_seconds("--poses", poses, "--threads", n) for n in (0, 1))]
                for poses in ("given", "track")
            ),
        )
        results = {f"cpu_{count}": figures for count, figures in by_threads.items()}
        if importlib.util.find_spec("open3d") is None:
            print("\nOpen3D is not installed, so it was not timed.")
            return results
        peer = figures_of(sys.executable, Path(__file__).with_name("open3d_peer.py"), self.scan)
        print_table(
            "One CPU thread, beside Open3D",
            ["Job", "voxweld, ms", "Open3D, ms", "Lead"],
            ([JOBS[job], one[job], peer[job], peer[job] / one[job]] for job in PEER_JOBS),
        )
        return results | {"open3d": peer}

    def scale(self, device: str) -> dict[str, Figures]:
        figures = self.engine(device, 0, "scale") | self.engine(device, 0, "corridor")
        print_table(
            f"Growth on {device}, with {figures['frames_10000/lost']:.0f} of 10,000 frames lost",
            ["", "Small", "Large", "Ratio"],
            (
                [label, figures[small], figures[large], figures[large] / figures[small]]
                for label, (small, large) in GROWTH.items()
            ),
        )
        return {f"scale_{device}": figures}

    def kit(self, has_gpu: bool) -> None:
        print("\n## The kit")
        for name in ["divide_cpu", *(["divide_gpu", "views_gpu"] if has_gpu else [])]:
            print("\n" + output_of(self.build / f"kit_bench_{name}"), end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scan", type=Path, help="in the 7-Scenes layout; by default simulated")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--threads", nargs="*", type=int, default=[2, 16], help="beside one")
    parser.add_argument("--runs", type=int, default=4, help="the best of these counts")
    parser.add_argument("--json", type=Path, help="saves the figures, as chart.py reads them")
    arguments = parser.parse_args()

    command = arguments.build / "voxweld"
    devices = output_of(command, "info")
    print(devices, end="")
    has_gpu = any(line.lstrip().startswith("cuda:") for line in devices.splitlines())
    results: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as scratch:
        scan = arguments.scan or Path(scratch, "scan")
        if arguments.scan is None:
            print("Without --scan, the scan is a simulated one.")
            output_of(command, "simulate", scan)
        bench = Bench(arguments.build, scan, Path(scratch), arguments.runs)
        if "gpu" in arguments.parts and has_gpu:
            results |= bench.gpu()
        if "cpu" in arguments.parts:
            results |= bench.cpu(arguments.threads)
        if "scale" in arguments.parts:
            results |= bench.scale("cuda" if has_gpu else "cpu")
        if "kit" in arguments.parts:
            bench.kit(has_gpu)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
