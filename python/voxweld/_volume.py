"""The map."""

import os
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arguments import Matrix, choose_pose, count, number, optional_number, pose_matrix
from ._arrays import HOST, Array, Inputs, Output, dense, numbers, result_gpu, to_host, wrap
from ._errors import FusionWarning
from ._frames import Arguments, FrameArguments, gather, posed_frames, takes_frame_arguments
from ._planning import LiveMap
from ._results import FusionResult, Mesh, OccupancyGrid, Path, PointCloud, Rendering, Voxels

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DEFAULTS = _core.VolumeOptions()
_CUBE = (_core.BLOCK_SIDE,) * 3


def devices() -> dict[str, str]:
    """The names that `device` takes here, each with a description: "cpu", then "cuda:N"."""
    return _core.devices()


def engine_options(settings: dict[str, Any]) -> _core.VolumeOptions:
    """Volume's arguments, or some of them, for the engine."""
    options = _core.VolumeOptions()
    readers: dict[str, Any] = {
        "voxel_size": number,
        "truncation": optional_number,
        "min_depth": number,
        "max_depth": number,
        "device": lambda _, device: str(device),
        "threads": count,
        "max_memory": lambda name, size: count(name, size, 2**63),
        "same_world": lambda _, vouched: bool(vouched),
        "free_space": lambda name, size: 0 if size is None else number(name, size),
        "origin": lambda name, point: numbers(name, point, (3,)).tolist(),
    }
    for name, value in settings.items():
        if name not in readers:
            raise TypeError(f"a volume has no option {name!r}; it takes {', '.join(readers)}")
        setattr(options, name, readers[name](name, value))
    return options


def _records(name: str, sums: Array, weights: Array) -> Array:
    """Sums and weights, side by side as the engine keeps them."""
    sums, weights = dense(name, sums, np.int32, *_CUBE), dense("weights", weights, np.int32, *_CUBE)
    if len(sums) != len(weights):
        raise ValueError(f"{name} has {len(sums)} blocks, but weights has {len(weights)}")
    return np.stack([sums, weights], axis=-1)


def _columns(blocks: Any, records: Any) -> tuple[Array, Array, Array]:
    pairs = np.asarray(records)
    return np.asarray(blocks), pairs[..., 0], pairs[..., 1]


