"""A finished model of a map."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Matrix, count, number, pose_matrix
from ._arrays import HOST, Array, Inputs, numbers, to_host, wrap
from ._frames import FrameArguments, gather, posed_frames, takes_frame_arguments
from ._results import Mesh, Path
from ._scanner import checked_volume
from ._volume import Volume

if TYPE_CHECKING:
    from typing_extensions import Unpack

_UNITS_PER_METRE = {"m": 1.0, "cm": 100.0, "mm": 1000.0, "in": 1 / 0.0254}


class _HostInputs(Inputs):
    def share(self, name: str, value: Array) -> object:
        return to_host(name, value)


def _up(up: Array) -> _core.Up | None:
    return None if up is None else _core.Up(numbers("up", up, (3,)).tolist())


def find_upright(volume: Volume, up: Array = None) -> Matrix:
    """What takes a map's world to one with z up, the floor at zero and the walls along the axes.

    Args:
        up: A direction in the map's world. By default the surfaces and the cameras tell it.
    """
    return pose_matrix(_core.find_upright(checked_volume(volume)._engine, _up(up)))


class Keyframes:
    """The photographs that texture a model: the sharpest from each place and direction.

    Args:
        volume: The map that they are for.
    """

    def __init__(self, volume: Volume) -> None:
        self._engine = _core.Keyframes(checked_volume(volume)._engine)

    @takes_frame_arguments
    def add(
        self,
        depth: Array,
        intrinsics: Array = None,
        camera_to_world: Array = None,
        *,
        world_to_camera: Array = None,
        **frame: "Unpack[FrameArguments]",
    ) -> None:
        """Offers what Volume.integrate took. A frame without colour is passed over."""
        arguments = gather("add", depth, intrinsics, frame)
        inputs = _HostInputs(HOST)
        self._engine.add(posed_frames(arguments, camera_to_world, world_to_camera, inputs))

    def __len__(self) -> int:
        return self._engine.size()


@dataclass(eq=False)
class Texture:
    """A model's atlas.

    Attributes:
        jpeg: The bytes of its JPEG file.
        coordinates: (C, 2) float32, from (0, 0) at its top left corner to (1, 1).
        triangles: (T, 3) int32: for each of the mesh's triangles, the coordinates of its corners.
    """

    width: int
    height: int
    jpeg: bytes
    coordinates: NDArray[np.float32]
    triangles: NDArray[np.int32]


class Model:
    """A map's surface, cleaned, simplified and textured. The arguments are in the steps' order.

    Args:
        keyframes: Without them the model has vertex colours.
        min_weight: As in Volume.extract_mesh.
        min_component: By default crumbs with little evidence are left out. 0 keeps the raw mesh.
        transform: 4x4, from the map's world to the model's frame, such as find_upright(volume).
        up: As in find_upright.
        crop: The low and the high corner of the box to keep, in the model's frame.
        object: Keeps the thing that the cameras circle, as one closed solid with a flat base.
        triangles: The most, or "all". By default as few as stay within a fraction of a voxel.
        texture_size: The most texels along a side of the atlas.

    Attributes:
        mesh: The light mesh.
        full_mesh: The same before it was simplified.
        texture: None if there is no keyframe.
        upright: 4x4, from the model's frame to an upright one.
    """

    def __init__(
        self,
        volume: Volume,
        keyframes: Keyframes | None = None,
        *,
        min_weight: float = _core.MIN_WEIGHT,
        min_component: int | None = None,
        transform: Array = None,
        up: Array = None,
        crop: Array = None,
        object: bool = False,
        triangles: int | Literal["all"] | None = None,
        texture_size: int = _core.TEXTURE_SIZE,
    ) -> None:
        keyframes = Keyframes(volume) if keyframes is None else keyframes
        if not isinstance(keyframes, Keyframes):
            raise TypeError(f"keyframes is a {type(keyframes).__name__}, but must be Keyframes")
        options = _core.ModelOptions()
        options.min_weight = number("min_weight", min_weight)
        options.object = bool(object)
        options.texture_size = count("texture_size", texture_size)
        if min_component is not None:
            options.min_component = count("min_component", min_component)
        if transform is not None:
            options.transform = _core.to_pose("transform", to_host("transform", transform))
        if up is not None:
            options.up = _up(up)
        if crop is not None:
            options.crop = numbers("crop", crop, (2, 3)).tolist()
        if triangles is not None:
            is_all = triangles == "all"
            options.triangles = _core.ALL_TRIANGLES if is_all else count("triangles", triangles)
        self._engine = _core.Model(checked_volume(volume)._engine, keyframes._engine, options)

        self.mesh = Mesh(*(wrap(array, "numpy") for array in self._engine.mesh()))
        self.full_mesh = Mesh(*(wrap(array, "numpy") for array in self._engine.full_mesh()))
        self.upright = pose_matrix(self._engine.upright)
        self.texture: Texture | None = None
        if texture := self._engine.texture():
            self.texture = Texture(*texture[:3], np.asarray(texture[3]), np.asarray(texture[4]))

    def save(self, path: Path, *, units: Literal["m", "cm", "mm", "in"] | None = None) -> None:
        """As Mesh.save. A GLB stands upright, and a GLB or an OBJ has the texture.

        Args:
            units: By default millimetres for an object's STL, and else metres.
        """
        if units is not None and units not in _UNITS_PER_METRE:
            raise ValueError(
                f"units is {units!r}, but must be one of {', '.join(_UNITS_PER_METRE)}"
            )
        self._engine.save(os.fspath(path), None if units is None else _UNITS_PER_METRE[units])
