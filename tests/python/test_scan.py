"""Scans on disk, tracking, and the command that comes with the package."""

import dataclasses
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scenes import SCAN_FRAMES, assert_same_map, command

import voxweld


def test_frames_hold_what_the_files_do(scan):
    opened = voxweld.open_scan(scan, frames=slice(2, 9, 3))
    info = opened.info
    assert (info.total_frames, info.selected_frames) == (SCAN_FRAMES, 3)
    assert (info.width, info.height, info.has_color, info.has_poses) == (160, 120, True, True)
    frames = list(opened)
    assert [frame.position for frame in frames] == [frame.position for frame in opened] == [2, 5, 8]
    depth, color, camera, pose = frames[1]
    assert frames[1].name == "frame-000005.depth.png"
    assert (depth.dtype, color.dtype, color.shape) == (np.float32, np.uint8, (120, 160, 3))
    np.testing.assert_allclose(depth, frames[1].raw_depth / 1000, rtol=1e-6)
    np.testing.assert_allclose(camera, np.loadtxt(scan / "camera-intrinsics.txt"))
    np.testing.assert_allclose(pose, np.loadtxt(scan / "frame-000005.pose.txt"), atol=1e-6)


def first_frame_with(scan, **fields):
    return dataclasses.replace(next(iter(voxweld.open_scan(scan))), **fields)


def whole_and_unpacked(frame):
    whole, unpacked = (voxweld.Volume(0.02, device="cpu") for _ in range(2))
    whole.integrate(frame)
    depth, color, camera, pose = frame
    unpacked.integrate(depth, camera, pose, color=color)
    return whole, unpacked