class Volume(LiveMap):
    """A sparse truncated signed distance field with colour. It grows as frames arrive.

    Every call has finished when it returns, and releases the GIL while it works. Calls from
    several threads take turns.

    Args:
        voxel_size: In metres, or in whatever unit the depths and the poses share.
        truncation: Half the thickness of the band round a surface. By default 4 voxels.
        min_depth: Nearer readings are dropped. 0 keeps those from one voxel on.
        max_depth: Farther readings are dropped. It may be infinite. 0 keeps those that are good
            enough to fuse at this voxel size.
        device: "auto" (the first usable GPU, else the CPU), "cpu", "cuda" or "cuda:N". A
            RuntimeWarning says why a GPU was passed over.
        threads: CPU threads; 0 takes every core.
        max_memory: The most bytes that the map may take; 0 takes 90% of a GPU's memory, or a little
            under half of what the process has free on the host.
        same_world: Vouches that all maps and poses that join this map share its world frame.
        free_space: The cell size of an occupancy grid to keep beside the surface, such as 0.05.
        origin: Where the volume's own origin lies in map coordinates such as UTM. Poses, points
            and meshes count from there. Only a Model's files and a floor plan add it.
    """

    def __init__(
        self,
        voxel_size: float = _DEFAULTS.voxel_size,
        *,
        truncation: float | None = _DEFAULTS.truncation,
        min_depth: float = _DEFAULTS.min_depth,
        max_depth: float = _DEFAULTS.max_depth,
        device: object = _DEFAULTS.device,
        threads: int = _DEFAULTS.threads,
        max_memory: int = _DEFAULTS.max_memory,
        same_world: bool = _DEFAULTS.same_world,
        free_space: float | None = None,
        origin: Array = (0, 0, 0),
    ) -> None:
        settings = {
            "voxel_size": voxel_size,
            "truncation": truncation,
            "min_depth": min_depth,
            "max_depth": max_depth,
            "device": device,
            "threads": threads,
            "max_memory": max_memory,
            "same_world": same_world,
            "free_space": free_space,
            "origin": origin,
        }
        options = engine_options(settings)
        self._adopt(_core.Volume(options), options)

    def _adopt(self, engine: _core.Volume, asked: _core.VolumeOptions) -> None:
        self._engine = engine
        self._options = engine.options()
        if note := engine.device_note():
            warnings.warn(f"using {self.device}, since {note}", RuntimeWarning, stacklevel=3)
        self._gpu = HOST if self.device == "cpu" else int(self.device.removeprefix("cuda:"))
        # As asked, not as resolved, so that a pickle opens on a machine of another kind.
        kept = ("min_depth", "max_depth", "device", "threads", "max_memory", "same_world")
        self._settings = {name: getattr(asked, name) for name in kept}
        self._unchecked = set() if self._gpu == HOST else {"color", "weight"}

    @property
    def voxel_size(self) -> float:
        """In metres."""
        return self._options.voxel_size

    @property
    def truncation(self) -> float:
        """In metres."""
        return number("truncation", self._options.truncation)

    @property
    def free_space(self) -> float | None:
        """The occupancy grid's cell size, if there is one."""
        return self._options.free_space or None

    @property
    def origin(self) -> tuple[float, ...]:
        """In map coordinates."""
        return tuple(self._options.origin)

    @property
    def device(self) -> str:
        """Where the map lies: "cpu" or "cuda:N"."""
        return self._options.device

    @property
    def block_count(self) -> int:
        """How many blocks of 8x8x8 voxels the map holds."""
        return self._engine.block_count()

    @property
    def memory_bytes(self) -> int:
        """What the map takes now, as `max_memory` counts it."""
        return self._engine.memory_bytes()

    @takes_frame_arguments
    def integrate(
        self,
        depth: Array,
        intrinsics: Array = None,
        camera_to_world: Array = None,
        *,
        world_to_camera: Array = None,
        carve: bool = _core.FUSION_CARVES,
        **frame: "Unpack[FrameArguments]",
    ) -> FusionResult:
        """Fuses one frame, or a batch if the pose is a stack of N.

        Images are read in place, on the host or on the volume's GPU, with channels first or last.
        In a batch each is a list or a stack of N, and each matrix is one for all or a stack.
        Gives a FusionWarning if there is no reading, or most lie outside the depth range.
        Ctrl-C stops a batch between two frames, and those before stay fused.

        Args:
            depth: Distance along z, as floats or uint16; 0, 65535, NaN and infinity mean no
                reading. Or a ScanFrame, or a list of them, which supply the other arguments.
            intrinsics: The 3x3 matrix K, or (fx, fy, cx, cy), in pixels.
            camera_to_world: A rigid 4x4 or 3x4 matrix.
            world_to_camera: Its inverse, to give instead.
            carve: Fades what the frame sees through. The map then depends on the frames' order.
        """
        arguments = gather("integrate", depth, intrinsics, frame)
        inputs = Inputs(self._gpu, self._unchecked)
        frames = posed_frames(arguments, camera_to_world, world_to_camera, inputs)
        result = FusionResult(*self._engine.integrate(frames, bool(carve)))
        if frames and result.readings == 0:
            warnings.warn(
                "nothing was fused, since no pixel has a positive depth and a weight",
                FusionWarning,
                stacklevel=2,
            )
        self._review(arguments, inputs, result)
        return result

    def _review(self, arguments: Arguments, inputs: Inputs, result: FusionResult) -> None:
        """Warns the caller's caller. The texts hold no counts, so that Python shows each once."""
        if inputs.checked and result.readings:
            self._unchecked.difference_update(inputs.checked)
        if 2 * result.dropped > result.readings:
            warnings.warn(
                "most depth readings were dropped as too far or too near; set min_depth, "
                "max_depth or depth_scale to suit the scene",
                FusionWarning,
                stacklevel=3,
            )

    @takes_frame_arguments
    def remove(
        self,
        depth: Array,
        intrinsics: Array = None,
        camera_to_world: Array = None,
        *,
        world_to_camera: Array = None,
        **frame: "Unpack[FrameArguments]",
    ) -> FusionResult:
        """Undoes `integrate` with the same arguments; the geometry, bit for bit.

        Raises ValueError, and removes none of a batch, for a frame that is not in the map, that
        carved or came before one that did, or once a voxel has had 65,535 observations.
        """
        arguments = gather("remove", depth, intrinsics, frame)
        frames = posed_frames(arguments, camera_to_world, world_to_camera, Inputs(self._gpu))
        return FusionResult(*self._engine.remove(frames))

    def raycast(
        self,
        intrinsics: Array,
        camera_to_world: Array = None,
        *,
        world_to_camera: Array = None,
        width: int,
        height: int,
        output: Output = "numpy",
    ) -> Rendering:
        """Renders depth, normals and colour, at any distance. For `output`, see extract_mesh."""
        name, pose = choose_pose(camera_to_world, world_to_camera)
        images = self._engine.raycast(
            _core.to_intrinsics("intrinsics", to_host("intrinsics", intrinsics)),
            count("width", width),
            count("height", height),
            _core.to_pose(name, to_host(name, pose)),
            result_gpu(output, self._gpu),
        )
        return Rendering(*(wrap(image, output) for image in images))

    def extract_mesh(
        self,
        *,
        min_weight: float = _core.MIN_WEIGHT,
        min_component: int = _core.MIN_COMPONENT,
        output: Output = "numpy",
    ) -> Mesh:
        """The surface, by marching cubes.

        Args:
            min_weight: Voxels with less count as unobserved. One full observation weighs 1.
            min_component: Connected pieces with fewer triangles are removed.
            output: The arrays' library. With "torch", "cupy" or "jax", a GPU volume's results
                stay on its GPU.
        """
        arrays = self._engine.extract_mesh(
            number("min_weight", min_weight),
            count("min_component", min_component),
            result_gpu(output, self._gpu),
        )
        return Mesh(*(wrap(array, output) for array in arrays))

    def extract_cloud(
        self,
        *,
        min_weight: float = _core.MIN_WEIGHT,
        min_component: int = _core.MIN_COMPONENT,
        output: Output = "numpy",
    ) -> PointCloud:
        """The vertices of extract_mesh with the same arguments."""
        mesh = self.extract_mesh(min_weight=min_weight, min_component=min_component, output=output)
        return PointCloud(mesh.vertices, mesh.normals, mesh.colors)

    def export_voxels(self) -> Voxels:
        """A copy of every observed block, sorted by z, y and x, as NumPy arrays."""
        voxels, cells, colors, viewpoints, world, removable = self._engine.export_voxels()
        return Voxels(
            self.voxel_size,
            self.truncation,
            *_columns(*voxels),
            wrap(colors, "numpy"),
            np.array([pose_matrix(pose) for pose in viewpoints]).reshape(-1, 4, 4),
            world,
            tuple(removable),
            OccupancyGrid(self.free_space, *_columns(*cells)) if self.free_space else None,
            self.origin,
        )

    def import_voxels(self, voxels: Voxels) -> Matrix:
        """As `merge`, for what `export_voxels` gave."""
        if not isinstance(voxels, Voxels):
            raise TypeError(f"voxels is a {type(voxels).__name__}, but must be a voxweld.Voxels")
        space = voxels.free_space
        viewpoints = dense("viewpoints", voxels.viewpoints, np.float64, 4, 4)
        motion = self._engine.import_voxels(
            number("voxel_size", voxels.voxel_size),
            number("truncation", voxels.truncation),
            dense("blocks", voxels.blocks, np.int32, 3),
            _records("sums", voxels.sums, voxels.weights),
            dense("colors", voxels.colors, np.uint16, *_CUBE, 4),
            [_core.to_pose("viewpoints", viewpoint) for viewpoint in viewpoints],
            voxels.world,
            voxels.removable,
            number("cell_size", space.cell_size) if space else 0,
            dense("blocks", space and space.blocks, np.int32, 3),
            _records("hits", space and space.hits, space and space.weights),
            numbers("origin", voxels.origin, (3,)).tolist(),
        )
        return pose_matrix(motion)

    def merge(self, other: "Volume") -> Matrix:
        """Adds a map of the same voxel size, truncation and free space, from any device.

        If it is of another world frame, as two maps that were tracked apart are, it is aligned
        first. Raises Error if the two show no place in common.

        Returns:
            The 4x4 matrix that takes a point of its world to this one's.
        """
        if not isinstance(other, Volume):
            raise TypeError(f"other is a {type(other).__name__}, but must be a voxweld.Volume")
        return pose_matrix(self._engine.merge(other._engine))

    def save(self, path: Path) -> None:
        """Writes the map, exactly. The file appears whole or not at all."""
        self._engine.save(os.fspath(path))

    @classmethod
    def load(
        cls,
        path: Path,
        *,
        min_depth: float = _DEFAULTS.min_depth,
        max_depth: float = _DEFAULTS.max_depth,
        device: object = _DEFAULTS.device,
        threads: int = _DEFAULTS.threads,
        max_memory: int = _DEFAULTS.max_memory,
        same_world: bool = _DEFAULTS.same_world,
    ) -> "Volume":
        """Opens a saved map, on any device. The file holds the other options."""
        settings = {
            "min_depth": min_depth,
            "max_depth": max_depth,
            "device": device,
            "threads": threads,
            "max_memory": max_memory,
            "same_world": same_world,
        }
        options = engine_options(settings)
        volume = cls.__new__(cls)
        volume._adopt(_core.Volume.load(os.fspath(path), options), options)
        return volume

    def __getstate__(self) -> dict[str, Any]:
        return {"map": self._engine.to_bytes(), "settings": self._settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = engine_options(state["settings"])
        if options.device != "cpu" and options.device not in devices():
            options.device = "auto"
        self._adopt(_core.Volume.from_bytes(state["map"], options), options)

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self.memory_bytes

    def __repr__(self) -> str:
        return (
            f"<voxweld.Volume on {self.device}: voxel_size={self.voxel_size:g}, "
            f"{self.block_count} blocks>"
        )
