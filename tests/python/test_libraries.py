"""PyTorch, CuPy and JAX. Each is tested where it is installed."""

import os

import numpy as np
import pytest
from scenes import (
    CENTRE,
    COLOR,
    DEPTH,
    HEIGHT,
    NORMAL,
    POSE,
    VOXEL,
    WIDTH,
    K,
    assert_same_map,
    command,
    fused,
    shifted,
)

import voxweld

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
needs_gpu = pytest.mark.skipif("cuda:0" not in voxweld.devices(), reason="needs a GPU")
# About 20 ms: a frame that did not wait for its stream would be read long before it is written.
BUSY_CYCLES = 40_000_000


class Library:
    def __init__(self, name, device):
        self.name, self.module, self.device = name, pytest.importorskip(name), device
        if name == "cupy" and device == "cpu":
            pytest.skip("CuPy has no host arrays")

    def array(self, values):
        if self.name == "torch":
            return self.module.tensor(values, device=self.device)
        if self.name == "jax":
            return self.module.device_put(values, self.module.devices(self.device[:4])[0])
        return self.module.asarray(values)

    def numpy(self, array):
        """Also checks that the array is the library's, and on the device."""
        own = self.array(np.zeros(1))
        assert type(array) is type(own)
        assert array.__dlpack_device__() == own.__dlpack_device__()
        if self.name == "cupy":
            return array.get()
        return np.asarray(array.cpu() if self.name == "torch" else array)


@pytest.fixture(params=["torch", "cupy", "jax"])
def library(request, device):
    return Library(request.param, device)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_arrays_go_in(library, device):
    mask = (DEPTH < 1.05).astype(np.int32)
    planar = COLOR.transpose(2, 0, 1).astype(np.float32) / 255
    depth, camera, pose, color, own_mask = map(library.array, (DEPTH, K, POSE, planar, mask))
    expected = fused(device, color=COLOR, mask=mask)
    assert_same_map(fused(device, depth, camera, pose, color=color, mask=own_mask), expected)
    assert_same_map(fused(device, depth, K, pose, color=COLOR, mask=own_mask), expected)
    # A matrix, unlike an image, may lie on a device that is not the volume's.
    assert_same_map(fused("cpu", DEPTH, camera, pose, color=COLOR, mask=mask), expected)
    for other in (DEPTH.astype(np.float16), (1000 * DEPTH).astype(np.uint16)):
        assert_same_map(fused(device, library.array(other)), fused(device, other))


def test_batches_go_in(library, device):
    batch = np.stack([DEPTH, 2 * DEPTH]), np.stack([K, K]), np.stack([POSE, shifted(0.5)])
    assert_same_map(fused(device, *map(library.array, batch)), fused(device, *batch))
    lists = [[library.array(item) for item in stack] for stack in batch]
    assert_same_map(fused(device, *lists), fused(device, *batch))


def test_results_come_out_on_the_volumes_device(library, device):
    volume = fused(device, color=COLOR)
    points = (CENTRE + np.linspace(-0.1, 0.1, 6).reshape(2, 3, 1) * NORMAL).astype(np.float32)
    size = {"width": WIDTH, "height": HEIGHT}
    pairs = [
        (volume.extract_mesh(output=library.name), volume.extract_mesh()),
        (volume.raycast(K, POSE, **size, output=library.name), volume.raycast(K, POSE, **size)),
        (volume.query(library.array(points)), volume.query(points)),
    ]
    del volume
    for result, expected in pairs:
        for name, array in vars(result).items():
            np.testing.assert_array_equal(library.numpy(array), getattr(expected, name), name)
    for name, mesh in zip(("own.ply", "numpy.ply"), pairs[0], strict=True):
        mesh.save(name)
    assert np.array_equal(np.fromfile("own.ply", np.uint8), np.fromfile("numpy.ply", np.uint8))
    empty = voxweld.Volume(device=device).extract_mesh(output=library.name)
    assert library.numpy(empty.vertices).shape == (0, 3)


def test_a_robots_arrays_stay_on_the_volumes_device(library, device):
    points = (CENTRE + np.linspace(-0.5, 0.1, 60).reshape(-1, 1) * NORMAL).astype(np.float32)
    own_points = library.array(points)
    own, plain = (voxweld.Volume(VOXEL, free_space=0.05, device=device) for _ in range(2))
    for volume, scan in ((own, own_points), (plain, points)):
        volume.integrate(DEPTH, K, POSE, color=COLOR)
        volume.integrate_points(scan, np.eye(4))
    box = CENTRE - 0.5, CENTRE + 0.5
    pairs = [
        (own.occupancy(own_points), plain.occupancy(points)),
        (own.clearance(own_points).distances, plain.clearance(points).distances),
        (
            own.clearance_grid(*box, output=library.name).distances,
            plain.clearance_grid(*box).distances,
        ),
    ]
    patches = own.mesh_updates(output=library.name).changed
    for key, mesh in plain.mesh_updates().changed.items():
        pairs += zip(vars(patches[key]).values(), vars(mesh).values(), strict=True)
    assert len(patches) > 1
    for result, expected in pairs:
        # A sum, since JAX takes in a misaligned array and only fails to compute with it.
        np.testing.assert_array_equal(library.numpy(result + result), expected + expected)


