"""The check of depth, intrinsics and poses against each other."""

import json

import numpy as np
import pytest
from command import COARSE, content, frame_file, fuse, true_poses, voxweld
from PIL import Image


@pytest.fixture
def inverted(scan):
    np.savetxt("inverted.txt", np.linalg.inv(true_poses(scan)).reshape(-1, 16))
    return "--poses", "inverted.txt"


def test_a_right_scan_is_left_as_it_is(scan):
    run = fuse(scan, "-o", "checked.ply")
    assert (run["corrections"], run["pose_convention"]) == ([], "camera-to-world")
    assert 0 < run["disagreement"] < 0.005
    assert fuse(scan, "-o", "unchecked.ply", "--no-check")["disagreement"] is None
    assert content("checked.ply") == content("unchecked.ply")


def test_a_correction_is_made_and_told(scan, inverted):
    run = fuse(scan, *inverted, "--trajectory", "path.txt")
    np.testing.assert_allclose(
        np.loadtxt("path.txt")[:, 1:4], true_poses(scan)[:, :3, 3], atol=1e-5
    )
    (correction,) = run["corrections"]
    assert run["pose_convention"] == "world-to-camera" and "world-to-camera" in correction
    assert correction in run["text"] and correction in voxweld("info", scan, *inverted)
    assert fuse(scan, *inverted, "--pose-convention", "world-to-camera")["corrections"] == []


def test_a_refusal_names_the_flags(scan, inverted):
    text = voxweld("info", scan, *inverted, "--pose-convention", "opengl", status=1)
    assert "give --pose-convention world-to-camera" in text and "--no-check" in text
    assert "w-first" in voxweld("info", scan, "--pose-convention", "c2w", status=2)


def test_a_report_in_the_scans_folder_is_no_calibration(own_scan):
    for scale in (("--no-check", "--depth-scale", 2000), ()):
        voxweld("fuse", own_scan, *COARSE, "--report", own_scan / "report.json", *scale)
    assert json.loads(content(own_scan / "report.json"))["depth_scale"] == 1000


def test_masks_are_used_unless_declined(own_scan):
    whole = fuse(own_scan)["triangles"]
    for number in range(len(true_poses(own_scan))):
        Image.fromarray(np.array([[255, 0]], np.uint8)).save(
            frame_file(own_scan, number, "mask.png")
        )
    masked = fuse(own_scan)
    assert masked["triangles"] < 0.9 * whole and "mask.png" in masked["text"]
    assert fuse(own_scan, "--no-masks")["triangles"] == whole
