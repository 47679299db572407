"""The finished model, as other people's readers see it."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from command import content, fuse, true_poses, voxweld

FLOOR = 1.3


def gltf(file):
    data = content(file)
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


def stored(file):
    """Without any node's transform."""
    (mesh,) = trimesh.load(file, force="scene", process=False).geometry.values()
    return mesh


def assert_level(mesh, axis):
    is_floor = (mesh.face_normals[:, axis] > 0.9) & (abs(mesh.triangles_center[:, axis]) < 0.1)
    assert mesh.area_faces[is_floor].sum() > 1
    assert np.percentile(abs(mesh.triangles_center[is_floor, axis]), 80) < 0.02


@pytest.mark.parametrize("passes", [(), ("--no-loop-closure",)])
def test_a_tracked_scan_is_upright_and_its_mesh_path_and_map_agree(scan, passes):
    files = ("-o", "a.ply", "--trajectory", "a.kitti", "--save-map", "a.vxw")
    fuse(scan, "--poses", "track", *passes, *files)
    assert_level(stored("a.ply"), 2)
    path = np.loadtxt("a.kitti").reshape(-1, 3, 4)
    truth = true_poses(scan)
    np.testing.assert_allclose(path[:, 2, 3], FLOOR - truth[:, 1, 3], atol=0.03)
    np.testing.assert_allclose(path[:, 2, :3], -truth[:, 1, :3], atol=0.017)
    voxweld("mesh", "a.vxw", "-o", "b.ply")
    voxweld("eval", "b.ply", "a.ply", "--report", "same.json")
    assert json.loads(content("same.json"))["accuracy_median_cm"] < 0.3
    voxweld("mesh", "a.vxw", "-o", "b.glb")
    assert_level(trimesh.load("b.glb", force="mesh"), 1)

    fuse(scan, "--poses", "track", *passes, "--world", "first-camera", *files)
    np.testing.assert_allclose(np.loadtxt("a.kitti")[0], np.eye(4)[:3].ravel(), atol=1e-9)


def test_up_overrides_what_is_found(scan):
    fuse(scan, "--poses", "track", "--up", "y", "--trajectory", "a.kitti")
    np.testing.assert_allclose(
        np.loadtxt("a.kitti")[0, 8:11], true_poses(scan)[0, 1, :3], atol=0.03
    )
    fuse(scan, "--up", "-x", "-o", "a.glb")
    shown = trimesh.load("a.glb", force="mesh", process=False)
    assert np.ptp(shown.vertices[:, 1] + stored("a.glb").vertices[:, 0]) < 1e-4


def test_a_glb_is_light_textured_and_matte_and_stands_by_its_node(scan):
    full = fuse(scan, "-o", "a.ply")["triangles"]
    assert fuse(scan, "-o", "a.glb")["triangles"] < full / 2
    mesh = stored("a.glb")
    assert abs(np.percentile(mesh.vertices[:, 1], 99) - FLOOR) < 0.03
    assert_level(trimesh.load("a.glb", force="mesh"), 1)
    material = mesh.visual.material
    assert (material.metallicFactor, material.roughnessFactor) == (0, 1)

    fuse(scan, "-o", "b.glb", "--no-texture", "--triangles", "all")
    assert "COLOR_0" in gltf("b.glb")["meshes"][0]["primitives"][0]["attributes"]
    assert "images" not in gltf("b.glb") and len(stored("b.glb").faces) == full
    fuse(scan, "-o", "c.glb", "--texture-size", 256, "--triangles", 2000)
    assert max(stored("c.glb").visual.material.baseColorTexture.size) <= 256


@pytest.mark.parametrize("name", ["a.glb", "my room #2.obj"])
def test_the_texture_has_the_colors_of_the_vertices(scan, name):
    fuse(scan, "-o", "a.ply")
    # The second run replaces the first one's files.
    for _ in range(2):
        fuse(scan, "-o", name, "--triangles", "all")
    assert not list(Path().glob("*partial*"))
    painted, plain = stored(name), stored("a.ply")
    np.testing.assert_allclose(painted.triangles, plain.triangles, atol=1e-5)
    colors = painted.visual.to_color().vertex_colors[painted.faces, :3].astype(int)
    assert np.median(abs(colors - plain.visual.vertex_colors[plain.faces, :3])) < 6


def test_a_textured_obj_replaces_no_other_output(scan):
    text = voxweld("fuse", scan, "-o", "a.obj", "--report", "a.mtl", status=2)
    assert "name the same file" in text


def test_an_object_is_one_solid_in_millimetres():
    voxweld("simulate", "pawn", "--scene", "object", "--size", "160x120")
    voxweld("fuse", "pawn", "--frames", "::8", "--max-depth", 1.2, "--object", "-o", "a.stl")
    solid = trimesh.load("a.stl")
    assert solid.is_watertight and solid.body_count == 1
    assert solid.volume == pytest.approx(2.478e6, rel=0.03)
    np.testing.assert_allclose(solid.bounds[:, 2], [0, 250], atol=3)


def test_crop_and_units_apply_to_a_saved_map(scan):
    fuse(scan, "--save-map", "a.vxw")
    box = ("--crop", "-0.5,1,-9,0.5,2,9")
    voxweld("mesh", "a.vxw", *box, "--units", "cm", "-o", "a.obj", "--cloud", "a.ply")
    for file in ("a.obj", "a.ply"):
        np.testing.assert_allclose(trimesh.load(file).bounds[:, 0], [-50, 50], atol=4)
    assert "--crop" in voxweld("mesh", "a.vxw", "--crop", "7,7,7,8,8,8", "-o", "b.ply", status=1)
    assert "--object needs" in voxweld("mesh", "a.vxw", "--object", "-o", "b.stl", status=1)


@pytest.mark.parametrize(
    "flag",
    [
        ("--up", "0,0,0"),
        ("--up", "w"),
        ("--crop", "1,0,0,0,1,1"),
        ("--triangles", "0"),
        ("--units", "ft"),
        ("--texture-size", "10"),
        ("--world", "level"),
        ("--world", "upright"),
    ],
)
def test_a_wrong_value_names_its_flag(scan, flag):
    assert flag[0] in voxweld("fuse", scan, "-o", "a.glb", *flag, status=2)
    assert not Path("a.glb").exists()
