"""Turns a call's images and matrices into the engine's frames."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.ma import MaskedArray

from . import _core
from ._arguments import choose_pose, optional_number
from ._arrays import Array, Inputs, to_host
from ._scan import ScanFrame


class Capture(NamedTuple):
    """The arguments that describe one frame, or a batch."""

    depth: Array
    intrinsics: Array
    color: Array
    weight: Array
    mask: Array
    depth_scale: float | None
    max_depth: float | None
    color_intrinsics: Array
    depth_to_color: Array

    def to_frame(self, inputs: Inputs, pose_name: str, pose: Array) -> _core.Frame:
        depth, intrinsics, color, weight, mask, scale, max_depth, color_k, depth_to_color = self
        if isinstance(depth, ScanFrame):
            return self._filled_from(depth).to_frame(inputs, pose_name, pose)
        if depth is None:
            raise TypeError("depth is None, but must be an array of real numbers")
        if isinstance(depth, MaskedArray):
            depth = depth.filled(0)
        if mask is not None:
            if weight is not None:
                raise TypeError("give either weight or mask, but got both")
            weight = mask if hasattr(mask, "dtype") else to_host("mask", mask)
            if "bool" not in str(weight.dtype):
                weight = weight != 0
        weight_name = "weight" if mask is None else "mask"
        return _core.Frame(
            inputs.share("depth", depth),
            inputs.share("color", color),
            weight_name,
            inputs.share(weight_name, weight),
            optional_number("depth_scale", scale),
            optional_number("max_depth", max_depth),
            inputs.share_matrix("intrinsics", intrinsics),
            inputs.share_matrix("color_intrinsics", color_k),
            inputs.share_matrix("depth_to_color", depth_to_color),
            pose_name,
            inputs.share_matrix(pose_name, pose),
            inputs.stream,
        )

    def _filled_from(self, frame: ScanFrame) -> "Capture":
        own = {
            "intrinsics": frame.intrinsics,
            "color": frame.color,
            "weight": frame.weight if self.mask is None else None,
            "depth_scale": frame.depth_scale,
            "color_intrinsics": frame.color_intrinsics,
            "depth_to_color": frame.depth_to_color,
        }
        missing: dict[str, Any] = {key: own[key] for key in own if getattr(self, key) is None}
        return self._replace(depth=frame.raw_depth, **missing)

    def split(self, count: int) -> list["Capture"]:
        """A batch's frames."""
        columns = (
            _images("depth", self.depth, count, 3),
            _matrices("intrinsics", self.intrinsics, count),
            _images("color", self.color, count, 4),
            _images("weight", self.weight, count, 3, can_be_shared=True),
            _images("mask", self.mask, count, 3, can_be_shared=True),
            [self.depth_scale] * count,
            [self.max_depth] * count,
            _matrices("color_intrinsics", self.color_intrinsics, count),
            _matrices("depth_to_color", self.depth_to_color, count),
        )
        return [Capture(*row) for row in zip(*columns, strict=True)]


def _images(
    name: str, images: Array, count: int, axes: int, can_be_shared: bool = False
) -> Sequence[Array]:
    if isinstance(images, list | tuple):
        if len(images) != count:
            raise ValueError(f"{name} has {len(images)} images, but there are {count} poses")
        return images
    shape = tuple(getattr(images, "shape", ()))
    if images is None or count == 1 or (can_be_shared and len(shape) == 2):
        return [images] * count
    if len(shape) < axes or shape[0] != count:
        raise ValueError(
            f"{name} has shape {shape}, but {count} poses need a list of {count} images, or an "
            "array with them along its first axis"
        )
    return list(images)


def _matrices(name: str, matrices: Array, count: int) -> Sequence[Array]:
    if matrices is not None:
        matrices = to_host(name, matrices)
    if matrices is None or matrices.ndim != 3 or len(matrices) == 1:
        return [matrices] * count
    if len(matrices) != count:
        raise ValueError(f"{name} has {len(matrices)} matrices, but there are {count} poses")
    return list(matrices)


def _own_poses(depth: object) -> Array:
    """The poses that scan frames bring along."""
    if isinstance(depth, ScanFrame):
        if depth.camera_to_world is None:
            raise ValueError(f"{depth.name} has no pose: give one, or track it with a Scanner")
        return depth.camera_to_world
    if isinstance(depth, list | tuple) and depth and isinstance(depth[0], ScanFrame):
        return [_own_poses(frame) for frame in depth]
    return None


def posed_frames(
    capture: Capture, camera_to_world: Array, world_to_camera: Array, gpu: int
) -> list[_core.Frame]:
    """One frame for a pose, or one for each in a stack of poses."""
    if camera_to_world is None and world_to_camera is None:
        camera_to_world = _own_poses(capture.depth)
    name, pose = choose_pose(camera_to_world, world_to_camera)
    inputs = Inputs(gpu)
    # A lone pose stays where it is, to share one wait for the GPU with the intrinsics.
    if getattr(pose, "ndim", None) == 2 or (pose := to_host(name, pose)).ndim != 3:
        return [capture.to_frame(inputs, name, pose)]
    return [
        one.to_frame(inputs, f"{name}[{i}]", pose[i])
        for i, one in enumerate(capture.split(len(pose)))
    ]
