"""Tracks the public scans with the command's defaults, and prints each path's errors."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

KITCHEN = "7scenes-kitchen"
XYZ = "rgbd_dataset_freiburg1_xyz"
RPY = "rgbd_dataset_freiburg1_rpy"
CASES = [
    (XYZ, []),
    (XYZ, ["--no-color"]),
    (XYZ, ["--frames", "0:300:4"]),
    (RPY, []),
    (KITCHEN, []),
    (KITCHEN, ["--no-color"]),
    ("icl-nuim-kt2", []),
    ("bonn-crowd", []),
    ("hololens", []),
]
KITCHEN_SCALES = (0.02, 37)
ROTATION_SPAN = 30


@dataclass
class Command:
    program: Path
    device: str
    scratch: Path

    def fuse(self, scan: Path, *flags: str) -> tuple[np.ndarray, dict[str, float]]:
        """Returns the rows of the trajectory, and the report."""
        path, report = self.scratch / "path.txt", self.scratch / "report.json"
        outputs = ["-o", self.scratch / "mesh.ply", "--trajectory", path, "--report", report]
        words = [self.program, "fuse", scan, "--device", self.device, *flags, *outputs]
        subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL)
        return np.loadtxt(path), json.loads(report.read_text())


def errors(tracked: np.ndarray, reference: np.ndarray) -> tuple[float, float]:
    """The ATE in cm, and the RMS error in degrees of turns over ROTATION_SPAN frames."""
    frames = np.searchsorted(reference[:, 0], tracked[:, 0])
    truth = reference[frames]
    positions = [rows[:, 1:4] - rows[:, 1:4].mean(0) for rows in (truth, tracked)]
    root_sum_of_squares = Rotation.align_vectors(*positions)[1]

    ends = np.searchsorted(frames, frames + ROTATION_SPAN)
    starts = np.flatnonzero(ends < len(frames))
    true_turns, turns = (
        Rotation.from_quat(rows[starts, 4:]).inv() * Rotation.from_quat(rows[ends[starts], 4:])
        for rows in (truth, tracked)
    )
    angles = np.degrees((true_turns.inv() * turns).magnitude())
    return 100 * root_sum_of_squares / len(frames) ** 0.5, float(np.sqrt(np.mean(angles**2)))


def interrupted(kitchen: Path, folder: Path) -> Path:
    """Frames 0 to 199, 15 blank frames, then frames 20 to 119 again."""
    folder.mkdir()
    (folder / "camera-intrinsics.txt").symlink_to(kitchen / "camera-intrinsics.txt")
    for number, source in enumerate([*range(200), *[None] * 15, *range(20, 120)]):
        for kind in ("depth.png", "color.jpg", "pose.txt"):
            original = kitchen / f"frame-{source or 0:06}.{kind}"
            copy = folder / f"frame-{number:06}.{kind}"
            if source is None and kind != "pose.txt":
                with Image.open(original) as image:
                    Image.new(image.mode, image.size).save(copy)
            else:
                copy.symlink_to(original)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the scans that CASES names")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--program", type=Path, default=Path("build/voxweld"))
    parser.add_argument("--single-pass", action="store_true", help="without loop closure")
    arguments = parser.parse_args()
    passes = ["--no-loop-closure"] if arguments.single_pass else []
    data = arguments.data.resolve()

    with tempfile.TemporaryDirectory() as scratch:
        command = Command(arguments.program, arguments.device, Path(scratch))
        cases = [(data / name, flags, 1.0) for name, flags in CASES]
        for scale in KITCHEN_SCALES:
            scaled = ["--depth-scale", f"{1000 / scale:g}", "--voxel", f"{0.01 * scale:g}"]
            cases.append((data / KITCHEN, [*scaled, "--no-check"], scale))
        cases.append((interrupted(data / KITCHEN, Path(scratch, "interrupted-kitchen")), [], 1))
        print("| Scan | ATE | Rotation error | Poses |\n|---|---|---|---|")
        for scan, flags, scale in cases:
            reference, _ = command.fuse(scan, "--poses", "given", "--no-color")
            tracked, report = command.fuse(scan, "--poses", "track", *passes, *flags)
            tracked[:, 1:4] /= scale
            ate, rotation = errors(tracked, reference)
            poses = f"{len(tracked)} of {report['frames']}"
            print(f"| {' '.join([scan.name, *flags])} | {ate:.3g} cm | {rotation:.2f}° | {poses} |")


if __name__ == "__main__":
    main()
