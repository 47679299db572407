"""Reads scans from disk."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Matrix, camera_matrix, count, optional_number, optional_text, pose_matrix
from ._arrays import Array, to_host
from ._errors import ScanWarning
from ._extras import helper_command
from ._results import Path
from ._unpack import unpacked

_DEFAULTS = _core.ScanOptions()
_core.set_helper_command(helper_command())


@dataclass(eq=False)
class ScanFrame:
    """A decoded frame, as NumPy arrays.

    A Volume or a Scanner takes it whole. It also unpacks as `depth, color, intrinsics,
    camera_to_world`, with masked pixels' depth at 0 and the colour as the depth camera sees it.

    Attributes:
        raw_depth: (H, W) uint16 or float32, as stored, unless it was rectified or aligned.
        depth_scale: Units of `raw_depth` per metre.
        intrinsics: The 3x3 matrix K.
        color: (H, W, 3) uint8 RGB, or None. Its size may differ from the depth's.
        color_intrinsics: 3x3 if the colour camera has its own, else None.
        depth_to_color: 4x4: takes a point from the depth camera's frame to the colour camera's.
        weight: (H, W) uint8 if the scan has confidences or masks, else None.
        camera_to_world: 4x4, or None.
        position: Among all of the scan's depth frames, from 0.
        timestamp: In seconds, or the frame's number where the layout has none.
        name: The depth file, relative to the scan's folder.
    """

    raw_depth: NDArray[Any]
    depth_scale: float
    intrinsics: Matrix
    color: NDArray[np.uint8] | None
    color_intrinsics: Matrix | None
    depth_to_color: Matrix
    weight: NDArray[np.uint8] | None
    camera_to_world: Matrix | None
    position: int
    timestamp: float
    name: str

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """(H, W) float32 metres, with 0 where there is no reading."""
        raw = self.raw_depth
        metres: NDArray[np.float32] = np.divide(raw, self.depth_scale, dtype=np.float32)
        metres[(raw == np.iinfo(np.uint16).max) | ~np.isfinite(raw)] = 0
        return metres

    def __iter__(self) -> Iterator[Any]:
        return iter(unpacked(self))


@dataclass(eq=False)
class ScanInfo:
    """What open_scan found. Sizes, intrinsics and depth are the first readable frame's.

    `pose_convention`, `disagreement` and `corrections` are as in CheckResult.
    """

    layout: str
    total_frames: int
    selected_frames: int
    posed_frames: int
    width: int
    height: int
    intrinsics: Matrix
    depth_scale: float
    median_depth: float
    has_color: bool
    has_poses: bool
    warnings: list[str]
    pose_convention: str
    disagreement: float | None
    corrections: list[str]


@dataclass
class FrameProblem:
    """A faulty frame. It still came, without colour, if `skipped` is false."""

    position: int
    name: str
    cause: str
    skipped: bool

    def __str__(self) -> str:
        return f"{'skipped ' if self.skipped else ''}{self.name}: {self.cause}"


class Scan:
    """A scan's good frames, from open_scan. Each loop over it reads them anew, in order.

    Attributes:
        info: What the folder holds.
        problems: The faulty frames that the latest loop has met.
    """

    def __init__(self, folder: str, options: _core.ScanOptions, *, quiet: bool = False) -> None:
        self._folder, self._options, self._quiet = folder, options, quiet
        self._unread = [self._open()]
        found = self._unread[0].info()
        self.info = ScanInfo(*found)
        self.info.intrinsics = camera_matrix(found[6])
        self.problems: list[FrameProblem] = []

    def _open(self) -> _core.Scan:
        return _core.Scan.open(self._folder, self._options)

    def __iter__(self) -> Iterator[ScanFrame]:
        try:
            reader = self._unread.pop()
        except IndexError:
            reader = self._open()
        problems = self.problems = []
        while True:
            fields = reader.next()
            for position, name, cause, skipped in reader.problems(len(problems)):
                problems.append(FrameProblem(position, name, cause, skipped))
                if not self._quiet:
                    warnings.warn(str(problems[-1]), ScanWarning, stacklevel=2)
            if fields is None:
                return
            yield _to_frame(*fields)


def _to_frame(*fields: Any) -> ScanFrame:
    depth, scale, camera, color, color_camera, depth_to_color, weight, pose, *labels = fields
    return ScanFrame(
        np.asarray(depth),
        scale,
        camera_matrix(camera),
        None if color is None else np.asarray(color),
        None if color_camera is None else camera_matrix(color_camera),
        pose_matrix(depth_to_color),
        None if weight is None else np.asarray(weight),
        None if pose is None else pose_matrix(pose),
        *labels,
    )


def open_scan(
    path: Path,
    *,
    frames: slice | range | None = None,
    intrinsics: Array = None,
    depth_scale: float | None = None,
    poses: Literal["automatic", "required", "optional"] = _DEFAULTS.poses.name,
    poses_file: Path | None = None,
    pose_convention: str | None = None,
    depth_files: Path | None = None,
    color_files: Path | None = None,
    confidence_files: Path | None = None,
    mask_files: Path | None = None,
    align_depth: bool = _DEFAULTS.align_depth,
    color: bool = _DEFAULTS.color,
    masks: bool = _DEFAULTS.masks,
    check: bool = _DEFAULTS.check,
    strict: bool = _DEFAULTS.strict,
    threads: int = _DEFAULTS.threads,
    quiet: bool = False,
) -> Scan:
    """Opens a folder or a recording in any layout. Threads decode its frames ahead of the loop.

    Args:
        frames: Positions among all depth frames, before any is skipped.
        intrinsics: Replaces the scan's own, for the depth images. It may be a calibration's path.
        depth_scale: Depth units per metre. Replaces the scan's own.
        poses: "required" skips a frame without a good pose, "optional" yields it with None, and
            "automatic" is "required" if the scan has poses.
        poses_file: Replaces the scan's poses: TUM rows, a .log file, or 12 or 16 numbers a line.
        pose_convention: How the poses are stored: any of "world-to-camera,opengl,transposed,
            w-first", or "camera-to-world". By default the layout's, unless the check finds another.
        depth_files: A folder, a pattern such as "depth_*.png", or a bag's topic.
        color_files: The same, or a video.
        confidence_files: A folder or a pattern.
        mask_files: A folder or a pattern.
        align_depth: Fits each frame's scale and shift, as a network's depth needs.
        color: Whether to read the colour images.
        masks: Whether to apply the scan's masks.
        check: Whether to check depth, intrinsics and poses against each other.
        strict: Raises Error at a faulty frame, where the default is to warn and go on.
        threads: Decoding threads; 0 takes seven in eight cores, up to 32.
        quiet: Gives no ScanWarning. `info` and `problems` hold the same.

    Raises:
        Error: The scan is unreadable or ambiguous, or its frames disagree with their poses.
    """
    options = _core.ScanOptions()
    if frames is not None:
        if not isinstance(frames, slice | range):
            raise TypeError(f"frames is {frames!r}, but must be a slice or a range")
        options.set_frames(
            count("the start of frames", frames.start or 0, 2**63),
            None if frames.stop is None else count("the stop of frames", frames.stop, 2**63),
            1 if frames.step is None else count("the step of frames", frames.step, 2**63),
        )
    if isinstance(intrinsics, str | os.PathLike):
        options.intrinsics_file = os.path.abspath(intrinsics)
    elif intrinsics is not None:
        options.intrinsics = _core.to_intrinsics("intrinsics", to_host("intrinsics", intrinsics))
    options.depth_scale = optional_number("depth_scale", depth_scale)
    uses = _core.PoseUse.__members__
    if poses not in uses:
        raise ValueError(f"poses is {poses!r}, but must be one of {', '.join(uses)}")
    options.poses = uses[poses]
    if poses_file is not None:
        options.poses_file = os.path.abspath(poses_file)
    if (words := optional_text("pose_convention", pose_convention)) is not None:
        options.set_pose_convention(words)
    named = (depth_files, color_files, confidence_files, mask_files)
    options.set_files(["" if files is None else os.fspath(files) for files in named])
    options.align_depth = bool(align_depth)
    options.masks, options.check = bool(masks), bool(check)
    options.color, options.strict = bool(color), bool(strict)
    options.threads = count("threads", threads)
    # Frames are read later, perhaps after the working directory has changed.
    scan = Scan(os.path.join(os.getcwd(), path), options, quiet=quiet)
    for warning in () if quiet else scan.info.corrections + scan.info.warnings:
        warnings.warn(warning, ScanWarning, stacklevel=2)
    return scan
