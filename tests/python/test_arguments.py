"""The forms that arguments may take, and the errors for those they may not."""

import inspect
import pydoc
import re

import numpy as np
import pytest
from scenes import COLOR, DEPTH, POSE, VOXEL, K, assert_same_map, distance_to_wall, fused, shifted

import voxweld

LEFT = np.indices(DEPTH.shape)[1] < 30
RGBA = np.dstack([COLOR, COLOR[..., 0]])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


class OnlyDLPack:
    """An array of a library that voxweld has never heard of."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


LAYOUTS = {
    "read-only": read_only,
    "by columns": np.asfortranarray,
    "every other": lambda array: array.repeat(2, 1)[:, ::2],
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "batch of one": lambda array: array[None],
    "DLPack": OnlyDLPack,
}

EQUIVALENTS = {
    "float64 depth": {"depth": DEPTH.astype(np.float64)},
    "depth channel last": {"depth": DEPTH[..., None]},
    "depth channel first": {"depth": DEPTH[None]},
    "depth NCHW": {"depth": DEPTH[None, None]},
    "scaled depth": {"depth": 4 * DEPTH, "depth_scale": 4},
    "channels first": {"color": COLOR.transpose(2, 0, 1).copy()},
    "RGBA": {"color": RGBA},
    "float RGBA first": {"color": RGBA.transpose(2, 0, 1).astype(np.float32) / 255},
    "float64 color": {"color": COLOR / 255},
    "four numbers": {"intrinsics": (60, 62, 31.5, 23.5)},
    "float32 K": {"intrinsics": K.astype(np.float32)},
    "4x4 K": {"intrinsics": np.block([[K, np.zeros((3, 1))], [np.eye(4)[3:]]])},
    "lists": {"intrinsics": K.tolist(), "pose": POSE.tolist()},
    "3x4 pose": {"pose": POSE[:3]},
    "world_to_camera": {"pose": None, "world_to_camera": np.linalg.inv(POSE)},
    "own colour camera": {"color_intrinsics": K, "depth_to_color": np.eye(4, dtype=int)},
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_gives_the_same_map(device, layout):
    volume = fused(device, layout(DEPTH), layout(K), layout(POSE), color=layout(COLOR))
    assert_same_map(volume, fused(device, color=COLOR))


@pytest.mark.parametrize("arguments", EQUIVALENTS.values(), ids=EQUIVALENTS)
def test_equivalent_arguments_give_the_same_map(device, arguments):
    assert_same_map(fused(device, **{"color": COLOR} | arguments), fused(device, color=COLOR))


def test_uint16_is_in_millimetres_unless_scaled(device):
    millimetres = np.full(DEPTH.shape, 1500, np.uint16)
    metres = fused(device, np.full(DEPTH.shape, 1.5, np.float16)).extract_mesh().vertices
    for volume in (fused(device, millimetres), fused(device, 5 * millimetres, depth_scale=5000)):
        np.testing.assert_allclose(volume.extract_mesh().vertices, metres, atol=1e-4)


@pytest.mark.parametrize(
    "arguments",
    [
        {"mask": LEFT},
        {"depth": np.ma.masked_array(DEPTH, ~LEFT)},
        {"mask": LEFT.astype(np.uint8)},
        {"mask": 7 * LEFT[None]},
        {"mask": LEFT.tolist()},
        {"weight": LEFT.astype(np.float32)},
        {"weight": 255 * LEFT.astype(np.uint8)},
    ],
)
def test_masks_and_weights_leave_pixels_out(device, arguments):
    assert_same_map(fused(device, **arguments), fused(device, np.where(LEFT, DEPTH, np.nan)))


def test_a_cropped_image_is_taken_once_that_is_said(device):
    mesh = fused(device, DEPTH[:, :30], cropped=True).extract_mesh()
    assert len(mesh.vertices) > 500
    assert np.abs(distance_to_wall(mesh.vertices)).max() < 0.15 * VOXEL


def test_overshoot_and_highlights_are_no_wrong_scale(device):
    color = 1.1 * COLOR / 255 - 0.05
    color[:12, :20] = 100
    assert fused(device, color=color).block_count > 0


def test_weights_are_fractions_of_an_observation(device):
    volume = fused(device, weight=np.broadcast_to(0.25, DEPTH.shape))
    np.testing.assert_array_equal(
        4 * volume.export_voxels().weights, fused(device).export_voxels().weights
    )


@pytest.mark.parametrize("gather", [list, np.stack])
def test_a_batch_equals_its_frames_one_by_one(device, gather):
    depths, colors = [DEPTH, DEPTH * 1.01, DEPTH * 2], [COLOR, COLOR // 2, COLOR // 3]
    cameras, poses = [K, K * [[1.1], [1], [1]], K], [shifted(0.1 * i) for i in range(3)]
    single = voxweld.Volume(VOXEL, device=device)
    for depth, color, camera, pose in zip(depths, colors, cameras, poses, strict=True):
        single.integrate(depth, camera, pose, color=color, mask=LEFT)
    batch = voxweld.Volume(VOXEL, device=device)
    result = batch.integrate(
        gather(depths), gather(cameras), gather(poses), color=gather(colors), mask=LEFT
    )
    assert result.readings == 3 * LEFT.sum()
    assert_same_map(batch, single)


@pytest.mark.parametrize("name", ["integrate", "remove", "track"])
def test_each_call_shows_a_frames_keywords_and_refuses_others(name):
    volume = fused("cpu")
    method = getattr(voxweld.Scanner(volume) if name == "track" else volume, name)
    assert inspect.signature(method).parameters["depth_scale"].default is None
    assert "depth_scale: Depth units per metre" in pydoc.render_doc(method)
    with pytest.raises(TypeError, match=rf"{name}\(\) got an unexpected .* 'colour'; .* color, "):
        method(DEPTH, K, colour=None)


TWO = np.stack([POSE, POSE])
REFUSALS = [
    ({"depth": None}, TypeError, "depth is None, but must be an array"),
    ({"depth": "depth.png"}, TypeError, "depth is of type str, but must be an array"),
    ({"depth": DEPTH.astype(np.int32)}, ValueError, "depth is int32, but must be uint16 or floats"),
    ({"depth": DEPTH.astype(np.uint8)}, ValueError, "depth is uint8, but must be uint16"),
    ({"depth": DEPTH.astype(complex)}, TypeError, "depth is an array of complex128"),
    ({"depth": DEPTH.ravel()}, ValueError, "depth has shape (3072,), but must be (H, W)"),
    ({"depth": DEPTH[:0]}, ValueError, "depth has shape (0, 64)"),
    ({"depth": np.stack([DEPTH] * 2)}, ValueError, "a batch needs a pose per image"),
    ({"color": COLOR[..., :2]}, ValueError, "color has shape (48, 64, 2), but must be (H, W, C)"),
    ({"color": COLOR.astype(int)}, ValueError, "color is int64, but must be uint8 or floats"),
    ({"weight": LEFT[1:]}, ValueError, "weight is 64x47, but must have the depth's size, 64x48"),
    ({"mask": LEFT[0]}, ValueError, "mask has shape (64,)"),
    ({"mask": LEFT[1:]}, ValueError, "mask is 64x47, but must have the depth's size, 64x48"),
    ({"mask": LEFT, "weight": LEFT}, TypeError, "either weight or mask"),
    ({"intrinsics": None}, TypeError, "intrinsics is missing"),
    ({"intrinsics": K.T}, ValueError, "[0, 0, 1]]: the matrix is transposed"),
    ({"intrinsics": K[:2]}, ValueError, "intrinsics has shape (2, 3), but must be a 3x3"),
    ({"intrinsics": K / [[64], [48], [1]]}, ValueError, "they are in pixels"),
    ({"intrinsics": POSE, "pose": K}, ValueError, "intrinsics is [[0, 0, 1], "),
    ({"pose": POSE.T}, ValueError, "camera_to_world: the pose's last row"),
    ({"pose": POSE.T}, ValueError, "the matrix is transposed"),
    ({"pose": POSE * [2, 2, 2, 1]}, ValueError, "not rigid: it scales"),
    ({"pose": POSE * [1, -1, 1, 1]}, ValueError, "not rigid: it mirrors"),
    ({"pose": POSE * np.nan}, ValueError, "not finite"),
    ({"pose": np.eye(5)}, ValueError, "camera_to_world has shape (5, 5), but must be a 4x4"),
    ({"pose": np.eye(4, dtype=bool)}, ValueError, "camera_to_world is bool, but must be floats"),
    ({"pose": None}, TypeError, "camera_to_world or world_to_camera, but got neither"),
    ({"world_to_camera": POSE}, TypeError, "but got both"),
    ({"pose": None, "world_to_camera": POSE.T}, ValueError, "world_to_camera: the pose's"),
    ({"pose": TWO}, ValueError, "depth has shape (48, 64), but 2 poses need"),
    ({"pose": TWO, "depth": [DEPTH] * 3}, ValueError, "depth has 3 images, but there are 2 poses"),
    ({"pose": [POSE, POSE.T], "depth": [DEPTH] * 2}, ValueError, "camera_to_world[1]: "),
    ({"depth_scale": "mm"}, TypeError, "depth_scale is 'mm', but must be a number"),
    ({"depth_scale": 0}, ValueError, "depth_scale is 0, but must be a positive"),
    ({"depth": DEPTH[::2, ::2]}, ValueError, "for an image of about 64x48, but it is 32x24"),
    ({"intrinsics": K * [[0.5], [0.5], [1]]}, ValueError, "or set cropped"),
    ({"intrinsics": K * [[848 / 640], [1], [1]]}, ValueError, "scale them with the image"),
    ({"color": COLOR.repeat(2, 0), "color_intrinsics": K}, ValueError, "color_intrinsics cx="),
    ({"depth": -DEPTH}, ValueError, "depth is negative"),
    ({"depth": np.where(LEFT, np.inf, -DEPTH)}, ValueError, "depth is negative"),
    ({"color": COLOR.astype(np.float32)}, ValueError, "divide by 255"),
    ({"color": COLOR / 127.5 - 1}, ValueError, "undo their normalisation"),
    ({"weight": 255.0 * LEFT}, ValueError, "weight holds floats such as 255"),
    ({"weight": LEFT.astype(np.uint8)}, ValueError, "full weight is 255"),
    ({"weight": 2 * LEFT.astype(np.uint8)}, ValueError, "full weight is 255"),
    ({"pose": TWO, "depth": [DEPTH, -DEPTH]}, ValueError, "depth is negative"),
    ({"max_depth": -1}, ValueError, "max_depth is -1"),
]


@pytest.mark.parametrize(("arguments", "kind", "message"), REFUSALS)
def test_an_error_names_the_argument_and_fuses_nothing(arguments, kind, message):
    given = {"depth": DEPTH, "intrinsics": K, "pose": POSE} | arguments
    volume = voxweld.Volume(VOXEL, device="cpu")
    with pytest.raises(kind, match=re.escape(message)):
        volume.integrate(camera_to_world=given.pop("pose"), **given)
    assert volume.block_count == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: voxweld.Volume(-1), "voxel_size is -1"),
        (lambda _: voxweld.Volume("fine"), "voxel_size is 'fine', but must be a number"),
        (lambda _: voxweld.Volume(device="gpu"), "device is 'gpu', but must be auto, cpu"),
        (lambda _: voxweld.Volume(threads=1.5), "threads is 1.5, but must be a whole number"),
        (lambda volume: volume.query(np.zeros((3, 2))), "points has shape (3, 2)"),
        (lambda volume: volume.raycast(K, POSE, width=-1, height=1), "width is -1"),
        (lambda volume: volume.raycast(None, POSE, width=1, height=1), "intrinsics is"),
        (lambda volume: volume.extract_mesh(output="tf"), "output is 'tf', but must be one of"),
        (lambda volume: volume.extract_mesh().save("wall.xyz"), "wall.xyz"),
        (lambda volume: volume.merge("wall.vxw"), "other is a str"),
        (lambda _: voxweld.Scanner(None), "must be a voxweld.Volume"),
    ],
)
def test_other_calls_name_their_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        call(fused("cpu"))
