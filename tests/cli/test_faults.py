import os
import re
import resource
from pathlib import Path

import numpy as np
import pytest
import trimesh
from command import (
    COARSE,
    FRAMES,
    content,
    frame_file,
    fuse,
    report,
    start,
    voxweld,
)


def limit_file_size(size):
    """Makes writes fail past that size, as they do on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def cut_short(file):
    file.write_bytes(content(file)[:100])


def test_damaged_frames_are_skipped_named_and_counted(own_scan):
    cut_short(frame_file(own_scan, 2, "depth.png"))
    frame_file(own_scan, 5, "pose.txt").write_text("nan nan nan nan\n" * 4)
    cut_short(frame_file(own_scan, 7, "color.png"))
    run = fuse(own_scan, "--trajectory", "path.txt")
    assert (run["fused"], run["skipped"], run["lost"]) == (FRAMES - 2, 2, 0)
    assert [(p["frame"], p["skipped"]) for p in run["problems"]] == [
        (2, True),
        (5, True),
        (7, False),
    ]
    for problem in run["problems"]:
        assert re.search(rf"warning: .*frame-00000{problem['frame']}", run["text"])
    assert set(range(FRAMES)) - set(np.loadtxt("path.txt")[:, 0]) == {2, 5}


def test_strict_makes_a_damaged_frame_an_error(own_scan):
    cut_short(frame_file(own_scan, 2, "depth.png"))
    text = voxweld("fuse", own_scan, *COARSE, "--strict", "-o", "mesh.ply", status=1)
    assert re.search("error: .*frame-000002", text)
    assert os.listdir() == ["scan"]


def test_a_pose_beyond_the_maps_range_costs_only_its_frame(own_scan):
    frame_file(own_scan, 3, "pose.txt").write_text("1 0 0 900000\n0 1 0 0\n0 0 1 0\n0 0 0 1\n")
    run = fuse(own_scan)
    assert (run["fused"], [p["frame"] for p in run["problems"]]) == (FRAMES - 1, [3])
    assert "frame-000003" in voxweld("fuse", own_scan, *COARSE, "--strict", "-o", "a.ply", status=1)


def test_a_kill_during_a_save_leaves_the_earlier_file(scan):
    voxweld("fuse", scan, "--voxel", 0.015, "--save-map", "map.vxw")

    def is_saving():
        try:
            return any(file.stat().st_size > 0 for file in Path().glob(".*.partial"))
        except FileNotFoundError:
            return False

    # On a busy machine the save may end before it is caught.
    for _ in range(20):
        Path("mesh.obj").write_text("earlier")
        process = start("mesh", "map.vxw", "-o", "mesh.obj")
        while process.poll() is None and not is_saving():
            pass
        process.kill()
        process.communicate()
        if is_saving():
            break
    assert is_saving()
    assert content("mesh.obj") == b"earlier"


@pytest.mark.parametrize(
    ("flag", "name"), [("-o", "a.ply"), ("--save-map", "a.vxw"), ("--preview", "a.png")]
)
def test_a_failed_write_leaves_the_earlier_file_and_spares_the_others(scan, flag, name):
    Path(name).write_text("earlier")
    outputs = [flag, name, "--trajectory", "path.txt", "--report", "report.json"]
    text = voxweld("fuse", scan, *COARSE, *outputs, status=1, preexec_fn=limit_file_size(10_000))
    assert f"cannot write {name}: File too large" in text
    assert content(name) == b"earlier"
    assert sorted(os.listdir()) == [name, "path.txt", "report.json"]
    assert len(report()["errors"]) == 1


def test_a_full_device_is_reported(scan):
    run = fuse(scan, "--save-map", "/dev/full", "-o", "mesh.ply", status=1)
    assert run["errors"] == ["cannot write /dev/full: No space left on device"]
    assert len(trimesh.load("mesh.ply", process=False).faces) == run["triangles"]


def test_a_failed_simulation_leaves_no_part_of_a_scan():
    text = voxweld("simulate", "scan", "--frames", 4, status=1, preexec_fn=limit_file_size(10_000))
    assert "File too large" in text
    assert not os.listdir()


def test_a_closed_pipe_does_not_cost_the_mesh(scan):
    reader, writer = os.pipe()
    os.close(reader)
    voxweld("fuse", scan, *COARSE, "-o", "mesh.ply", stdout=writer)
    os.close(writer)
    assert len(trimesh.load("mesh.ply").faces) > 10_000


@pytest.mark.parametrize("poses", ["given", "track"])
def test_at_the_memory_cap_it_saves_and_names_a_voxel_size_that_fits(poses):
    voxweld("simulate", "scan", "--frames", 48, "--size", "160x120")
    scan = ["fuse", "scan", "--poses", poses, "--report", "report.json"]
    capped = [*scan, "--max-memory", "8M"]
    text = voxweld(*capped, "--voxel", 0.025, "-o", "mesh.ply", "--save-map", "map.vxw", status=1)
    run = report()
    assert run["stopped"] == "memory" and 0 < run["fused"] < 48
    assert run["map_bytes"] <= 8 << 20

    voxweld(*scan, "--voxel", 0.025, "--frames", f"0:{run['frames']}", "-o", "expected.ply")
    voxweld("mesh", "map.vxw", "-o", "saved.ply")
    assert content("mesh.ply") == content("saved.ply") == content("expected.ply")

    advised = float(re.search(r"should fit with --voxel ([\d.]+)", text)[1])
    assert advised == run["fitting_voxel_size"] and advised < 0.1
    voxweld(*capped, "--voxel", advised)
    assert report()["fused"] == 48


def test_a_cap_too_small_for_one_frame_still_gets_advice(scan):
    text = voxweld("fuse", scan, "--max-memory", "2MiB", "-o", "mesh.ply", status=1)
    assert "Nothing was fused" in text and not os.listdir()
    advised = re.search(r"--voxel ([\d.]+)", text)[1]
    voxweld("fuse", scan, "--max-memory", "2048k", "--voxel", advised, "-o", "mesh.ply")
