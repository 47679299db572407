"""What a volume does, against a wall that is known exactly."""

import copy
import gc
import pickle
from pathlib import Path

import numpy as np
import pytest
from scenes import (
    CENTRE,
    COLOR,
    DEPTH,
    HEIGHT,
    NORMAL,
    POSE,
    VOXEL,
    WIDTH,
    K,
    assert_same_geometry,
    assert_same_map,
    distance_to_wall,
    fused,
    shifted,
)

import voxweld


def test_the_mesh_lies_on_the_wall_and_outlives_its_volume(device):
    mesh = fused(device, color=COLOR).extract_mesh()
    gc.collect()
    types = [array.dtype for array in (mesh.vertices, mesh.triangles, mesh.normals, mesh.colors)]
    assert types == [np.float32, np.int32, np.float32, np.uint8]
    assert mesh.vertices.shape == mesh.normals.shape == mesh.colors.shape
    assert len(mesh.triangles) > 2000
    assert mesh.triangles.max() == len(mesh.vertices) - 1
    assert np.abs(distance_to_wall(mesh.vertices)).max() < 0.15 * VOXEL
    assert np.median(mesh.normals @ NORMAL) > 0.99
    assert (mesh.colors[:, 2] == 200).all()


def test_an_empty_volume_gives_empty_results(device):
    volume = voxweld.Volume(device=device)
    mesh = volume.extract_mesh()
    assert (mesh.vertices.shape, mesh.triangles.shape, mesh.colors) == ((0, 3), (0, 3), None)
    assert volume.export_voxels().sums.shape == (0, 8, 8, 8)
    assert volume.query(np.zeros((0, 3))).distances.shape == (0,)
    assert not volume.raycast(K, POSE, width=WIDTH, height=HEIGHT).depth.any()
    assert pickle.loads(pickle.dumps(volume)).block_count == 0


def test_mesh_options_reach_the_engine(device):
    volume = fused(device)
    np.testing.assert_array_equal(volume.extract_cloud().points, volume.extract_mesh().vertices)
    assert len(volume.extract_cloud().points) > 0
    assert len(volume.extract_mesh(min_weight=2).triangles) == 0
    assert len(volume.extract_cloud(min_component=10**6).points) == 0


def test_a_raycast_shows_the_frame(device):
    volume = fused(device, color=COLOR)
    view = volume.raycast(K, world_to_camera=np.linalg.inv(POSE), width=WIDTH, height=HEIGHT)
    inner = np.s_[4:-4, 4:-4]
    np.testing.assert_allclose(view.depth[inner], DEPTH[inner], atol=0.15 * VOXEL)
    np.testing.assert_allclose(view.colors[inner], COLOR[inner], atol=5)
    assert (view.normals[inner] @ NORMAL).min() > 0.98


def test_a_query_keeps_the_points_shape(device):
    offsets = np.array([[-0.02, 0], [0.03, 5]])
    samples = fused(device).query(CENTRE + offsets[..., None] * NORMAL)
    np.testing.assert_allclose(samples.distances, [[-0.02, 0], [0.03, np.nan]], atol=0.003)
    assert samples.gradients.shape == (2, 2, 3)
    assert samples.gradients[0, 1] @ NORMAL == pytest.approx(1, abs=0.1)


def test_removing_frames_restores_the_geometry(device):
    volume = fused(device)
    batch = ([DEPTH * 1.01, DEPTH * 2], K, [shifted(0.1), shifted(0.2)])
    volume.integrate(*batch)
    assert volume.remove(*batch).readings == 2 * DEPTH.size
    assert_same_geometry(volume, fused(device))


def test_carving_fades_what_a_frame_sees_through(device):
    def near_vertices(carve):
        volume = fused(device)
        for _ in range(4):
            volume.integrate(DEPTH * 2, K, POSE, carve=carve)
        return (np.abs(distance_to_wall(volume.extract_mesh().vertices)) < 0.1).sum()

    assert near_vertices(carve=True) < near_vertices(carve=False) / 4


def test_voxels_hold_the_field_and_come_back_exactly(device):
    volume = fused(device, color=COLOR)
    voxels = volume.export_voxels()
    near = np.abs(voxels.distances()) < 2 * VOXEL
    assert near.sum() > 5000
    truth = distance_to_wall(voxels.centers())
    np.testing.assert_allclose(voxels.distances()[near], truth[near], atol=0.5 * VOXEL)
    np.testing.assert_allclose(voxels.viewpoints, [POSE])

    other = voxweld.Volume(VOXEL, device=device)
    other.import_voxels(voxels)
    assert_same_map(other, volume)
    with pytest.raises(ValueError, match="voxel"):
        voxweld.Volume(2 * VOXEL, device=device).import_voxels(voxels)
    voxels.blocks = voxels.blocks[1:]
    with pytest.raises(ValueError, match="block"):
        other.import_voxels(voxels)


