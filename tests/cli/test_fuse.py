import os
import pty
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from command import (
    COARSE,
    FRAMES,
    HEIGHT,
    WIDTH,
    blank,
    content,
    finish,
    frame_file,
    fuse,
    start,
    true_poses,
    voxweld,
)
from PIL import Image


def aligned_rms(ours, theirs):
    ours, theirs = ours - ours.mean(0), theirs - theirs.mean(0)
    u, _, vt = np.linalg.svd(theirs.T @ ours)
    rotation = u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt
    return np.sqrt(np.mean(np.sum((ours @ rotation.T - theirs) ** 2, axis=1)))


def remove_poses(scan):
    for file in scan.glob("*.pose.txt"):
        file.unlink()


def test_a_posed_scan_uses_its_poses_and_says_so(scan):
    run = fuse(scan, "-o", "mesh.ply", "--trajectory", "path.txt", "--device", "cpu")
    assert "given, from" in run["text"]
    assert (run["poses"], run["carve"], run["device"]) == ("given", False, "cpu")
    assert (run["frames"], run["fused"], run["lost"], run["skipped"]) == (FRAMES, FRAMES, 0, 0)
    assert run["ate_cm"] is None and run["stopped"] is None
    assert run["warnings"] == run["errors"] == []
    assert 0 < run["ms_per_frame"] * FRAMES / 1000 < run["seconds"]
    assert run["startup_seconds"] > 0

    mesh = trimesh.load("mesh.ply", process=False)
    assert (run["vertices"], run["triangles"]) == (len(mesh.vertices), len(mesh.faces))
    on_floor = mesh.vertices[:, 1] > 1.27
    assert np.median(mesh.vertices[on_floor, 1]) == pytest.approx(1.3, abs=0.005)

    rows = np.loadtxt("path.txt")
    assert rows[:, 0].tolist() == list(range(FRAMES))
    for row, pose in zip(rows, true_poses(scan), strict=True):
        written = trimesh.transformations.quaternion_matrix(np.roll(row[4:], 1))
        written[:3, 3] = row[1:4]
        np.testing.assert_allclose(written, pose, atol=1e-8)


def test_tracking_can_start_at_the_identity_and_reports_its_error(scan):
    run = fuse(scan, "--poses", "track", "--world", "first-camera", "--trajectory", "path.txt")
    rows = np.loadtxt("path.txt")
    assert (run["poses"], run["carve"], run["fused"]) == ("track", True, FRAMES)
    assert rows[0].tolist() == [0, 0, 0, 0, 0, 0, 0, 1]
    error_cm = 100 * aligned_rms(rows[:, 1:4], true_poses(scan)[:, :3, 3])
    assert run["ate_cm"] == pytest.approx(error_cm, abs=1e-4)
    assert error_cm < 1
    assert f"{error_cm:.2f} cm" in run["text"]


def test_tracking_is_the_default_without_poses_and_never_sees_them(scan, own_scan):
    remove_poses(own_scan)
    fuse(scan, "--poses", "track", "--trajectory", "with.txt")
    run = fuse(own_scan, "--trajectory", "without.txt")
    assert "track, since the scan has none" in run["text"]
    assert run["ate_cm"] is None
    assert content("with.txt") == content("without.txt")
    assert "pose" in voxweld("fuse", own_scan, "--poses", "given", "-o", "mesh.ply", status=1)


def test_a_written_trajectory_serves_as_poses(scan, own_scan):
    remove_poses(own_scan)
    fuse(scan, "--trajectory", "path.txt")
    run = fuse(own_scan, "--poses", "path.txt", "--trajectory", "again.txt")
    assert run["poses"] == "given" and "path.txt" in run["text"]
    np.testing.assert_allclose(np.loadtxt("again.txt"), np.loadtxt("path.txt"), atol=1e-8)


@pytest.mark.parametrize("poses", ["given", "track"])
def test_outputs_are_byte_identical_whatever_the_threads(scan, poses):
    def outputs(threads):
        files = {"-o": "a.ply", "--trajectory": "a.txt", "--save-map": "a.vxw"}
        fuse(scan, "--poses", poses, "--threads", threads, *(f for p in files.items() for f in p))
        return [content(file) for file in files.values()]

    assert outputs(1) == outputs(3)


@pytest.mark.parametrize(
    ("frames", "expected"), [("2:8:3", [2, 5]), (":2", [0, 1]), ("10:", [10, 11]), ("11:99", [11])]
)
def test_frames_selects_by_position(scan, frames, expected):
    fuse(scan, "--frames", frames, "--trajectory", "path.txt")
    assert np.loadtxt("path.txt", ndmin=2)[:, 0].tolist() == expected


