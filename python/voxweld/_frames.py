"""Turns a call's images and matrices into the engine's frames."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias, TypedDict, TypeVar, get_args

from numpy.ma import MaskedArray

from . import _core
from ._arguments import choose_pose, number
from ._arrays import Array, Inputs, to_host
from ._scan import ScanFrame

#: FrameArguments, with `depth` and `intrinsics`. None stands for one that was not given.
Arguments: TypeAlias = dict[str, Any]
_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class _Kind:
    """How an argument reaches the engine, and how a batch's is dealt out among its frames."""

    share: Callable[[Inputs, str, Any], object]
    split: Callable[[str, Any, int], Sequence[Any]]


def _split_images(name: str, images: Array, count: int, axes: int = 3) -> Sequence[Array]:
    if isinstance(images, list | tuple):
        if len(images) != count:
            raise ValueError(f"{name} has {len(images)} images, but there are {count} poses")
        return images
    shape = tuple(getattr(images, "shape", ()))
    if count == 1:
        return [images]
    if len(shape) < axes or shape[0] != count:
        raise ValueError(
            f"{name} has shape {shape}, but {count} poses need a list of {count} images, or an "
            "array with them along its first axis"
        )
    return list(images)


def _split_weights(name: str, weights: Array, count: int) -> Sequence[Array]:
    is_shared = len(getattr(weights, "shape", ())) == 2
    return [weights] * count if is_shared else _split_images(name, weights, count)


def _split_matrices(name: str, matrices: Array, count: int) -> Sequence[Array]:
    matrices = to_host(name, matrices)
    if matrices.ndim != 3 or len(matrices) == 1:
        return [matrices] * count
    if len(matrices) != count:
        raise ValueError(f"{name} has {len(matrices)} matrices, but there are {count} poses")
    return list(matrices)


def _repeat(name: str, value: Any, count: int) -> Sequence[Any]:
    return [value] * count


def _share_mask(inputs: Inputs, name: str, mask: Array) -> object:
    mask = mask if hasattr(mask, "dtype") else to_host(name, mask)
    return inputs.share(name, mask if "bool" in str(mask.dtype) else mask != 0)


_DEPTH = _Kind(Inputs.share, _split_images)
_COLOR = _Kind(Inputs.share, lambda name, images, count: _split_images(name, images, count, 4))
_WEIGHT = _Kind(Inputs.share, _split_weights)
_MASK = _Kind(_share_mask, _split_weights)
_MATRIX = _Kind(Inputs.share_matrix, _split_matrices)
_NUMBER = _Kind(lambda _, name, value: number(name, value), _repeat)
_TERMS = _Kind(lambda _, name, terms: to_host(name, terms).ravel().tolist(), _repeat)
_FLAG = _Kind(lambda _, name, value: bool(value), _repeat)


class FrameArguments(TypedDict, total=False):
    """The keywords that describe a frame, or a batch, beside its depth and its intrinsics.

    Keyword Args:
        color: RGB, RGBA or grey, of any size, as uint8 or as floats from 0 to 1.
        weight: Each pixel's confidence, as floats from 0 to 1 or uint8 from 0 to 255.
        mask: Instead of `weight`: only pixels where it is not 0 are fused.
        depth_scale: Depth units per metre. By default 1000 for uint16 and 1 for floats.
        max_depth: Replaces the volume's for this call.
        color_intrinsics: By default the depth camera's, scaled to the colour image.
        depth_to_color: The pose of the depth camera in the colour camera's frame.
        cropped: Allows a principal point over 10% of the image from its centre. Otherwise that
            is refused, since it mostly means intrinsics for another image size.
        timestamp: In any unit. After a gap in time, a Scanner does not trust its last pose.
        distortion: The lens's terms, in OpenCV's order. The images must then be on the host.
        color_distortion: By default the depth camera's or, with `color_intrinsics`, none.
        fisheye: The terms are k1 to k4 of OpenCV's fisheye model.
    """

    color: Annotated[Array, _COLOR]
    weight: Annotated[Array, _WEIGHT]
    mask: Annotated[Array, _MASK]
    depth_scale: Annotated[float | None, _NUMBER]
    max_depth: Annotated[float | None, _NUMBER]
    color_intrinsics: Annotated[Array, _MATRIX]
    depth_to_color: Annotated[Array, _MATRIX]
    cropped: Annotated[bool | None, _FLAG]
    timestamp: Annotated[float | None, _NUMBER]
    distortion: Annotated[Array, _TERMS]
    color_distortion: Annotated[Array, _TERMS]
    fisheye: Annotated[bool | None, _FLAG]