def test_merging_equals_one_run(device):
    volume = fused(device)
    volume.merge(fused("cpu", pose=shifted(0.3)))
    assert_same_geometry(volume, fused(device, [DEPTH] * 2, K, [POSE, shifted(0.3)]))


def test_files_and_pickles_keep_the_map(device):
    volume = voxweld.Volume(VOXEL, truncation=0.05, max_depth=1.05, device=device)
    dropped = volume.integrate(DEPTH, K, POSE, color=COLOR).dropped
    volume.save(Path("wall.vxw"))
    loaded = voxweld.Volume.load("wall.vxw", max_depth=1.05, device=device)
    for other in (loaded, pickle.loads(pickle.dumps(volume)), copy.deepcopy(volume)):
        assert_same_map(other, volume)
        assert (other.voxel_size, other.truncation, other.device) == (VOXEL, 0.05, device)
        assert other.integrate(DEPTH, K, POSE).dropped == dropped > 0


def test_a_pickle_opens_where_its_gpu_is_absent():
    volume = fused("cpu")
    state = volume.__getstate__()
    other = voxweld.Volume.__new__(voxweld.Volume)
    other.__setstate__(state | {"settings": state["settings"] | {"device": "cuda:99"}})
    assert_same_map(other, volume)


def test_a_mesh_is_saved_as_the_caller_left_it():
    mesh = pickle.loads(pickle.dumps(fused("cpu").extract_mesh()))
    mesh.vertices = mesh.vertices.astype(np.float64) + 10
    mesh.triangles = mesh.triangles[:5].astype(np.int64)
    mesh.save("wall.obj")
    rows = [line.split() for line in Path("wall.obj").read_text().splitlines()]
    np.testing.assert_allclose(
        np.array([row[1:4] for row in rows if row[0] == "v"], float), mesh.vertices, atol=1e-4
    )
    assert sum(row[0] == "f" for row in rows) == 5

    voxweld.PointCloud(mesh.vertices).save("wall.pcd")
    assert f"POINTS {len(mesh.vertices)}\n".encode() in Path("wall.pcd").read_bytes()
    with pytest.raises(ValueError, match="triangle"):
        voxweld.Mesh(mesh.vertices[:2], mesh.triangles).save("bad.ply")
    assert not Path("bad.ply").exists()


def test_failures_are_the_packages_exceptions(device):
    Path("junk.vxw").write_text("junk")
    with pytest.raises(voxweld.Error, match=r"junk\.vxw"):
        voxweld.Volume.load("junk.vxw")
    with pytest.raises(voxweld.Error, match="cuda:99"):
        voxweld.Volume(device="cuda:99")
    volume = voxweld.Volume(0.002, device=device, max_memory=4e6)
    with pytest.raises(voxweld.OutOfMemory):
        volume.integrate(DEPTH, K, POSE)
    assert len(volume.export_voxels().blocks) == 0


def test_the_depth_range_follows_the_voxel_size(device):
    assert voxweld.Volume(100 * VOXEL, device=device).integrate(100 * DEPTH, K, POSE).dropped == 0
    with pytest.raises(voxweld.Error, match=r"depth_scale.*voxel_size"):
        voxweld.Volume(VOXEL, device=device).integrate(1000 * DEPTH, K, POSE)


def test_dropped_readings_are_reported_and_most_give_a_warning(device):
    volume = voxweld.Volume(100 * VOXEL, max_depth=4, device=device)
    with pytest.warns(voxweld.FusionWarning, match=r"too far .*max_depth") as caught:
        assert volume.integrate(100 * DEPTH, K, POSE).dropped_share == 1
    assert caught[0].filename == __file__
    result = volume.integrate(100 * DEPTH, K, POSE, max_depth=105)
    assert (result.readings, result.dropped) == (DEPTH.size, (DEPTH > 1.05).sum())
    assert volume.block_count > 0


def test_a_frame_without_readings_gives_a_warning(device):
    with pytest.warns(voxweld.FusionWarning, match="nothing was fused"):
        fused(device, np.full_like(DEPTH, -1))