def test_flags_reach_the_scan_and_the_map(scan):
    def first_frame(*flags):
        run = fuse(scan, "--frames", "0:1", "-o", "mesh.ply", *flags)
        vertices = trimesh.load("mesh.ply", process=False).vertices
        pose = true_poses(scan)[0]
        return run, (vertices - pose[:3, 3]) @ pose[:3, :3]

    run, plain = first_frame()
    assert (run["voxel_size"], run["truncation"]) == (0.03, 0.12)
    middle = np.median(plain[:, 2])

    _, near = first_frame("--max-depth", middle)
    assert near[:, 2].max() < middle + 0.03 < plain[:, 2].max()
    _, far = first_frame("--min-depth", middle, "--max-depth", "inf")
    assert far[:, 2].min() > middle - 0.03 > plain[:, 2].min()
    _, halved = first_frame("--no-check", "--depth-scale", 2000)
    assert np.median(halved[:, 2]) == pytest.approx(middle / 2, rel=0.05)
    _, narrow = first_frame("--no-check", "--intrinsics", "262.5,131.25,79.5,59.5")
    assert np.ptp(narrow[:, 0]) == pytest.approx(np.ptp(plain[:, 0]) / 2, rel=0.1)
    assert first_frame("--truncation", 0.09)[0]["truncation"] == 0.09

    assert b"uchar red" in content("mesh.ply")
    first_frame("--no-color")
    assert b"uchar red" not in content("mesh.ply")


def test_carving_removes_a_passer_by(own_scan):
    file = frame_file(own_scan, 0, "depth.png")
    depth = np.array(Image.open(file))
    depth[45:75, 80:110] = 600
    Image.fromarray(depth).save(file)

    def has_ghost(*flags):
        fuse(own_scan, "-o", "mesh.ply", "--trajectory", "path.txt", "--min-component", 0, *flags)
        vertices = trimesh.load("mesh.ply", process=False).vertices
        camera = np.loadtxt("path.txt")[0, 1:4]
        return np.linalg.norm(vertices - camera, axis=1).min() < 0.8

    assert has_ghost()
    assert not has_ghost("--carve")
    assert not has_ghost("--poses", "track")
    assert has_ghost("--poses", "track", "--no-carve")


def test_frames_that_add_nothing_do_not_count_as_fused(own_scan):
    blank(own_scan, [3, 4])
    too_near = np.full((HEIGHT, WIDTH), 5, np.uint16)
    Image.fromarray(too_near).save(frame_file(own_scan, 8, "depth.png"))
    run = fuse(own_scan, "--trajectory", "path.txt")
    assert (run["fused"], run["skipped"]) == (FRAMES - 3, 3)
    assert [problem["frame"] for problem in run["problems"]] == [3, 4, 8]
    assert "skipped frame-000004.depth.png: it has no reading" in run["text"]
    assert "skipped 1 frame with no reading in the depth range" in run["text"]
    assert set(range(FRAMES)) - set(np.loadtxt("path.txt")[:, 0]) == {3, 4, 8}


@pytest.mark.parametrize("poses", ["given", "track"])
def test_strict_fails_on_a_blank_frame(own_scan, poses):
    blank(own_scan, [3])
    text = voxweld("fuse", own_scan, *COARSE, "--poses", poses, "--strict", "-o", "a.ply", status=1)
    assert "error: frame-000003" in text and os.listdir() == ["scan"]


def test_dropping_most_readings_warns(scan):
    depth = np.array([Image.open(file) for file in scan.glob("*.depth.png")])
    depth = depth[depth > 0]
    limit = int(np.quantile(depth, 0.3)) + 0.5
    run = fuse(scan, "--max-depth", limit / 1000)
    assert run["dropped_share"] == pytest.approx(np.mean(depth > limit))
    assert "--depth-scale" in run["warnings"][0] and "--max-depth" in run["warnings"][0]


@pytest.mark.parametrize("poses", ["given", "track"])
def test_a_wrong_depth_scale_fails_and_keeps_the_earlier_mesh(scan, poses):
    Path("mesh.ply").write_text("earlier")
    flags = ["--depth-scale", 1, "--poses", poses, "-o", "mesh.ply"]
    text = voxweld("fuse", scan, *COARSE, *flags, status=1)
    assert "nothing was fused" in text and "100.0%" in text and "--depth-scale" in text
    assert content("mesh.ply") == b"earlier"


def test_any_name_gives_a_valid_report(scan):
    name = 'sala "é" {0} \\ \n'
    shutil.copytree(scan, os.fsdecode(name.encode() + b"\xff"))
    run = fuse(os.listdir()[0], "--frames", "0:1")
    assert run["input"] == name + "\N{REPLACEMENT CHARACTER}"


def test_the_progress_bar_shows_only_on_a_terminal(scan):
    assert "frames/s" not in fuse(scan, "--frames", "0:2")["text"]
    screen, terminal = pty.openpty()
    finish(start("fuse", scan, *COARSE, "--frames", "0:2", "-o", "mesh.ply", stderr=terminal))
    drawn = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"] 1/2, " in drawn and drawn.endswith(b"\r\x1b[K")