_TYPES = {name: get_args(hint)[0] for name, hint in FrameArguments.__annotations__.items()}
_KINDS: dict[str, _Kind] = {"depth": _DEPTH, "intrinsics": _MATRIX} | {
    name: get_args(hint)[1] for name, hint in FrameArguments.__annotations__.items()
}


def takes_frame_arguments(method: _Method) -> _Method:
    """Spells out a method's `**frame` for help() and inspect, and leaves its calls as they are."""
    signature = inspect.signature(method)
    *own, rest = signature.parameters.values()
    keywords = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=None, annotation=hint)
        for name, hint in _TYPES.items()
    ]
    vars(method)["__signature__"] = signature.replace(parameters=own + keywords)
    method.__annotations__ = {
        name: hint for name, hint in method.__annotations__.items() if name != rest.name
    } | _TYPES
    described = inspect.cleandoc(FrameArguments.__doc__ or "").partition("\n")[2]
    method.__doc__ = f"{inspect.getdoc(method)}\n{described}"
    return method


def gather(method: str, depth: Array, intrinsics: Array, keywords: Any) -> Arguments:
    """Checks the names that a call's `**frame` has let in, and adds the other two to it."""
    for name in keywords:
        if name not in _TYPES:
            raise TypeError(
                f"{method}() got an unexpected keyword argument {name!r}; "
                f"a frame takes {', '.join(_TYPES)}"
            )
    arguments: Arguments = keywords
    arguments["depth"], arguments["intrinsics"] = depth, intrinsics
    return arguments


def to_frame(arguments: Arguments, inputs: Inputs, pose_name: str, pose: Array) -> _core.Frame:
    depth = arguments["depth"]
    if isinstance(depth, ScanFrame):
        arguments = _filled_from(depth, arguments)
    elif isinstance(depth, MaskedArray):
        arguments = arguments | {"depth": depth.filled(0)}
    elif depth is None:
        raise TypeError("depth is None, but must be an array of real numbers")
    shared = {}
    for name, value in arguments.items():
        if value is not None:
            shared[name] = _KINDS[name].share(inputs, name, value)
    return _core.Frame(shared, pose_name, inputs.share_matrix(pose_name, pose), inputs.stream)


def _filled_from(frame: ScanFrame, arguments: Arguments) -> Arguments:
    given = {name: value for name, value in arguments.items() if value is not None}
    own = {name: value for name, value in vars(frame).items() if name in _KINDS}
    if "mask" in given:
        del own["weight"]
    # The reader has judged its own intrinsics.
    own["cropped"] = not given.keys() & {"intrinsics", "color_intrinsics"}
    return own | given | {"depth": frame.raw_depth}


def _split(batch: Arguments, count: int) -> list[Arguments]:
    columns = {
        name: [None] * count if value is None else _KINDS[name].split(name, value, count)
        for name, value in batch.items()
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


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
    arguments: Arguments, camera_to_world: Array, world_to_camera: Array, inputs: Inputs
) -> list[_core.Frame]:
    """One frame for a pose, or one for each in a stack of poses."""
    if camera_to_world is None and world_to_camera is None:
        camera_to_world = _own_poses(arguments["depth"])
    name, pose = choose_pose(camera_to_world, world_to_camera)
    # A lone pose stays where it is, to share one wait for the GPU with the intrinsics.
    if getattr(pose, "ndim", None) == 2 or (pose := to_host(name, pose)).ndim != 3:
        return [to_frame(arguments, inputs, name, pose)]
    return [
        to_frame(one, inputs, f"{name}[{i}]", pose[i])
        for i, one in enumerate(_split(arguments, len(pose)))
    ]
