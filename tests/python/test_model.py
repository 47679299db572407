import io

import numpy as np
import pytest
from PIL import Image
from scenes import COLOR, DEPTH, POSE, K, command, fused

import voxweld


def test_the_model_is_the_commands(scan, device):
    volume = voxweld.Volume(0.03, device=device)
    keyframes = voxweld.Keyframes(volume)
    for frame in voxweld.open_scan(scan):
        volume.integrate(frame)
        keyframes.add(frame)
    model = voxweld.Model(volume, keyframes)
    model.save("ours.glb")
    command("fuse", scan, "--voxel", 0.03, "--device", device, "-o", "theirs.glb")
    with open("ours.glb", "rb") as ours, open("theirs.glb", "rb") as theirs:
        assert ours.read() == theirs.read()

    texture = model.texture
    assert Image.open(io.BytesIO(texture.jpeg)).size == (texture.width, texture.height)
    assert texture.triangles.shape == model.mesh.triangles.shape
    assert texture.triangles.max() == len(texture.coordinates) - 1
    assert len(model.mesh.triangles) < len(model.full_mesh.triangles) / 2
    np.testing.assert_allclose(model.upright[2], [0, -1, 0, 1.3], atol=0.015)


def test_the_steps_take_their_arguments():
    volume = fused("cpu", color=COLOR)
    keyframes = voxweld.Keyframes(volume)
    keyframes.add(DEPTH, K, world_to_camera=np.linalg.inv(POSE), color=COLOR / 255)
    assert len(keyframes) == 1
    assert voxweld.Model(volume).texture is None

    upright = voxweld.find_upright(volume, up=(0, -1, 0))
    box = [(-9, -9, 0.2), (9, 9, 0.4)]
    model = voxweld.Model(volume, keyframes, transform=upright, crop=box, triangles="all")
    heights = model.mesh.vertices[:, 2]
    np.testing.assert_allclose([heights.min(), heights.max()], [0.2, 0.4], atol=0.02)
    model.save("a.obj", units="mm")
    with open("a.obj") as file:
        first = next(line for line in file if line.startswith("v ")).split()[1:]
    np.testing.assert_allclose(np.float32(first), 1000 * model.mesh.vertices[0], rtol=1e-5)
    with pytest.raises(ValueError, match="units"):
        model.save("a.obj", units="ft")
    with pytest.raises(voxweld.Error, match="object needs"):
        voxweld.Model(volume, object=True)


@pytest.mark.parametrize(
    "wrong",
    [
        {"keyframes": []},
        {"crop": (0, 1)},
        {"up": (0, 0, 0)},
        {"up": "z"},
        {"triangles": "some"},
        {"triangles": 1},
        {"transform": 2 * np.eye(4)},
        {"texture_size": 1},
    ],
)
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        voxweld.Model(fused("cpu"), **wrong)
