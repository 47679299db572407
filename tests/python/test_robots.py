import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import DEPTH, POSE, K, command
from scipy.ndimage import distance_transform_edt
from scipy.spatial import cKDTree

import voxweld

CELL = 0.05


@pytest.fixture
def room(scan, device):
    volume = voxweld.Volume(0.04, free_space=CELL, device=device)
    volume.integrate(list(voxweld.open_scan(scan)))
    return volume


def centres_of(grid):
    return grid.origin + grid.cell_size * np.moveaxis(np.indices(grid.distances.shape), 0, -1)


@pytest.mark.parametrize("unknown", ["occupied", "free"])
def test_clearance_is_scipys_exact_transform_of_the_grid(room, unknown):
    grid = room.clearance_grid((-3, -2, -3.2), (3, 2, 3), max_distance=0.9, unknown=unknown)
    assert grid.distances.shape == (120, 80, 124)
    centres = centres_of(grid)
    states = room.occupancy(centres)
    assert states.dtype == np.int8 and set(np.unique(states)) == {-1, 0, 1}
    exact = distance_transform_edt(states == 0 if unknown == "occupied" else states != 1) * CELL
    np.testing.assert_allclose(grid.distances, np.minimum(exact, 0.9), atol=1e-6)
    some = centres[::7, ::5, ::3]
    samples = room.clearance(some, max_distance=0.9, unknown=unknown)
    np.testing.assert_allclose(samples.distances, grid.distances[::7, ::5, ::3], atol=1e-5)
    assert samples.gradients.shape == some.shape


def test_free_space_and_the_origin_are_saved_pickled_and_exported(device):
    volume = voxweld.Volume(0.02, free_space=CELL, origin=(4e5, 5e6, 0), device=device)
    volume.integrate(DEPTH, K, POSE)
    volume.save("a.vxw")
    imported = voxweld.Volume(0.02, free_space=CELL, origin=volume.origin)
    imported.import_voxels(volume.export_voxels())
    expected = volume.export_voxels().free_space
    assert expected.hits.any()
    for copy in (voxweld.Volume.load("a.vxw"), pickle.loads(pickle.dumps(volume)), imported):
        assert (copy.free_space, copy.origin) == (CELL, (4e5, 5e6, 0))
        for name in ("blocks", "hits", "weights"):
            got = getattr(copy.export_voxels().free_space, name)
            np.testing.assert_array_equal(got, getattr(expected, name))
        copy.remove(DEPTH, K, POSE)
        assert len(copy.export_voxels().free_space.blocks) == 0


def test_patches_follow_the_mesh_through_erasures(room):
    patches, revision, counts = {}, 0, []
    for region in (
        {"box": [(0, -np.inf, -np.inf), (np.inf,) * 3]},
        {"center": room.extract_mesh().vertices.min(0), "radius": 2.5},
        {"center": (0, 0, 0), "radius": 2.4, "outside": True},
    ):
        room.erase(**region)
        updates = room.mesh_updates(revision)
        updates.apply(patches)
        revision, whole = updates.revision, room.extract_mesh()
        parts = np.concatenate([mesh.vertices[mesh.triangles] for mesh in patches.values()])
        assert sorted(map(bytes, parts)) == sorted(map(bytes, whole.vertices[whole.triangles]))
        counts.append(len(parts))
    assert counts[0] > counts[1] > counts[2] > 0
    assert whole.vertices[:, 0].max() < 0 and np.linalg.norm(whole.vertices, axis=1).max() < 2.4


def test_wrong_arguments_are_named():
    plain, volume = voxweld.Volume(), voxweld.Volume(free_space=CELL)
    with pytest.raises(voxweld.Error, match="keeps no free space; make it with free_space"):
        plain.occupancy([0, 0, 0])
    with pytest.raises(ValueError, match="unknown is 'open'"):
        volume.clearance([0, 0, 0], unknown="open")
    with pytest.raises(TypeError, match="a box, or a center and a radius"):
        volume.erase(radius=1)
    with pytest.raises(ValueError, match="must rise"):
        volume.erase([(1, 0, 0), (0, 1, 1)])
    with pytest.raises(ValueError, match="free_space is -1"):
        voxweld.Volume(free_space=-1)
    with pytest.raises(voxweld.Error, match="nothing was seen"):
        volume.save_floor_plan("a.yaml")
    assert not list(Path().iterdir())