def test_unpacking_keeps_a_mask_and_tells_of_graded_confidence(scan):
    weight = np.zeros((120, 160), np.uint8)
    weight[:, 50:] = 255
    assert_same_map(*whole_and_unpacked(first_frame_with(scan, weight=weight)))
    with pytest.warns(voxweld.ScanWarning, match="pass the frame whole") as caught:
        depth, *_ = first_frame_with(scan, weight=weight // 2)
    assert caught[0].filename == __file__
    assert not depth[:, :50].any()


def test_unpacking_keeps_a_colour_camera_or_refuses(scan):
    rows, columns = np.indices((240, 320))
    ramps = np.dstack([columns * 0.79, rows, rows]).astype(np.uint8)
    wide = np.array([[200, 0, 170], [0, 210, 110], [0, 0, 1.0]])
    volumes = whole_and_unpacked(first_frame_with(scan, color=ramps, color_intrinsics=wide))
    whole, unpacked = (volume.extract_mesh().colors.astype(int) for volume in volumes)
    assert np.quantile(np.abs(whole - unpacked), 0.99) <= 2

    apart = np.eye(4)
    apart[0, 3] = 0.05
    for other_view in ({"color_intrinsics": wide * [[2], [2], [1]]}, {"depth_to_color": apart}):
        with pytest.raises(ValueError, match="pass the frame whole"):
            tuple(first_frame_with(scan, color=ramps, **other_view))


def test_options_replace_the_scans_own(scan):
    options = {"intrinsics": (100, 101, 80, 60), "depth_scale": 2000, "color": False}
    frame = next(iter(voxweld.open_scan(scan, check=False, **options)))
    assert frame.intrinsics.tolist() == [[100, 0, 80], [0, 101, 60], [0, 0, 1]]
    assert (frame.depth_scale, frame.color) == (2000, None)


def test_a_faulty_frame_is_skipped_with_a_warning_unless_strict(damaged_scan):
    opened = voxweld.open_scan(damaged_scan)
    with pytest.warns(voxweld.ScanWarning, match="skipped frame-000005"):
        assert len(list(opened)) == SCAN_FRAMES - 1
    assert [(problem.position, problem.skipped) for problem in opened.problems] == [(5, True)]
    with pytest.raises(voxweld.Error, match="frame-000005"):
        list(voxweld.open_scan(damaged_scan, strict=True))


def test_advice_names_arguments_and_not_flags(scan):
    with pytest.raises(voxweld.Error, match="absent"):
        voxweld.open_scan("absent")
    Path("plain").mkdir()
    Path("plain/0.png").symlink_to(scan / "frame-000000.depth.png")
    with pytest.raises(voxweld.Error, match=r"intrinsics=\(fx, fy, cx, cy\)") as caught:
        voxweld.open_scan("plain")
    assert " --" not in str(caught.value)
    (frame,) = voxweld.open_scan("plain", intrinsics=(130, 130, 80, 60), depth_scale=1000)
    with pytest.raises(ValueError, match=r"0\.png has no pose"):
        voxweld.Volume(device="cpu").integrate(frame)


@pytest.mark.parametrize("name", ["a --frames b", "depth_scale {}", os.fsdecode(b"\xff\x01")])
def test_a_files_name_is_not_taken_for_an_option(scan, name):
    Path(name).mkdir()
    Path(name, "0.png").symlink_to(scan / "frame-000000.depth.png")
    with pytest.raises(voxweld.Error) as caught:
        voxweld.open_scan(name)
    advice = "the scan has no intrinsics; give intrinsics=(fx, fy, cx, cy)"
    assert str(caught.value) == f"{Path(name).absolute()}: {advice}"


def test_warnings_name_arguments(scan):
    poses = np.array([frame.camera_to_world for frame in voxweld.open_scan(scan)])
    poses[:, :3, 3] *= 2.5
    np.savetxt("poses.txt", poses.reshape(-1, 16))
    with pytest.warns(voxweld.ScanWarning, match="give depth_scale if"):
        voxweld.open_scan(scan, poses="optional", poses_file="poses.txt")


def test_the_defaults_give_the_commands_map(scan, device):
    command("fuse", scan, "--device", device, "--save-map", "command.vxw")
    volume = voxweld.Volume(device=device)
    volume.integrate(list(voxweld.open_scan(scan)))
    assert_same_map(volume, voxweld.Volume.load("command.vxw", device="cpu"))


def test_the_scanner_follows_the_camera_and_reports_a_blank_frame(scan, device):
    scanner = voxweld.Scanner(voxweld.Volume(0.02, device=device))
    first, *others = voxweld.open_scan(scan)
    started = scanner.track(first, hint=first.camera_to_world)
    assert started.status == "started"
    np.testing.assert_allclose(started.camera_to_world, first.camera_to_world)
    for depth, color, camera, truth in others:
        result = scanner.track(depth, camera, color=color)
        assert result.status in ("tracked", "degenerate")
        assert result.inlier_share > 0.5 > result.residual > 0
        np.testing.assert_allclose(result.camera_to_world, truth, atol=0.03)
    blank = scanner.track(np.zeros_like(first.depth), first.intrinsics)
    assert (blank.status, blank.camera_to_world, blank.fusion.readings) == ("no_depth", None, 0)


def test_a_gap_in_the_frames_own_times_makes_the_scanner_prove_its_place(scan):
    scanner = voxweld.Scanner(voxweld.Volume(0.02, device="cpu"))
    frames = list(voxweld.open_scan(scan))
    assert [scanner.track(frame).moving_share for frame in frames[:10]] == [0] * 10
    later = [dataclasses.replace(frame, timestamp=frame.timestamp + 100) for frame in frames[10:13]]
    assert [scanner.track(frame).status for frame in later] == ["lost", "lost", "relocalized"]
    assert scanner.track(frames[13], timestamp=1000).status == "lost"


def test_the_command_keeps_its_exit_statuses():
    assert voxweld.__version__ in command("--version")
    assert "absent" in command("fuse", "absent", "-o", "mesh.ply", status=1)
    assert "--wrong" in command("fuse", "scan", "--wrong", status=2)


def test_ctrl_c_stops_the_command():
    arguments = ["-m", "voxweld", "simulate", "long", "--frames", "100000", "--size", "64x48"]
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE) as process:
        try:
            while process.poll() is None and not any(Path().rglob("*.png")):
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode != 0
    assert b"Traceback" not in errors
