"""Threads and forks."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scenes import (
    COLOR,
    DEPTH,
    POSE,
    SCAN_FRAMES,
    VOXEL,
    K,
    assert_same_geometry,
    fused,
    python,
    shifted,
)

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


FORK_IN_A_SCAN = """
import os, signal, sys, voxweld

frames = iter(voxweld.open_scan(sys.argv[1], threads=2))
held = next(frames)
for use in (lambda: print(*(frame.position for frame in frames), flush=True), frames.close):
    if os.fork() == 0:
        signal.alarm(30)
        del held
        use()
        os._exit(0)
    assert os.wait()[1] == 0
print(*(frame.position for frame in frames))
"""


def test_a_forked_child_reads_on_in_a_scan_or_closes_it(scan):
    rest = " ".join(map(str, range(1, SCAN_FRAMES)))
    assert python("-W", "ignore", "-c", FORK_IN_A_SCAN, scan).splitlines() == [rest, rest]


FORK_IN_A_CALL = """
import os, signal, threading, numpy, voxweld

volume = voxweld.Volume(device="cpu", threads=1)
frame = numpy.ones((240, 320)), (300, 300, 160, 120), numpy.eye(4)
volume.integrate(*frame)

def keep_fusing():
    while threading.main_thread().is_alive():
        volume.integrate(*frame)

threading.Thread(target=keep_fusing).start()
for _ in range(20):
    if os.fork() == 0:
        signal.alarm(30)
        weights = volume.export_voxels().weights
        # Each frame adds the same, so a frame half fused would leave a third value.
        os._exit(len(numpy.unique(weights[weights > 0])) - 2)
    assert os.wait()[1] == 0
"""


def test_a_fork_waits_for_another_threads_call():
    python("-W", "ignore", "-c", FORK_IN_A_CALL)


CTRL_C = """
import os, signal, threading, numpy, voxweld

signal.signal(signal.SIGINT, signal.default_int_handler)
volume = voxweld.Volume(0.004, device="cpu", threads=1)
frames = 20_000
depths = [numpy.ones((240, 320))] * frames

def interrupt_once_begun():
    while volume.block_count == 0:
        pass
    os.kill(os.getpid(), signal.SIGINT)

threading.Thread(target=interrupt_once_begun).start()
try:
    volume.integrate(depths, (300, 300, 160, 120), [numpy.eye(4)] * frames)
except KeyboardInterrupt:
    print(volume.export_voxels().weights.max() / 64 / frames)
"""


def test_ctrl_c_stops_a_batch_between_frames():
    assert 0 < float(python("-c", CTRL_C)) < 1
