import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest
import trimesh
from command import COARSE, content, fuse, voxweld
from PIL import Image
from plyfile import PlyData
from pypcd4 import PointCloud


class Model:
    """A saved map, and its mesh as plyfile reads it."""

    def __init__(self, folder, scan, has_color):
        self.map = folder / "room.vxw"
        flags = [] if has_color else ["--no-color"]
        voxweld("fuse", scan, *COARSE, "--save-map", self.map, "-o", folder / "mesh.ply", *flags)
        ply = PlyData.read(folder / "mesh.ply")
        assert (ply.text, ply.byte_order) == (False, "<")
        self.points, self.normals, self.colors = vertex_columns(ply)
        self.triangles = np.stack(ply["face"]["vertex_indices"])

    def save(self, flag, file, *flags):
        voxweld("mesh", self.map, flag, file, *flags)
        return file


def vertex_columns(ply):
    data = ply["vertex"].data
    return [
        np.column_stack([data[name] for name in names]) if names[0] in data.dtype.names else None
        for names in (["x", "y", "z"], ["nx", "ny", "nz"], ["red", "green", "blue"])
    ]


@pytest.fixture(scope="module", params=[True, False], ids=["colour", "bare"])
def model(request, scan, tmp_path_factory):
    model = Model(tmp_path_factory.mktemp("model"), scan, request.param)
    assert (model.colors is not None) == request.param
    assert len(model.triangles) > 10_000
    return model


def test_ply_normals_agree_with_the_winding(model):
    faces = trimesh.Trimesh(model.points, model.triangles, process=False).face_normals
    np.testing.assert_allclose(np.linalg.norm(model.normals, axis=1), 1, atol=1e-3)
    assert np.mean(np.sum(faces * model.normals[model.triangles[:, 0]], axis=1) > 0) > 0.98


def test_obj(model):
    mesh = trimesh.load(model.save("-o", "mesh.OBJ"), process=False, maintain_order=True)
    np.testing.assert_array_equal(mesh.vertices.astype("f4"), model.points)
    np.testing.assert_array_equal(mesh.faces, model.triangles)
    np.testing.assert_allclose(mesh.vertex_normals, model.normals, atol=1e-6)
    if model.colors is not None:
        np.testing.assert_array_equal(mesh.visual.vertex_colors[:, :3], model.colors)


def test_stl(model):
    with open(model.save("-o", "mesh.stl"), "rb") as file:
        stl = trimesh.exchange.stl.load_stl_binary(file)
    corners = model.points[model.triangles]
    np.testing.assert_array_equal(stl["vertices"].reshape(-1, 3, 3), corners)
    normals, has_area = trimesh.triangles.normals(corners.astype(float))
    np.testing.assert_allclose(stl["face_normals"][has_area], normals, atol=1e-3)


def test_glb(model):
    (mesh,) = trimesh.load(
        model.save("-o", "mesh.glb", "--triangles", "all"), process=False
    ).geometry.values()
    np.testing.assert_array_equal(mesh.vertices, model.points)
    np.testing.assert_array_equal(mesh.faces, model.triangles)
    np.testing.assert_allclose(mesh.vertex_normals, model.normals, atol=1e-6)
    if model.colors is not None:
        linear = trimesh.visual.color.srgb_to_linear(model.colors / 255)
        np.testing.assert_allclose(mesh.visual.vertex_attributes["color"], linear, atol=1e-4)

    # Stricter readers also check the lengths and the bounds.
    glb = content("mesh.glb")
    total, json_length = struct.unpack_from("<II", glb, 8)
    assert total == len(glb) and json_length % 4 == 0
    positions = json.loads(glb[20 : 20 + json_length])["accessors"][0]
    assert positions["min"] == model.points.min(0).tolist()
    assert positions["max"] == model.points.max(0).tolist()


def test_ply_cloud(model):
    ply = PlyData.read(model.save("--cloud", "cloud.ply"))
    assert "face" not in ply
    np.testing.assert_equal(vertex_columns(ply), [model.points, model.normals, model.colors])


def test_pcd_cloud(model):
    cloud = PointCloud.from_path(model.save("--cloud", "cloud.pcd"))
    np.testing.assert_array_equal(cloud.numpy(("x", "y", "z")), model.points)
    np.testing.assert_array_equal(cloud.numpy(("normal_x", "normal_y", "normal_z")), model.normals)
    colors = PointCloud.decode_rgb(cloud.pc_data["rgb"].copy()) if "rgb" in cloud.fields else None
    np.testing.assert_equal(colors, model.colors)


def test_filters_remove_part_of_the_surface(model):
    def triangles(*flags):
        return len(PlyData.read(model.save("-o", "mesh.ply", *flags))["face"].data)

    assert 0 < triangles("--min-weight", 3) < len(model.triangles)
    assert 0 < triangles("--min-component", 500) < len(model.triangles)


def test_filtering_everything_away_fails(scan):
    run = fuse(scan, "--min-weight", 1000, "-o", "mesh.ply", "--save-map", "room.vxw", status=1)
    assert "--min-weight" in run["errors"][0]
    assert sorted(os.listdir()) == ["report.json", "room.vxw"]


def test_the_preview_shows_the_model_and_the_path(scan):
    fuse(scan, "--no-color", "--preview", "room.png")
    pixels = np.array(Image.open("room.png")).astype(int)
    assert pixels.shape == (960, 1280, 3)
    is_path = pixels[..., 0] - pixels[..., 2] > 150
    is_model = (pixels != pixels[0, 0]).any(2) & ~is_path
    assert 0.2 < is_model.mean() < 0.9
    assert pixels[is_model].std() > 15
    assert is_path.sum() > 200


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("-o", "a.ply"),
        ("--cloud", "a.pcd"),
        ("--save-map", "a.vxw"),
        ("--trajectory", "a.txt"),
        ("--preview", "a.png"),
        ("--report", "a.json"),
    ],
)
def test_an_unwritable_output_fails_before_the_scan_is_opened(flag, name):
    text = voxweld("fuse", "no-scan", flag, f"missing/{name}", status=1)
    assert f"cannot write missing/{name}: its folder does not exist" in text
    os.mkdir(name)
    assert f"cannot write {name}: Is a directory" in voxweld(
        "fuse", "no-scan", flag, name, status=1
    )


def test_an_output_may_be_standard_output(scan):
    text = voxweld("fuse", scan, *COARSE, "--frames", "0:2", "--report", "/dev/stdout")
    assert '"fused": 2' in text
    assert not list(Path().iterdir())
