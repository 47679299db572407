"""What the command says of how tracking went."""

import os

import numpy as np
import pytest
from command import COARSE, FRAMES, HEIGHT, WIDTH, blank, frame_file, fuse, voxweld
from PIL import Image


def save_depth(scan, number, millimetres):
    depth = np.broadcast_to(millimetres, (HEIGHT, WIDTH)).astype(np.uint16)
    Image.fromarray(depth).save(frame_file(scan, number, "depth.png"))


def test_a_good_scan_reports_each_fit_and_no_warning(scan):
    run = fuse(scan, "--poses", "track")
    assert run["warnings"] == [] and len(run["tracking"]) == FRAMES
    for fit in run["tracking"][1:]:
        assert fit["status"] == "tracked" and fit["moving_share"] == 0
        assert fit["inlier_share"] > 0.9 and 0 < fit["residual"] < 0.02


def test_lost_stretches_are_listed(own_scan):
    blank(own_scan, [3, 4, 8])
    run = fuse(own_scan, "--poses", "track", "--trajectory", "path.txt")
    assert (run["frames"], run["fused"], run["lost"]) == (FRAMES, FRAMES - 3, 3)
    assert run["lost_stretches"] == [
        {"first": 3, "last": 4, "frames": 2},
        {"first": 8, "last": 8, "frames": 1},
    ]
    assert "frames 3 to 4, 8" in run["text"]
    assert set(range(FRAMES)) - set(np.loadtxt("path.txt")[:, 0]) == {3, 4, 8}
    assert "the tracker lost 3 of" in run["warnings"][0]
    assert [fit["frame"] for fit in run["tracking"]] == list(range(FRAMES))
    statuses = [fit["status"] for fit in run["tracking"]]
    assert statuses[:6] == ["started", "tracked", "tracked", "no_depth", "no_depth", "tracked"]


def test_strict_fails_on_a_lost_frame(own_scan):
    noise = np.random.default_rng(0).integers(500, 900, (HEIGHT // 8, WIDTH // 8), np.uint16)
    Image.fromarray(noise.repeat(8, 0).repeat(8, 1)).save(frame_file(own_scan, 5, "depth.png"))
    flags = ["--poses", "track", "-o", "mesh.ply"]
    text = voxweld("fuse", own_scan, *COARSE, *flags, "--strict", status=1)
    assert "frame-000005.depth.png: the tracker lost the camera" in text
    assert os.listdir() == ["scan"]
    assert fuse(own_scan, *flags)["lost"] == 1


def test_losing_most_frames_warns_with_advice(own_scan):
    blank(own_scan, range(3, FRAMES))
    run = fuse(own_scan, "--poses", "track")
    assert f"warning: the tracker lost 9 of {FRAMES} frames" in run["text"]
    assert "--poses given" in run["warnings"][0] and "--intrinsics" in run["warnings"][0]


def test_a_long_degenerate_stretch_warns(own_scan):
    for file in own_scan.glob("frame-*"):
        file.unlink()
    for number in range(20):
        save_depth(own_scan, number, 1500)
    (warning,) = fuse(own_scan)["warnings"]
    assert "frames 1 to 19 show too little shape" in warning


def test_a_large_thing_that_is_found_moving_all_at_once_warns(own_scan):
    for number in range(6, FRAMES):
        depth = np.array(Image.open(frame_file(own_scan, number, "depth.png")))
        depth[:, 60:100] = 700
        save_depth(own_scan, number, depth)
    run = fuse(own_scan, "--poses", "track")
    assert run["tracking"][6]["moving_share"] > 0.2
    assert "at frame 6" in run["warnings"][-1] and "all at once" in run["warnings"][-1]


def test_depth_that_is_bent_anew_in_each_frame_warns_of_a_poor_fit(own_scan):
    waves = np.arange(WIDTH) / 2.4 + np.arange(HEIGHT)[:, None] / 3.4
    for number in range(FRAMES):
        depth = np.array(Image.open(frame_file(own_scan, number, "depth.png")))
        save_depth(own_scan, number, depth * (1 + 0.06 * np.sin(waves + 2 * number)))
    assert "fit the model poorly" in fuse(own_scan, "--poses", "track")["warnings"][-1]


@pytest.mark.parametrize(("flags", "lost"), [([], 1), (["--no-loop-closure"], 3)])
def test_a_poor_first_frame_is_given_up_and_counts_as_lost(own_scan, flags, lost):
    save_depth(own_scan, 0, 350)
    run = fuse(own_scan, "--poses", "track", "--trajectory", "path.txt", *flags)
    assert run["lost_stretches"] == [{"first": 0, "last": lost - 1, "frames": lost}]
    assert [fit["status"] for fit in run["tracking"][: lost + 1]] == ["lost"] * lost + ["started"]
    assert np.loadtxt("path.txt")[:, 0].tolist() == list(range(lost, FRAMES))
    assert run["fused"] == FRAMES - lost and run["ate_cm"] < 2
