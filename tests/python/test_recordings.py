"""Bags, videos and Record3D's files give the clean scan's mesh. Their own libraries write them."""

import json
import os
import subprocess
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import av
import lzfse
import numpy as np
import pytest
from bags import BagWriter
from forms import START, STEP, at, encoded, metres, quaternion
from scenes import command

import voxweld

OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
MOUNT = np.eye(4) + 0.3 * np.eye(4, k=3)


def write_bag(clean, form, depth="16UC1", color="rgb8", poses="tf", frame="optical", damaged=None):
    bag = BagWriter(form)
    bag.tf("/tf_static", START, "base", "camera_link", MOUNT)
    bag.tf("/tf_static", START, "camera_link", "optical", OPTICAL)
    for name in ("depth", "color"):
        bag.info(f"/camera/{name}/camera_info", frame, clean)
    for i, raw, rgb, pose in clean:
        time = START + i * STEP
        pixels = (
            metres(raw)
            if depth.startswith("32")
            else raw.astype(">u2")
            if depth == "16UC1"
            else raw
        )
        bag.image("/camera/depth/image", time, frame, pixels, depth, 99 if i == damaged else None)
        bag.image(
            "/camera/color/image",
            time + 10**6,
            frame,
            rgb[..., :: -1 if color == "bgr8" else 1],
            color,
        )
        bag.image("/camera/infra/image", time, frame, raw // 9, "16UC1")
        base = pose @ np.linalg.inv(MOUNT @ OPTICAL)
        # Halfway between the two is the pose.
        for sign in (-1, 1):
            moved, when = base + sign * 0.01 * np.eye(4, k=3), time + sign * 5_000_000
            bag.tf("/tf", when, "odom", "base", moved) if poses == "tf" else bag.odometry(
                when, moved
            )
    bag.writer.close()
    return bag.path


@pytest.mark.parametrize(
    ("form", "settings"),
    [
        ("ros1", {}),
        ("ros1", {"depth": "16UC1; compressedDepth png", "color": "rgb8; png compressed bgr8"}),
        ("SQLITE3", {"depth": "32FC1", "color": "bgr8", "poses": "odometry"}),
        ("MCAP", {"depth": "32FC1; compressedDepth png", "frame": "camera_link"}),
    ],
)
def test_bags(clean, form, settings):
    path = write_bag(clean, form, **settings)
    # Inverse depth in 16 bits is not exact.
    tolerance = 1e-3 if "32FC1;" in settings.get("depth", "") else 2e-4
    scan = clean.assert_same(path, tolerance=tolerance)
    assert next(iter(scan)).timestamp == START / 1e9
    if form != "ros1":
        clean.assert_same(next(Path(path).glob("a.[dm]*")), tolerance=tolerance)


def test_the_command_takes_a_bag_and_never_replaces_it(clean):
    path = write_bag(clean, "ros1")
    assert "/camera/depth/image, with poses from tf" in command("info", path)
    flags = ("--poses", "track", "--voxel", 0.04, "--report", "a.json")
    command("fuse", path, *flags, "--depth", "camera/depth/image")
    assert json.loads(Path("a.json").read_text())["ate_cm"] < 1
    run = [sys.executable, "-m", "voxweld", "fuse", path, "--save-map", path]
    assert "would replace" in subprocess.run(run, capture_output=True, text=True).stderr
    with pytest.raises(voxweld.Error, match="no images on /d; it has them on: /camera/color"):
        voxweld.open_scan(path, depth_files="/d")


def test_a_damaged_message_costs_its_frame(clean):
    path = write_bag(clean, "ros1", damaged=2)
    with pytest.warns(voxweld.ScanWarning, match="066000000.png: the message is damaged"):
        assert len(list(voxweld.open_scan(path))) == len(clean.poses) - 1
    Path(path).write_bytes(b"#ROSBAG V2.0\n")
    with pytest.raises(voxweld.Error, match=r"a\.bag: "):
        voxweld.open_scan(path)


def test_two_scans_of_one_bag_keep_their_own_topics_in_a_forked_child_too(clean):
    path = write_bag(clean, "ros1")
    depth = iter(voxweld.open_scan(path))
    infrared = voxweld.open_scan(path, depth_files="/camera/infra/image", check=False, quiet=True)
    np.testing.assert_array_equal(next(iter(infrared)).raw_depth, clean.depths[0] // 9)
    next(depth)

    def rest_is_right():
        rest = zip(depth, clean.depths[1:], strict=True)
        return all(np.array_equal(frame.raw_depth, raw) for frame, raw in rest)

    if os.fork() == 0:
        try:
            os._exit(not rest_is_right())
        finally:
            os._exit(1)
    assert rest_is_right() and os.wait()[1] == 0


@pytest.mark.parametrize("units", ["Depth Units", "Depth_Units"])
def test_realsenses_own_bag(clean, units):
    bag = BagWriter("ros1")
    depth, color = "/device_0/sensor_0/Depth_0", "/device_0/sensor_1/Color_0"
    bag.write(f"/device_0/sensor_0/option/{units}/value", 0, bag.make("std/Float32", 0.00025))
    for stream, offset in ((depth, np.eye(4)), (color, np.eye(4) + 1e-4 * np.eye(4, k=3))):
        bag.info(f"{stream}/info/camera_info", "", clean)
        bag.write(f"{stream}/tf/0", 0, bag.motion(offset))
    for i, raw, rgb, _ in clean:
        bag.image(f"{depth}/image/data", START + i * STEP, "0", 4 * raw, "mono16")
        bag.image(f"{color}/image/data", START + i * STEP, "0", rgb, "rgb8")
    bag.writer.close()
    clean.write_camera_and_poses()
    scan = clean.assert_same(bag.path, poses_file="scan/poses.txt")
    assert next(iter(scan)).depth_to_color[0, 3] == pytest.approx(1e-4)


def test_record3ds_file(clean):
    with zipfile.ZipFile("a.r3d", "w") as file:
        file.writestr("metadata", json.dumps(clean.record3d_metadata()))
        for i, raw, rgb, _ in clean:
            file.writestr(f"rgbd/{i}.depth", lzfse.compress(metres(raw).tobytes()))
            file.writestr(f"rgbd/{i}.conf", lzfse.compress(bytes([2]) * raw.size))
            file.writestr(f"rgbd/{i}.jpg", encoded(".jpg", rgb).tobytes())
    clean.assert_same("a.r3d", "Record3D", 4)
    zipfile.ZipFile("a.r3d").extractall("unzipped")
    clean.assert_same("unzipped", "Record3D", 4)


def test_stray_scanners_video_is_on_the_right_frame(clean):
    clean.write_images("depth/{:06}.png", None)
    np.savetxt(at("camera_matrix.csv"), clean.scaled(1920 / clean.width), delimiter=",")
    rows = [[i / 60, i, *pose[:3, 3], *quaternion(pose)] for i, _, _, pose in clean]
    header = "timestamp, frame, x, y, z, qx, qy, qz, qw"
    np.savetxt(at("odometry.csv"), rows, delimiter=", ", header=header, comments="")
    with av.open(str(at("rgb.mp4")), "w") as video:
        stream = video.add_stream("libx264", 60, {"crf": "2", "g": "5"})
        stream.width, stream.height, stream.pix_fmt = clean.width, clean.height, "yuv444p"
        for i, _, rgb, _ in clean:
            frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            # As the app does, which leaves the first picture outside the edit list.
            frame.pts, frame.time_base = i - 1, Fraction(1, 60)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    with av.open(str(at("rgb.mp4"))) as video:
        assert len(list(video.decode())) == len(clean.colors) - 1
    clean.assert_same(layout="Stray Scanner", color_error=2)
    for frame in voxweld.open_scan("scan", frames=slice(7, None, 2)):
        assert np.abs(frame.color.astype(int) - clean.colors[frame.position]).mean() < 2.5

    for name in ("odometry.csv", "camera_matrix.csv", *(f"depth/{i:06}.png" for i in range(9, 24))):
        at(name).unlink()
    np.savetxt(at("K.txt"), clean.K)
    with pytest.warns(voxweld.ScanWarning, match="24 pictures for 9 depth frames"):
        assert not voxweld.open_scan("scan").info.has_color
