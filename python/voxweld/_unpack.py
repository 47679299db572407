"""Puts all that a scan's frame holds into the four arrays that it unpacks as."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ScanWarning

if TYPE_CHECKING:
    from ._scan import ScanFrame

_PASS_IT_WHOLE = "pass the frame whole, as in volume.integrate(frame)"
#: The share of the depth's view, at each edge, that may take the colour image's edge pixels.
_MOST_UNSEEN = 0.02


def unpacked(frame: "ScanFrame") -> tuple[Any, ...]:
    return _masked_depth(frame), _registered_color(frame), frame.intrinsics, frame.camera_to_world


def _masked_depth(frame: "ScanFrame") -> NDArray[np.float32]:
    if frame.weight is None:
        return frame.depth
    if ((frame.weight > 0) & (frame.weight < 255)).any():
        warnings.warn(
            f"unpacking gives every reading with some confidence full weight; {_PASS_IT_WHOLE}",
            ScanWarning,
            stacklevel=4,
        )
    return np.where(frame.weight > 0, frame.depth, np.float32(0))


def _registered_color(frame: "ScanFrame") -> NDArray[np.uint8] | None:
    """The colour as the depth camera would see it, at its own size."""
    color, own = frame.color, frame.color_intrinsics
    if color is None:
        return None
    is_apart = not np.array_equal(frame.depth_to_color, np.eye(4))
    for axis, row in ((0, 1), (1, 0)):
        if own is None:
            break
        size, pixels = color.shape[axis], np.arange(color.shape[axis])
        in_depth = (pixels + 0.5) * frame.raw_depth.shape[axis] / size - 0.5
        slopes = (in_depth - frame.intrinsics[row, 2]) / frame.intrinsics[row, row]
        sources = np.rint(slopes * own[row, row] + own[row, 2]).astype(np.intp)
        is_apart |= max(-sources[0], sources[-1] - (size - 1)) > _MOST_UNSEEN * size
        if not np.array_equal(sources, pixels):
            color = color.take(sources, axis, mode="clip")
    if is_apart:
        raise ValueError(
            f"{frame.name} cannot be unpacked, since its colour camera has another view than its "
            f"depth; {_PASS_IT_WHOLE}, or open the scan with color=False"
        )
    return color
