"""Live loop closure, and maps that are aligned."""

import numpy as np
import pytest
from scenes import DEPTH, SCAN_FRAMES, VOXEL, K, assert_same_geometry, command, python, shifted

import voxweld


def test_the_finished_map_is_a_fresh_fusion_though_the_caller_reuses_its_arrays(scan, device):
    frames = list(voxweld.open_scan(scan))
    slam = voxweld.Slam(voxweld.Volume(VOXEL, device=device), frame_memory=0, spill_folder=".")
    depth = np.empty_like(frames[0].raw_depth)
    statuses = []
    for frame in frames:
        depth[:] = frame.raw_depth
        statuses.append(slam.track(depth, frame.intrinsics, color=frame.color[..., ::-1]).status)
    assert statuses == ["started"] + ["tracked"] * (SCAN_FRAMES - 1)
    with pytest.raises(voxweld.Error, match="finish"):
        slam.volume.integrate(frames[0])
    assert slam.finish() == []

    fresh = voxweld.Volume(VOXEL, device=device)
    for frame, pose in zip(frames, slam.poses(), strict=True):
        fresh.integrate(frame.raw_depth, frame.intrinsics, pose)
        np.testing.assert_allclose(
            frames[0].camera_to_world @ pose, frame.camera_to_world, atol=0.02
        )
    assert_same_geometry(slam.volume, fresh)


def test_a_segment_comes_back_with_its_own_volume(scan, device):
    command("simulate", "other", "--frames", 22, "--seed", 5, "--size", "160x120")
    other = list(voxweld.open_scan("other"))
    slam = voxweld.Slam(voxweld.Volume(VOXEL, device=device))
    for frame in [*other, *voxweld.open_scan(scan), *voxweld.open_scan(scan)][: 22 + 11]:
        slam.track(frame.raw_depth, frame.intrinsics, color=frame.color)
    (segment,) = slam.finish()
    assert [pose is None for pose in segment.poses] == [True] * 22 + [False] * 11
    assert [pose is None for pose in slam.poses()] == [False] * 22 + [True] * 11
    assert len(segment.volume.extract_mesh().triangles) > 1000


def test_odometry_sets_the_world_and_wrong_arguments_are_named():
    slam = voxweld.Slam()
    np.testing.assert_equal(slam.track(DEPTH, K, odometry=shifted(3)).camera_to_world, shifted(3))
    with pytest.raises(ValueError, match="odometry is missing"):
        slam.track(DEPTH, K)
    with pytest.raises(TypeError, match="volume is a float"):
        voxweld.Slam(0.02)
    with pytest.raises(voxweld.Error, match=r"missing: No such file.*spill_folder"):
        voxweld.Slam(spill_folder="missing")


def test_merge_returns_the_motion_that_aligned_the_other_map(scan, device):
    frames = list(voxweld.open_scan(scan))
    given, tracked = (voxweld.Volume(VOXEL, device=device) for _ in range(2))
    scanner = voxweld.Scanner(tracked)
    for frame in frames:
        given.integrate(frame)
        scanner.track(frame)
    np.testing.assert_allclose(given.merge(tracked), frames[0].camera_to_world, atol=0.015)


FORK = """
import os, signal, sys, voxweld

slam = voxweld.Slam(voxweld.Volume(0.03, device="cpu"))
first, second, *_ = voxweld.open_scan(sys.argv[1])
slam.track(first)
if os.fork() == 0:
    signal.alarm(30)
    try:
        slam.track(second)
    except voxweld.Error as error:
        print(error, flush=True)
    del slam
    os._exit(0)
print(os.wait()[1], slam.track(second).status)
"""


def test_a_forked_child_is_told_that_it_cannot_go_on(scan):
    child, parent = python("-W", "ignore", "-c", FORK, scan).splitlines()
    assert "forked child" in child and parent == "0 tracked"