def test_tensors_may_need_gradients_or_be_views(torch, device):
    def tensor(values):
        return torch.tensor(values, device=device, requires_grad=True)

    depth = tensor(DEPTH.T.copy()).T.bfloat16()
    # Splat code keeps its matrices transposed, or side by side in a large tensor.
    world_to_camera = tensor(np.linalg.inv(POSE).T.copy()).T
    camera = tensor(np.repeat(K[..., None], 1000, -1))[..., 7]
    volume = fused(torch.device(device), depth, camera, None, world_to_camera=world_to_camera)
    assert_same_map(volume, fused(device, depth.detach().float().cpu().numpy()))
    with pytest.raises(ValueError, match=r"camera_to_world: .* transposed"):
        fused(device, pose=tensor(POSE).T)
    assert volume.query(tensor(CENTRE)).distances.item() == pytest.approx(0, abs=0.01)


@needs_gpu
def test_gpu_images_need_a_gpu_volume(torch):
    with pytest.raises(ValueError, match="depth is on a GPU, but the volume is on the CPU"):
        fused("cpu", torch.tensor(DEPTH, device="cuda"))


@needs_gpu
@pytest.mark.parametrize("matrices_on_gpu", [False, True])
def test_tensors_from_a_busy_side_stream_give_the_commands_map(torch, scan, matrices_on_gpu):
    command("fuse", scan, "--device", "cuda", "--voxel", 0.004, "--save-map", "command.vxw")
    volume = voxweld.Volume(voxel_size=0.004, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        for frame in voxweld.open_scan(scan):
            arrays = [frame.raw_depth, frame.color, frame.intrinsics, frame.camera_to_world]
            sources = [torch.tensor(a, device="cuda") for a in arrays[: 2 + 2 * matrices_on_gpu]]
            late = [torch.zeros_like(source) for source in sources]
            torch.cuda._sleep(BUSY_CYCLES)
            arrays[: len(late)] = [t.copy_(source) for t, source in zip(late, sources, strict=True)]
            depth, color, camera, camera_to_world = arrays
            volume.integrate(depth, camera, camera_to_world, color=color)
    assert_same_map(volume, voxweld.Volume.load("command.vxw", device="cpu"))


@needs_gpu
@pytest.mark.parametrize("depth_is_torchs", [False, True])
def test_two_libraries_streams_are_both_followed(torch, depth_is_torchs):
    cupy = pytest.importorskip("cupy")
    images = (DEPTH, COLOR) if depth_is_torchs else (COLOR, DEPTH)
    sources = [torch.tensor(image, device="cuda") for image in images]
    expected = fused("cuda", color=COLOR)
    for slow_one in (0, 1, 0, 1):
        volume = voxweld.Volume(VOXEL, device="cuda")
        late = [torch.zeros_like(source) for source in sources]
        tensor, array = late[0], cupy.from_dlpack(late[1])
        torch.cuda.synchronize()
        own, cupys = torch.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)
        for i, stream in enumerate([own, torch.cuda.ExternalStream(cupys.ptr)]):
            with torch.cuda.stream(stream):
                torch.cuda._sleep(BUSY_CYCLES * (i == slow_one))
                late[i].copy_(sources[i])
        depth, color = (tensor, array) if depth_is_torchs else (array, tensor)
        with torch.cuda.stream(own), cupys:
            volume.integrate(depth, K, POSE, color=color)
        assert_same_map(volume, expected)


@needs_gpu
def test_a_result_survives_until_a_side_stream_has_read_it(torch):
    volume = fused("cuda")
    size = {"width": WIDTH, "height": HEIGHT}
    expected = volume.raycast(K, POSE, **size).depth
    with torch.cuda.stream(torch.cuda.Stream()):
        view = volume.raycast(K, POSE, **size, output="torch")
        copy = view.depth.clone()
        torch.cuda._sleep(BUSY_CYCLES)
        copy.copy_(view.depth)
        del view
        volume.raycast(K, shifted(50), **size, output="torch")
        np.testing.assert_array_equal(copy.cpu(), expected)
