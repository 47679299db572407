"""The check of depth, intrinsics and poses against each other."""

import numpy as np
import pytest

import voxweld

OPENGL = np.diag([1, -1, -1, 1])


@pytest.fixture
def arrays(scan):
    depths, _, cameras, poses = zip(*voxweld.open_scan(scan), strict=True)
    return np.stack(depths), cameras[0], np.stack(poses)


def test_right_arrays_pass_as_they_are(arrays):
    result = voxweld.check_frames(*arrays)
    assert (result.corrections, result.depth_scale) == ([], 1)
    assert result.pose_convention == "camera-to-world" and 0 < result.disagreement < 0.005
    np.testing.assert_array_equal(result.camera_to_world, arrays[2])


def test_another_convention_and_unit_are_corrected_with_warnings(arrays):
    depths, camera, poses = arrays
    with pytest.warns(voxweld.ScanWarning) as caught:
        result = voxweld.check_frames(list(1000 * depths), camera, np.linalg.inv(poses @ OPENGL))
    assert [str(warning.message) for warning in caught] == result.corrections
    assert (result.pose_convention, result.depth_scale) == ("world-to-camera,opengl", 1000)
    np.testing.assert_allclose(result.camera_to_world, poses, atol=1e-9)


def test_what_is_stated_or_cannot_be_corrected_raises(arrays):
    depths, camera, poses = arrays
    with pytest.raises(voxweld.Error, match="give pose_convention camera-to-world,opengl"):
        voxweld.check_frames(depths, camera, poses @ OPENGL, pose_convention="opencv")
    with pytest.raises(voxweld.Error, match="focal length"):
        voxweld.check_frames(depths, camera @ np.diag([0.7, 0.7, 1]), poses)
    hidden = np.zeros(depths[0].shape, bool)
    assert voxweld.check_frames(depths, camera, poses[::-1], mask=hidden).disagreement is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"poses": np.eye(4)}, "poses has shape"),
        ({"depth": np.ones((3, 4, 4))}, "depth has shape"),
        ({"depth": np.ones((24, 4, 4), np.uint8)}, "uint16"),
        ({"intrinsics": (0, 0, 1, 1)}, "intrinsics"),
        ({"depth_scale": 0}, "depth_scale"),
        ({"pose_convention": "c2w"}, "pose convention"),
    ],
)
def test_wrong_arguments_are_named(arrays, change, message):
    arguments = dict(zip(("depth", "intrinsics", "poses"), arrays, strict=True))
    with pytest.raises(ValueError, match=message):
        voxweld.check_frames(**arguments | change)


def test_open_scan_makes_the_same_check(scan, arrays):
    poses = arrays[2]
    np.savetxt("poses.txt", (poses @ OPENGL).reshape(-1, 16))
    with pytest.warns(voxweld.ScanWarning, match="opengl"):
        opened = voxweld.open_scan(scan, poses_file="poses.txt")
    assert opened.info.pose_convention == "camera-to-world,opengl"
    np.testing.assert_allclose([frame.camera_to_world for frame in opened], poses, atol=1e-9)
    stated = voxweld.open_scan(scan, poses_file="poses.txt", pose_convention="opengl")
    assert stated.info.corrections == []
    with pytest.raises(voxweld.Error, match="check=False"):
        voxweld.open_scan(scan, depth_scale=5000)
    assert voxweld.open_scan(scan, depth_scale=5000, check=False).info.disagreement is None
