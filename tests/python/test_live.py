"""The view, and a camera that librealsense's software device records and its playback replays."""

import json
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyrealsense2 as rs
import pytest
from rerun.chunk import RrdReader
from scenes import SCAN_FRAMES, command

import voxweld

DEPTH_UNIT = 0.00025
COLOR_SHIFT = 6


def record(scan, file, numbers, seconds_apart):
    """It stands still, since playback may drop any frame. Its colour has a lens of its own."""
    source = next(iter(voxweld.open_scan(scan)))
    (height, width), k = source.depth.shape, source.intrinsics
    device, sensors = rs.software_device(), []
    for kind, form, size, shift in [
        (rs.stream.depth, rs.format.z16, 2, 0),
        (rs.stream.color, rs.format.rgb8, 3, COLOR_SHIFT),
    ]:
        stream, lens = rs.video_stream(), rs.intrinsics()
        lens.width, lens.height, lens.model = width, height, rs.distortion.inverse_brown_conrady
        lens.fx, lens.fy, lens.ppx, lens.ppy = k[0, 0], k[1, 1], k[0, 2] + shift, k[1, 2]
        stream.type, stream.fmt, stream.bpp, stream.intrinsics = kind, form, size, lens
        stream.width, stream.height, stream.fps, stream.index, stream.uid = (
            width,
            height,
            30,
            0,
            size,
        )
        sensor = device.add_sensor(kind.name)
        sensors.append((sensor, sensor.add_video_stream(stream), size))
    sensors[0][0].add_read_only_option(rs.option.depth_units, DEPTH_UNIT)
    motion = rs.extrinsics()
    motion.rotation, motion.translation = np.eye(3).ravel(), [0, 0, 0]
    sensors[0][1].register_extrinsics_to(sensors[1][1], motion)

    recorder = rs.recorder(str(file), device)
    for sensor, profile, _ in sensors:
        sensor.open(profile)
        sensor.start(lambda _: None)
    for step, number in enumerate(numbers):
        depth = np.round(source.depth / DEPTH_UNIT).astype(np.uint16)
        images = depth, np.roll(source.color, COLOR_SHIFT, 1)
        for (sensor, profile, size), image in zip(sensors, images, strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.bpp, frame.stride = image.view(np.uint8), size, width * size
            frame.timestamp, frame.domain = 1000 * step / 30, rs.timestamp_domain.hardware_clock
            frame.frame_number, frame.depth_units = number, DEPTH_UNIT
            frame.profile = profile.as_video_stream_profile()
            sensor.on_video_frame(frame)
        time.sleep(seconds_apart)
    for sensor, _, _ in sensors:
        sensor.stop()
        sensor.close()
    del recorder
    return source


def test_a_camera_gives_the_scans_surface_and_colours(scan):
    first = record(scan, "a.db3", range(1, 61, 3), 0.15)
    outputs = "--save-map", "a.vxw", "--report", "a.json", "--world", "first-camera"
    assert "Dropped" in command("fuse", "realsense:a.db3", "--voxel", 0.02, *outputs)
    report = json.loads(Path("a.json").read_text())
    assert report["depth_scale"] == 4000 and report["lost"] == 0 and report["fused"] >= 2
    assert report["dropped_frames"] >= 2 * (report["fused"] - 1)

    view = voxweld.Volume.load("a.vxw").raycast(first.intrinsics, np.eye(4), width=160, height=120)
    seen = view.depth > 0
    assert seen.mean() > 0.7 and np.median(np.abs(view.depth - first.depth)[seen]) < 0.02
    errors = [
        np.abs(view.colors.astype(int) - np.roll(first.color, shift, 1))[seen].mean()
        for shift in (0, COLOR_SHIFT)
    ]
    assert errors[0] < 0.7 * errors[1]


def test_ctrl_c_ends_a_live_scan_whole(scan):
    record(scan, "a.db3", range(1, 81), 0.1)
    Path("a.ply").write_text("an earlier model")
    arguments = "fuse", "realsense:a.db3", "--voxel", "0.04", "-o", "a.ply", "--record", "a.rrd"
    with subprocess.Popen(
        [sys.executable, "-m", "voxweld", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as run:
        # The view's file shows when a frame has been tracked.
        while run.poll() is None and not has_tracked(Path("a.partial.rrd")):
            time.sleep(0.1)
        if run.poll() == 0:
            pytest.skip("the recording ended before the view had begun")
        run.send_signal(signal.SIGINT)
        said = run.communicate()[0]
    assert run.returncode == 0 and "interrupted" not in said, said
    assert Path("a.ply").read_bytes().startswith(b"ply")
    assert sorted(file.name for file in Path().iterdir()) == ["a.db3", "a.ply", "a.rrd"]


def has_tracked(file):
    return file.exists() and b"world/camera" in file.read_bytes()


def test_what_a_camera_cannot_do_is_refused():
    Path("a.db3").write_text("no recording")
    assert "realsense:a.db3: " in command("fuse", "realsense:a.db3", "-o", "a.ply", status=1)
    said = command("fuse", "realsense:a.db3", "-o", "a.ply", "--poses", "given", status=2)
    assert "--poses is not for a live camera" in said


def rows_of(file):
    rows = defaultdict(list)
    for chunk in RrdReader(file).stream():
        batch = chunk.to_record_batch()
        names = [name for name in batch.schema.names if name != "log_time"]
        rows[str(chunk.entity_path)] += batch.select(names).to_pylist()
    return rows


@pytest.mark.parametrize("mode", [("given",), ("track",), ("track", "--no-loop-closure")])
def test_a_recording_has_each_pose_and_ends_with_the_result(scan, mode):
    outputs = "--record", "a.rrd", "--save-map", "a.vxw", "--trajectory", "a.txt"
    command("fuse", scan, "--voxel", 0.04, "--poses", *mode, *outputs)
    rows = rows_of("a.rrd")
    poses = [row for row in rows["/world/camera"] if row.get("Transform3D:translation")]
    assert sorted(row["frame"] for row in poses) == list(range(SCAN_FRAMES))
    texts = [row["TextLog:text"][0] for row in rows["/status"]]
    assert "tracked" in texts and "finished" in texts
    line = max(rows["/world/path/0"], key=lambda row: row["frame"])["LineStrips3D:strips"][0]
    np.testing.assert_allclose(line, np.loadtxt("a.txt")[:, 1:4], atol=1e-5)
    patches = [own[0] for name, own in rows.items() if name.startswith("/world/mesh/")]
    triangles = sum(len(patch["Mesh3D:triangle_indices"]) for patch in patches)
    whole = len(voxweld.Volume.load("a.vxw").extract_mesh().triangles)
    # A single pass's map is turned upright as it is saved.
    assert triangles == pytest.approx(whole, rel=0.15 if len(mode) > 1 else 0)


def test_a_window_needs_a_display(scan, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    said = command("fuse", scan, "--view", "--record", "a.rrd", status=1)
    assert "--view: there is no display" in said and not list(Path().iterdir())
    assert "must end in .rrd" in command("fuse", scan, "--record", "a.ply", status=2)
