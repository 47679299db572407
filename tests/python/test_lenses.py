"""A box of a room, drawn through OpenCV's own lens models."""

import cv2
import numpy as np
import pytest
from forms import at, imwrite, write_json

import voxweld

WIDTH, HEIGHT, VOXEL = 320, 240, 0.02
HALF = np.array([1.203, 0.897, 1.104])
#: The focal length, the terms, and whether they are a fisheye's.
LENSES = {
    "pinhole": (160, [0, 0, 0, 0], False),
    "120 degrees": (131, [0.1, 0.002, 0.002, -0.001, 0, 0.28, 0.001, 0], False),
    "170 degrees": (110, [-0.02, 0.008, -0.002, 0.0003], True),
}
POSES = [np.eye(4) for _ in range(8)]
for i, pose in enumerate(POSES):
    pose[:3, :3] = cv2.Rodrigues(np.array([0.3 * (-1) ** i, 0.8 * i, 0.1]))[0]
    pose[:3, 3] = 0.2 * np.sin([i, 2 * i, 3 * i])


def camera(lens):
    focal, terms, fisheye = LENSES[lens]
    return np.array([[focal, 0, 161.2], [0, focal, 118.7], [0, 0, 1]]), np.float64(terms), fisheye


def paint(points):
    return 128 + 100 * np.sin(9 * points + 5 * points[..., ::-1])


def render(lens, pose):
    k, terms, fisheye = camera(lens)
    pixels = np.indices((WIDTH, HEIGHT), float).T.reshape(-1, 1, 2)
    until = (cv2.TERM_CRITERIA_COUNT, 60, 0)
    undistort = cv2.fisheye.undistortPoints if fisheye else cv2.undistortPoints
    slopes = undistort(pixels, k, terms, criteria=until).reshape(HEIGHT, WIDTH, 2)
    rays = np.dstack([slopes, np.ones((HEIGHT, WIDTH))]) @ pose[:3, :3].T
    depth = ((np.sign(rays) * HALF - pose[:3, 3]) / rays).min(2)
    if fisheye:
        depth[np.hypot(*(pixels[:, 0] - k[:2, 2]).T).reshape(depth.shape) > WIDTH / 2] = 0
    return depth.astype(np.float32), paint(pose[:3, 3] + depth[..., None] * rays).astype(np.uint8)


def errors(volume):
    """Of the surface, in voxels, and of its colours."""
    mesh = volume.extract_mesh()
    assert len(mesh.vertices) > 30_000
    distances = (np.abs(mesh.vertices) - HALF).max(1) / VOXEL
    return np.sqrt(np.mean(distances**2)), np.abs(mesh.colors - paint(mesh.vertices)).mean()


def fused(lens, device):
    k, terms, fisheye = camera(lens)
    volume = voxweld.Volume(VOXEL, device=device)
    for pose in POSES:
        depth, color = render(lens, pose)
        volume.integrate(depth, k, pose, color=color, distortion=terms, fisheye=fisheye)
    return volume


@pytest.mark.parametrize("lens", list(LENSES)[1:])
def test_a_lens_is_nearly_as_exact_as_a_pinhole(lens, device):
    pinhole, own = errors(fused("pinhole", device)), errors(fused(lens, device))
    assert own[0] < 1.5 * pinhole[0] and own[1] < 2 * pinhole[1]


@pytest.mark.parametrize("lens", list(LENSES)[1:])
def test_a_calibration_rectifies_as_opencv_does(lens):
    k, terms, fisheye = camera(lens)
    # Each pixel's depth is its column or its row.
    for i, ramp in enumerate(np.indices((WIDTH, HEIGHT)).transpose(0, 2, 1)):
        np.save(at(f"depth/{i}.npy"), np.float32(1 + ramp / 1000))
    model = "equidistant" if fisheye else "rational_polynomial"
    write_json("camera.json", {"K": k.tolist(), "D": terms.tolist(), "distortion_model": model})
    frames = list(voxweld.open_scan("scan"))
    maps = cv2.fisheye.initUndistortRectifyMap if fisheye else cv2.initUndistortRectifyMap
    u, v = maps(k, terms, np.eye(3), frames[0].intrinsics, frames[0].depth.shape[::-1], cv2.CV_32F)
    inside = (u >= 0) & (v >= 0) & (u <= WIDTH - 1) & (v <= HEIGHT - 1)
    for frame, theirs in zip(frames, (u, v), strict=True):
        assert np.abs(1000 * (frame.depth - 1) - theirs)[inside].max() < 0.01
    assert np.ptp(u[inside]) > 0.88 * WIDTH and np.ptp(v[inside]) > 0.98 * HEIGHT


def test_a_colour_camera_has_a_lens_of_its_own():
    k, terms, _ = camera("120 degrees")
    write_json("depth_camera.json", {"K": camera("pinhole")[0].tolist()})
    write_json("color_camera.json", {"K": k.tolist(), "D": terms.tolist()})
    np.save(at("poses.npy"), POSES)
    for i, pose in enumerate(POSES):
        np.save(at(f"depth/{i}.npy"), render("pinhole", pose)[0])
        imwrite(f"rgb/{i}.png", render("120 degrees", pose)[1])
    volume = voxweld.Volume(VOXEL, device="cpu")
    volume.integrate(list(voxweld.open_scan("scan")))
    assert errors(volume)[1] < 2 * errors(fused("pinhole", "cpu"))[1]


@pytest.mark.parametrize("tracker", [voxweld.Scanner, voxweld.Slam])
@pytest.mark.parametrize("lens", list(LENSES)[1:])
def test_a_lens_is_tracked(lens, tracker, device):
    k, terms, fisheye = camera(lens)
    scanner = tracker(voxweld.Volume(VOXEL, device=device))
    for step in range(4):
        moved = np.eye(4) + 0.02 * step * np.eye(4, k=3)
        depth, _ = render(lens, POSES[1] @ moved)
        result = scanner.track(depth, k, distortion=terms, fisheye=fisheye)
    np.testing.assert_allclose(result.camera_to_world, moved, atol=0.003)


@pytest.mark.parametrize("terms", [[np.nan], [-5], [0] * 11 + [0.1]])
def test_a_wrong_lens_is_named(terms):
    depth, k = np.ones((HEIGHT, WIDTH)), camera("pinhole")[0]
    with pytest.raises(ValueError, match="distortion"):
        voxweld.Volume(device="cpu").integrate(depth, k, np.eye(4), distortion=terms)