def pixel_at(file, x, y):
    """As ROS's map server reads it."""
    text = Path(file).read_text()
    image = np.asarray(Image.open(re.search('image: "(.*)"', text)[1]))
    size = float(re.search("resolution: (.*)", text)[1])
    left, bottom, _ = map(float, re.search(r"origin: \[(.*)\]", text)[1].split(","))
    row, column = len(image) - 1 - int((y - bottom) // size), int((x - left) // size)
    darkness = 1 - image[row, column] / 255
    return "occupied" if darkness > 0.65 else "free" if darkness < 0.196 else "unknown"


def test_a_floor_plan_keeps_the_x_and_y_of_a_world_with_z_up():
    """From 0.6 m above the floor at (10, 20), a camera looks along y at a wall and a low step."""
    rows, columns = np.indices((240, 320))
    right, down = (columns - 159.5) / 200, (rows - 119.5) / 200
    depth = np.minimum(np.where(down > 0, 0.6 / np.abs(down), 9), 3.02)
    depth[(right * 2.02 > 0.3) & (right * 2.02 < 0.8) & (down * 2.02 > 0.3) & (depth > 2.02)] = 2.02
    pose = [[1, 0, 0, 10], [0, 0, 1, 20], [0, -1, 0, 5.6], [0, 0, 0, 1]]
    volume = voxweld.Volume(0.02, free_space=CELL)
    volume.integrate(depth, (200, 200, 159.5, 119.5), pose)
    plan_from_world = volume.save_floor_plan("a: #1.yaml")
    np.testing.assert_allclose(plan_from_world @ [10, 20, 5, 1], [10, 20, 0, 1], atol=0.01)
    assert pixel_at("a: #1.yaml", 10.52, 22.02) == pixel_at("a: #1.yaml", 9, 23.02) == "occupied"
    assert pixel_at("a: #1.yaml", 9.48, 22.02) == "free"
    assert pixel_at("a: #1.yaml", 8.5, 20.8) == "unknown"
    volume.save_floor_plan("high.yaml", heights=(0.5, 1.0))
    assert pixel_at("high.yaml", 10.52, 22.02) == "free"


def test_the_command_writes_a_floor_plan_of_a_scan_or_of_its_map(scan):
    said = command("fuse", scan, "--voxel", 0.04, "--floor-plan", "a.yaml", "--save-map", "a.vxw")
    assert "turned upright" in said and "cells of 0.05 m" in command("info", "a.vxw")
    assert pixel_at("a.yaml", 0.3, 0.3) == "free"
    command("mesh", "a.vxw", "--floor-plan", "b.yaml")
    assert Path("a.pgm").read_bytes() == Path("b.pgm").read_bytes()

    command("fuse", scan, "--voxel", 0.04, "--frames", ":2", "--save-map", "plain.vxw")
    assert "--free-space" in command("mesh", "plain.vxw", "--floor-plan", "c.yaml", status=1)
    for flags, cause in [
        (("--floor-plan", "c.png"), "must end in .yaml"),
        (("--floor-plan", "c.yaml", "--plan-heights", "1,0.5"), "two rising numbers"),
        (("--floor-plan", "c.yaml", "--load-map", "plain.vxw"), "keeps no free space"),
    ]:
        assert cause in command("fuse", scan, *flags, status=2)
    assert not list(Path().glob("c.*"))


def test_the_guides_path_keeps_clear_of_the_room(scan):
    Path("scan").symlink_to(scan)
    guide = (Path(__file__).parents[2] / "docs/robots.md").read_text("utf-8")
    names = {}
    plan, roll = re.findall(r"^```python\n(.*?)^```", guide, re.M | re.S)
    exec(plan, names)
    path, surface = names["path"], names["volume"].extract_mesh().vertices
    assert np.linalg.norm(path[-1] - path[0]) > 1
    np.testing.assert_allclose(np.linalg.norm(np.diff(path, axis=0), axis=1), CELL)
    assert cKDTree(surface).query(path)[0].min() > 0.15
    exec(roll, names)
    assert names["patches"] and Path("plan.pgm").exists()
