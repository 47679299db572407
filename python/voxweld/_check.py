"""Checks depth, intrinsics and poses against each other."""

import warnings
from dataclasses import dataclass

import numpy as np

from . import _core
from ._arguments import Matrix, optional_text, pose_matrix
from ._arrays import HOST, Array, Inputs, gpu_of, to_host
from ._errors import ScanWarning
from ._frames import posed_frames


@dataclass(eq=False)
class CheckResult:
    """How frames must be read to agree with each other.

    Attributes:
        camera_to_world: (N, 4, 4), in voxweld's convention.
        depth_scale: Depth units per metre.
        pose_convention: The one that the given poses are in.
        disagreement: How far apart overlapping frames lie, as a share of their depth. None if no
            two were found to overlap, so that nothing was checked.
        corrections: What differs from the arguments, a sentence each.
    """

    camera_to_world: Matrix
    depth_scale: float
    pose_convention: str
    disagreement: float | None
    corrections: list[str]


def _on_host(name: str, images: Array) -> Array:
    if isinstance(images, list | tuple):
        return [_on_host(name, image) for image in images]
    return images if gpu_of(images) == HOST else to_host(name, images)


def check_frames(
    depth: Array,
    intrinsics: Array,
    poses: Array,
    *,
    mask: Array = None,
    depth_scale: float | None = None,
    pose_convention: str | None = None,
) -> CheckResult:
    """Makes open_scan's check on arrays. Each correction also gives a ScanWarning.

    Args:
        depth: A list or a stack of images, in the order of the recording.
        intrinsics: One for all frames, or one for each.
        poses: (N, 4, 4).
        mask: Only pixels where it is not 0 count. One for all frames, or one for each.
        depth_scale: Depth units per metre. If given, it is checked but never corrected.
        pose_convention: As for open_scan. If given, it is checked but never corrected.

    Raises:
        Error: The frames disagree, and no one other reading clearly fits. It names the likeliest
            cause.
    """
    stack = to_host("poses", poses)
    if stack.ndim != 3 or len(stack) == 0:
        raise ValueError(f"poses has shape {stack.shape}, but must be a stack of 4x4 matrices")
    arguments = {
        "depth": _on_host("depth", depth),
        "intrinsics": intrinsics,
        "mask": _on_host("mask", mask),
        "depth_scale": depth_scale,
    }
    corrected, *found = _core.check_frames(
        posed_frames(arguments, stack, None, Inputs(HOST)),
        optional_text("pose_convention", pose_convention),
    )
    result = CheckResult(np.stack([pose_matrix(pose) for pose in corrected]), *found)
    for correction in result.corrections:
        warnings.warn(correction, ScanWarning, stacklevel=2)
    return result
