"""The voxel size and the memory cap that a run gets when it asks for none."""

import os
import re
import resource

import numpy as np
import pytest
from command import COMMAND, HEIGHT, WIDTH, frame_file, report, true_poses, voxweld
from PIL import Image


def rescale(scan, factor):
    """Returns the flags that the scaled scan needs."""
    for number, pose in enumerate(true_poses(scan)):
        pose[:3, 3] *= factor
        np.savetxt(frame_file(scan, number, "pose.txt"), pose)
    return "--depth-scale", 1000 / factor


@pytest.mark.parametrize(("factor", "voxel"), [(1, 0.01), (0.1, 0.002), (5, 0.1), (100, 2)])
def test_the_voxel_size_follows_the_scale(own_scan, factor, voxel):
    text = voxweld("fuse", own_scan, *rescale(own_scan, factor), "--report", "report.json")
    run = report()
    assert run["voxel_size"] == voxel and f"{voxel} m, to suit the scan" in text
    assert run["dropped_share"] == 0 and run["triangles"] > 10_000


def test_a_close_first_frame_does_not_set_the_voxel_size(own_scan):
    close = Image.fromarray(np.full((HEIGHT, WIDTH), 200, np.uint16))
    close.save(frame_file(own_scan, 0, "depth.png"))
    voxweld("fuse", own_scan, "--frames", ":1", "--report", "report.json")
    assert report()["voxel_size"] == 0.01


@pytest.mark.parametrize("poses", ["given", "track"])
def test_an_absurd_voxel_size_is_refused_before_any_frame(scan, poses):
    flags = ["--poses", poses, "--voxel", 1e-5, "-o", "mesh.ply", "--report", "report.json"]
    text = voxweld("fuse", scan, *flags, status=1)
    assert "would take at least" in text and re.search(r"fit with --voxel [\d.]+", text)
    assert (report()["frames"], report()["stopped"]) == (0, "memory")
    assert os.listdir() == ["report.json"]


def test_the_default_cap_heeds_the_limit_of_the_process(scan):
    with open(COMMAND, "rb") as program:
        if b"__asan_init" in program.read():
            pytest.skip("the sanitizer needs all of the address space")
    limit = 2 << 30

    def lower_limit():
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))

    flags = ["--device", "cpu", "--voxel", 0.001, "-o", "mesh.ply"]
    text = voxweld("fuse", scan, *flags, status=1, preexec_fn=lower_limit)
    assert 0 < int(re.search(r"its cap is (\d+) MiB", text)[1]) << 20 < limit / 2
