"""Threads and forks."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scenes import COLOR, DEPTH, POSE, VOXEL, K, assert_same_geometry, fused, python, shifted

import voxweld


def test_threads_that_share_a_volume_give_the_map_of_one(device):
    poses = [shifted(0.05 * i) for i in range(48)]
    volume = voxweld.Volume(VOXEL, device=device)

    def work(pose):
        volume.integrate(DEPTH, K, pose, color=COLOR)
        volume.integrate(2 * DEPTH, K, pose)
        mesh = volume.extract_mesh()
        assert mesh.triangles.max() == len(mesh.vertices) - 1
        volume.remove(2 * DEPTH, K, pose)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, poses))
    assert_same_geometry(volume, fused(device, [DEPTH] * len(poses), K, poses))


def test_python_runs_while_the_engine_works():
    volume = voxweld.Volume(VOXEL, device="cpu", threads=1)
    ran = []
    go = threading.Event()
    bystander = threading.Thread(target=lambda: go.wait() and ran.append(True))
    bystander.start()
    volume.integrate(DEPTH, K, POSE)
    interval = sys.getswitchinterval()
    # No thread is now made to give the GIL up.
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(10_000):
            volume.integrate(DEPTH, K, POSE)
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        bystander.join()


FORK = """
import os, signal, numpy, voxweld

def fuse():
    volume = voxweld.Volume(device="cpu", threads=2)
    volume.integrate(numpy.ones((240, 320)), (300, 300, 160, 120), numpy.eye(4))
    print(len(volume.extract_mesh().triangles), flush=True)

fuse()
if os.fork() == 0:
    signal.alarm(30)
    fuse()
else:
    os.wait()
    fuse()
"""


def test_a_forked_child_can_fuse_on_the_cpu():
    counts = np.array(python("-W", "ignore", "-c", FORK).split(), int)
    assert len(counts) == 3
    assert counts.min() == counts.max() > 0
