"""Loop closure, segments and refined odometry."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from command import FRAMES, HEIGHT, WIDTH, content, frame_file, fuse, true_poses, voxweld
from PIL import Image

SIZE = ("--size", f"{WIDTH}x{HEIGHT}")
EVERY_THIRD = ("--poses", "track", "--frames", "::3")


@pytest.fixture(scope="module")
def lap(tmp_path_factory):
    """A walk that ends where it began."""
    folder = tmp_path_factory.mktemp("lap")
    voxweld("simulate", folder, "--frames", 240, *SIZE)
    return folder


def has_blue(picture):
    return (np.array(Image.open(picture)) == (0, 110, 255)).all(axis=2).any()


def test_a_return_to_the_start_is_a_loop_and_runs_repeat(lap):
    run = fuse(lap, *EVERY_THIRD, "-o", "a.ply", "--preview", "a.png", "--threads", 1)
    assert run["loops"][0]["to"] - run["loops"][0]["from"] > 160 and has_blue("a.png")
    assert (run["fused"], run["segments"], run["warnings"]) == (80, [], [])
    assert run["ate_cm"] < 1.5
    fuse(lap, *EVERY_THIRD, "-o", "b.ply", "--threads", 2)
    assert content("a.ply") == content("b.ply")


def test_the_single_pass_closes_no_loop(lap):
    run = fuse(lap, *EVERY_THIRD, "--no-loop-closure", "--preview", "a.png")
    assert (run["fused"], run["loops"]) == (80, []) and not has_blue("a.png")


def test_a_segment_that_never_joins_has_files_of_its_own(own_scan):
    voxweld("simulate", "other", "--frames", FRAMES, "--seed", 5, *SIZE)
    for number in range(FRAMES - 1):
        for ending in ("depth.png", "color.png", "pose.txt"):
            moved = frame_file(own_scan, FRAMES + number, ending)
            shutil.copy(frame_file("other", number, ending), moved)
    outputs = ["-o", "room.ply", "--trajectory", "path.txt", "--save-map", "room.vxw"]
    run = fuse(own_scan, "--poses", "track", "--no-check", *outputs)
    last = 2 * FRAMES - 2
    assert run["segments"] == [{"number": 1, "first": FRAMES, "last": last, "frames": FRAMES - 1}]
    assert (run["fused"], run["lost"]) == (FRAMES, FRAMES - 1)
    assert "segment 1, 11 frames from frame 12 to 22" in run["warnings"][-1]
    assert "room.segment-1.ply" in run["text"] and Path("room.segment-1.vxw").exists()
    assert len(trimesh.load("room.segment-1.ply").faces) > 1000
    assert np.loadtxt("path.segment-1.txt")[:, 0].tolist() == list(range(FRAMES, last + 1))

    fuse(own_scan, "--poses", "track", "--no-check", "--frames", f":{FRAMES}", "-o", "alone.ply")
    assert content("room.ply") == content("alone.ply")
    run = fuse(own_scan, "--poses", "track", "--frames", ":4", "-o", "room.ply")
    assert "room.segment-1.ply is left from an earlier run" in run["warnings"][0]

    before = content("path.segment-1.txt")
    flags = ["--reference", "path.segment-1.txt", "--trajectory", "path.txt"]
    run = fuse(own_scan, "--poses", "track", "--no-check", *flags, status=1)
    assert "name the same file" in run["errors"][-1] and content("path.segment-1.txt") == before


@pytest.mark.parametrize("scene", ["flat", "ring"])
def test_the_longer_simulated_walks_can_be_tracked(scene):
    voxweld("simulate", "scan", "--scene", scene, "--frames", 20, *SIZE)
    run = fuse("scan", "--poses", "track")
    assert run["fused"] == 20 and run["ate_cm"] < 2


def test_refine_takes_the_drift_out_of_poses_and_keeps_their_world(scan):
    truth = true_poses(scan)
    drifting = truth.copy()
    drifting[:, 0, 3] += 0.004 * np.arange(FRAMES)
    np.savetxt("odometry.txt", drifting.reshape(FRAMES, 16))
    run = fuse(scan, "--poses", "refine:odometry.txt", "--trajectory", "path.txt")
    assert run["poses"] == "refine" and "refine, from" in run["text"]
    np.testing.assert_allclose(np.loadtxt("path.txt")[:, 1:4], truth[:, :3, 3], atol=0.015)


def test_refine_needs_loop_closure_and_poses(own_scan):
    flags = ["fuse", own_scan, "--poses", "refine", "-o", "mesh.ply"]
    assert "cannot go with --no-loop-closure" in voxweld(*flags, "--no-loop-closure", status=2)
    for file in own_scan.glob("*.pose.txt"):
        file.unlink()
    assert "pose" in voxweld(*flags, status=1)
