"""A folder gives the clean scan's mesh in any form. Other people's writers make the files."""

import shutil
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
import pycolmap
import pytest
from forms import (
    OPENGL,
    START,
    STEP,
    at,
    encoded,
    imwrite,
    mesh_of,
    metres,
    quaternion,
    write_json,
)
from PIL import Image
from scenes import command

import voxweld

JPEG_ERROR = 4


def write_exr(name, **channels):
    with OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, channels) as file:
        file.write(str(at(name)))


def colmap_map(raw):
    return f"{raw.shape[1]}&{raw.shape[0]}&1&".encode() + metres(raw).tobytes()


DEPTH_WRITERS = {
    "z.exr": lambda name, raw: write_exr(name, Z=metres(raw), A=metres(0 * raw)),
    "r.exr": lambda name, raw: write_exr(name, R=metres(raw), G=metres(0 * raw), B=metres(0 * raw)),
    "u2.tif": imwrite,
    "f4.tiff": lambda name, raw: imwrite(name, metres(raw)),
    "i4.tif": lambda name, raw: Image.fromarray(raw.astype(np.int32)).save(at(name)),
    "u2.pgm": imwrite,
    "f4.pfm": lambda name, raw: imwrite(name, metres(raw)),
    "named.npz": lambda name, raw: np.savez_compressed(at(name), conf=raw, depth=metres(raw)),
    "lone.npz": lambda name, raw: np.savez(at(name), raw),
}


@pytest.mark.parametrize("form", DEPTH_WRITERS)
def test_depth_formats(clean, form):
    extension = form.partition(".")[2]
    for i, raw, _, _ in clean:
        DEPTH_WRITERS[form](f"depth/{i}.{extension}", raw)
    clean.write_images(None, "rgb/{}.tif" if "tif" in form else "rgb/{}.ppm")
    clean.write_camera_and_poses()
    clean.assert_same()
    file = at(f"depth/3.{extension}")
    file.write_bytes(file.read_bytes()[:2000])
    with pytest.warns(voxweld.ScanWarning, match=f"skipped depth/3.{extension}"):
        assert len(list(voxweld.open_scan("scan"))) == len(clean.poses) - 1


@pytest.mark.parametrize(
    ("depth", "color"),
    [
        ("depth_png/{}.png", "rgb_png/{}.png"),
        ("aligned_depth_to_color/d{}.png", "Images/c{}.png"),
        ("{:04}.pgm", "{:04}.ppm"),
        ("depth_{}.png", "frame_{}.png"),
        ("rgbd_{}_depth.png", "rgbd_{}_color.png"),
    ],
)
def test_usual_names(clean, depth, color):
    clean.write_images(depth, color)
    clean.write_images(None, "depth_vis/{}.png")
    clean.write_camera_and_poses()
    clean.assert_same()


def test_files_can_be_named_outright(clean):
    clean.write_images("a/x{}.png", "a/y{}.png")
    clean.write_camera_and_poses()
    for i, raw, _, _ in clean:
        np.save(at(f"b/{i}.npy"), np.full(raw.shape, 0.5 + 0.5 * (i == 0), np.float32))
        np.save(at(f"c/{i}.npy"), np.full(raw.shape, i != 1))
    with pytest.raises(voxweld.Error, match="several"):
        voxweld.open_scan("scan")
    named = {"depth_files": "a/x*.png", "color_files": "scan/a/y*"}
    clean.assert_same(**named)
    frames = voxweld.open_scan("scan", confidence_files="b", mask_files="c", **named)
    assert [frame.weight[0, 0] for frame in frames][:3] == [255, 0, 128]
    with pytest.raises(voxweld.Error, match=r"at d\b"):
        voxweld.open_scan("scan", depth_files="d")
    flags = ("--depth", "a/x*.png", "--color", "a/y*", "--confidence", "b", "--mask", "c")
    command("fuse", "scan", *flags, "--intrinsics", "scan/K.txt", "--voxel", 0.05, "-o", "a.ply")
    assert b"uchar red" in Path("a.ply").read_bytes()


def test_a_refusal_says_what_it_found():
    for name in ("1.heic", "2.heic", "walk.bag", "notes/a.txt"):
        at(name).touch()
    with pytest.raises(voxweld.Error, match=r"2 \.heic; folders: notes\. To read walk\.bag"):
        voxweld.open_scan("scan")


@pytest.mark.parametrize("name", ["{:.0f}", "depth_{:.0f}"])
@pytest.mark.parametrize(("start", "unit"), [(START, 1), (START, 1e6), (4e14, 1e3)])
def test_times_in_any_unit(clean, name, start, unit):
    imwrite(f"rgb/{(start - STEP) / unit:.0f}.png", clean.colors[-1])
    rows = ["#timestamp [ns],p_x [m],p_y [m],p_z [m],q_w [],q_x [],q_y [],q_z []"]
    for i, raw, rgb, pose in clean:
        time = int(start) + i * STEP
        imwrite(f"depth/{name.format(time / unit)}.png", raw)
        imwrite(f"rgb/{(time + 4e6) / unit:.0f}.png", rgb)
        rows.append(",".join(map(str, [time, *pose[:3, 3], *np.roll(quaternion(pose), 1)])))
    at("groundtruth.csv").write_text("\n".join(rows))
    np.savetxt(at("K.txt"), clean.K)
    assert next(iter(clean.assert_same())).timestamp == pytest.approx(start / 1e9, abs=1e-5)


@pytest.mark.parametrize("name", ["{s}_{ns:09}", "d_{s}_{ns}", "2024-01-01_12-00-{s:.2}-{ms:03}"])
def test_times_in_several_parts(clean, name):
    for i, raw, rgb, _ in clean:
        s, ns = divmod(10**9 * 1_700_000_010 + 700_000_001 + i * STEP, 10**9)
        stem = name.format(s=str(s)[-2:] if "2024" in name else s, ns=ns, ms=ns // 10**6)
        imwrite(f"depth/{stem}.png", raw)
        imwrite(f"rgb/{stem}.png", rgb)
    imwrite(f"rgb/{name.format(s='09' if '2024' in name else 1_700_000_009, ns=1, ms=1)}.png", rgb)
    clean.write_camera_and_poses()
    clean.assert_same()


def euler_degrees(pose):
    r = pose[:3, :3]
    angles = np.arctan2(r[2, 1], r[2, 2]), -np.arcsin(r[2, 0]), np.arctan2(r[1, 0], r[0, 0])
    return np.degrees(angles)


def row(*parts):
    return " ".join(map(str, np.hstack(parts).tolist()))


POSE_TABLES = {
    "no stamp": ("", lambda i, pose: row(pose[:3, 3], quaternion(pose))),
    "an id last": ("", lambda i, pose: row(i, pose[:3, 3], quaternion(pose), 7 * i)),
    "a stamp and a matrix": ("", lambda i, pose: row(i, pose.ravel())),
    "a matrix and an id": ("", lambda i, pose: row(pose[:3].ravel(), i + 1)),
    "three rows": ("", lambda i, pose: "\n".join(map(row, pose[:3]))),
    "labelled": ("", lambda i, pose: "\n".join([str(i), *map(row, pose)])),
    "print": ("", lambda i, pose: str(pose)),
    "repr": ("", lambda i, pose: repr(pose.astype(np.float32))),
    "angles": ("x y z roll pitch yaw", lambda i, pose: row(pose[:3, 3], euler_degrees(pose))),
    "nanoseconds": (
        "sec,nanosec,x,y,z,qx,qy,qz,qw",
        lambda i, pose: row(i - 1, 1e9, pose[:3, 3], quaternion(pose)),
    ),
    "a score": ("x y z qx qy qz qw score", lambda i, p: row(p[:3, 3], quaternion(p), 1 / (i + 1))),
}


@pytest.mark.parametrize("form", [*POSE_TABLES, "npy", "files"])
def test_pose_tables(clean, form):
    clean.write_images()
    np.savetxt(at("K.txt"), clean.K)
    if form == "npy":
        np.save(at("poses.npy"), clean.poses)
    elif form == "files":
        for i, _, _, pose in clean:
            at(f"poses/{i + 1}.txt").write_text(str(pose))
    else:
        header, line = POSE_TABLES[form]
        at("poses.txt").write_text("\n".join([header, *(line(i, p) for i, _, _, p in clean)]))
    found = [frame.camera_to_world for frame in voxweld.open_scan("scan")]
    np.testing.assert_allclose(found, clean.poses, atol=1e-6)


@pytest.mark.parametrize("form", ["opencv", "ros", "kalibr", "orb", "realsense", "nested"])
def test_calibrations(clean, form):
    clean.write_images()
    clean.write_camera_and_poses()
    at("K.txt").unlink()
    (fx, _, cx), (_, fy, cy), _ = clean.K.tolist()
    width, height = clean.width, clean.height
    if form == "opencv":
        file = cv2.FileStorage(str(at("out.yml")), cv2.FILE_STORAGE_WRITE)
        file.write("camera_matrix", clean.K)
        file.write("distortion_coefficients", np.zeros((1, 5)))
        file.release()
    elif form == "ros":
        at("ost.yaml").write_text(
            f"image_width: {width}\nimage_height: {height}\ndistortion_model: plumb_bob\n"
            f"camera_matrix:\n  rows: 3\n  cols: 3\n  data: {clean.K.ravel().tolist()}\n"
        )
    elif form == "kalibr":
        camera = "  camera_model: pinhole\n  distortion_model: radtan\n"
        camera += f"  intrinsics: {[fx, fy, cx, cy]}"
        camera += f"\n  distortion_coeffs: [0, 0, 0, 0]\n  resolution: {[width, height]}\n"
        at("camchain.yaml").write_text(
            f"cam0:\n{camera}  rostopic: /color/image_raw\n"
            f"cam1:\n{camera}  rostopic: /depth/image\n"
            f"  T_cn_cnm1: {(np.eye(4) + np.eye(4, k=3) * 1e-4).tolist()}\n"
        )
        assert next(iter(voxweld.open_scan("scan"))).depth_to_color[0, 3] == pytest.approx(-1e-4)
    elif form == "orb":
        values = {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
        lines = [f"Camera1.{name}: {value}" for name, value in values.items()]
        at("a.yaml").write_text("\n".join(["%YAML:1.0", *lines, "RGBD.DepthMapFactor: 1000.0"]))
    elif form == "realsense":
        names = ("fx", "fy", "ppx", "ppy", "width", "height")
        write_json("d435.json", dict(zip(names, (fx, fy, cx, cy, width, height), strict=True)))
    else:
        own = {"intrinsics": {"fx": fx, "fy": fy, "cx": cx, "cy": cy}}
        write_json("rig.json", {"depth": own, "ir": {"K": [9, 9, 9, 9]}, "rgb": own})
    clean.assert_same()
    (file,) = [path for path in Path("scan").iterdir() if path.suffix[1:2] in ("y", "j")]
    moved = shutil.move(file, ".")
    clean.assert_same(intrinsics=moved)


def test_a_calibration_loses_nothing_silently(clean):
    clean.write_images("aligned_depth_to_color/{}.png")
    k = clean.K.tolist()
    write_json("camera.json", {"depth_K": [9, 9, 80, 60], "color_intrinsics": k})
    np.testing.assert_array_equal(voxweld.open_scan("scan").info.intrinsics, k)
    at("aligned_depth_to_color").rename("scan/depth")
    write_json("camera.json", {"depth_K": k, "K": k, "extrinsics": {"translation": [0.06, 0, 0]}})
    with pytest.raises(voxweld.Error, match=r"depth_to_color\.txt"):
        voxweld.open_scan("scan")
    write_json("camera.json", {"K": k, "depth_units": 0.0005, "distCoeff": [-0.1, 0, 0, 0]})
    frame = next(iter(voxweld.open_scan("scan")))
    assert frame.depth_scale == 2000 and frame.depth.shape[1] > clean.width
    at("camera.json").unlink()
    np.savez(at("calibration.npz"), mtx=clean.K, dist=[[-0.1, 0, 0, 0]], ret=1)
    np.testing.assert_array_equal(next(iter(voxweld.open_scan("scan"))).raw_depth, frame.raw_depth)


def test_3d_scanner_app(clean):
    clean.write_images("depth_{:05}.png", None)
    k = clean.scaled(3)
    projection = np.diag([2 * k[0, 0] / 3 / clean.width, 2 * k[1, 1] / 3 / clean.height, -1, 0])
    for i, raw, rgb, pose in clean:
        imwrite(f"conf_{i:05}.png", np.full(raw.shape, 2, np.uint8))
        if i % 3 == 0:
            imwrite(f"frame_{i:05}.jpg", rgb.repeat(3, 0).repeat(3, 1))
        matrices = {
            "cameraPoseARFrame": pose @ OPENGL,
            "intrinsics": k,
            "projectionMatrix": projection,
        }
        write_json(f"frame_{i:05}.json", {name: m.ravel().tolist() for name, m in matrices.items()})
    scan = clean.assert_same(layout="3D Scanner App", color_error=None)
    assert [frame.color is not None for frame in scan][:4] == [True, False, False, True]
    at("frame_00000.json").write_text("{")
    with pytest.warns(voxweld.ScanWarning, match="frame_00000.json"):
        assert len(list(voxweld.open_scan("scan"))) == len(clean.poses) - 1


@pytest.mark.parametrize("zipped", [False, True])
def test_polycam(clean, zipped):
    (fx, _, cx), (_, fy, cy), _ = clean.scaled(4).tolist()
    camera = {"fx": fx, "fy": fy, "cx": cx, "cy": cy}
    camera |= {"width": 4 * clean.width, "height": 4 * clean.height}
    for i, raw, rgb, pose in clean:
        time = 402_896_974_609 + 500_000 * i
        imwrite(f"keyframes/depth/{time}.png", raw)
        imwrite(f"keyframes/confidence/{time}.png", np.full(raw.shape, 255, np.uint8))
        for prefix, stored, image in (("", np.eye(4), 0 * rgb), ("corrected_", pose @ OPENGL, rgb)):
            entries = {f"t_{r}{c}": stored[r, c] for r in range(3) for c in range(4)}
            write_json(f"keyframes/{prefix}cameras/{time}.json", camera | entries)
            imwrite(f"keyframes/{prefix}images/{time}.jpg", image)
    path = shutil.make_archive("export", "zip", ".", "scan") if zipped else "scan"
    clean.assert_same(path, "Polycam", JPEG_ERROR)


def test_record3d_as_exr(clean):
    for i, raw, rgb, _ in clean:
        write_exr(f"depth/{i}.exr", R=metres(raw))
        imwrite(f"rgb/{i}.jpg", rgb)
    write_json("metadata.json", clean.record3d_metadata())
    clean.assert_same(layout="Record3D", color_error=JPEG_ERROR)


def test_instant_ngp(clean):
    clean.write_images("d_{}.png", "r_{}.png")
    frames = [
        {
            "file_path": f"./r_{i}",
            "depth_path": f"d_{i}.png",
            "transform_matrix": (pose @ OPENGL).tolist(),
        }
        for i, _, _, pose in clean
    ]
    angle = 2 * np.arctan(clean.width / 2 / clean.K[0, 0])
    settings = {"camera_angle_x": angle, "integer_depth_scale": 0.001}
    write_json("transforms.json", settings | {"frames": frames})
    clean.assert_same(layout="nerfstudio")


def write_colmap(clean, folder, binary, points=False):
    model = pycolmap.Reconstruction()
    (fx, _, cx), (_, fy, cy), _ = clean.K
    size = {"width": clean.width, "height": clean.height}
    camera = pycolmap.Camera(
        camera_id=3, model="PINHOLE", params=[fx, fy, cx + 0.5, cy + 0.5], **size
    )
    model.add_camera_with_trivial_rig(camera)
    for i, raw, _, pose in clean:
        pixels = [(u, v) for v, u in np.argwhere(raw > 0)[:: 211 if points else 9000]]
        image = pycolmap.Image(f"{i:03} a.png", np.add(pixels, 0.5), camera_id=3, image_id=99 - i)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(np.linalg.inv(pose)[:3]))
        for number, (u, v) in enumerate(pixels):
            point = pose[:3] @ [*(np.linalg.inv(clean.K) @ [u, v, 1] * raw[v, u] / 1000), 1]
            model.add_point3D(point, pycolmap.Track([pycolmap.TrackElement(99 - i, number)]))
    (model.write_binary if binary else model.write_text)(str(at(f"{folder}/_").parent))
    clean.write_images(None, "images/{:03} a.png")


@pytest.mark.parametrize(("folder", "binary"), [("sparse", True), ("sparse/0", False)])
def test_a_colmap_workspace(clean, folder, binary):
    write_colmap(clean, folder, binary)
    for i, raw, _, _ in clean:
        at(f"stereo/depth_maps/{i:03} a.png.geometric.bin").write_bytes(colmap_map(raw))
        at(f"stereo/depth_maps/{i:03} a.png.photometric.bin").write_bytes(colmap_map(2 * raw))
    clean.assert_same(layout="COLMAP")


def worst_depth_error(clean, **options):
    frames = zip(voxweld.open_scan("scan", **options), clean.depths, strict=True)
    return max(
        np.median(abs(frame.depth[raw > 0] * 1000 / raw[raw > 0] - 1)) for frame, raw in frames
    )


@pytest.mark.parametrize("binary", [True, False])
def test_relative_depth_is_aligned_with_colmaps_points(clean, binary):
    write_colmap(clean, "sparse/0", binary, points=True)
    for i, raw, _, _ in clean:
        np.save(at(f"depths/{i:03} a.npy"), (metres(raw) - 0.1 * (i % 4)) * 10 * (i + 1))
    assert worst_depth_error(clean, align_depth=True) < 0.01


def test_learned_depth_is_aligned_with_its_neighbours(clean):
    scales = np.random.default_rng(0).normal(0, 0.05, len(clean.poses))
    for i, raw, _, _ in clean:
        shifted = metres(raw) * (1 + scales[i] - scales.mean()) + 0.05 * (-1) ** i
        np.save(at(f"depth/{i}.npy"), shifted * (raw > 0))
    np.savetxt(at("K.txt"), clean.K)
    with pytest.raises(voxweld.Error, match="align_depth needs"):
        voxweld.open_scan("scan", align_depth=True)
    clean.write_camera_and_poses()
    assert worst_depth_error(clean, check=False) > 0.05
    assert worst_depth_error(clean, align_depth=True) < 0.01


def sens(clean, depth_extrinsic):
    k = np.eye(4)
    k[:3, :3] = clean.K
    data = (
        struct.pack("<IQ3s", 4, 3, b"sim")
        + np.float32([k, np.eye(4), k, depth_extrinsic]).tobytes()
    )
    data += struct.pack("<2i4IfQ", 2, 1, *[clean.width, clean.height] * 2, 1000, len(clean.poses))
    for _, raw, rgb, pose in clean:
        color, depth = encoded(".jpg", rgb).tobytes(), zlib.compress(raw.tobytes())
        data += np.float32(pose).tobytes() + struct.pack("<4Q", 0, 0, len(color), len(depth))
        data += color + depth
    return data


def test_scannets_stream(clean):
    Path("a.sens").write_bytes(sens(clean, np.eye(4)))
    clean.assert_same("a.sens", "ScanNet .sens", JPEG_ERROR)
    offset = np.eye(4) + 0.03 * np.eye(4, k=3)
    Path("a.sens").write_bytes(sens(clean, offset)[:-100])
    with pytest.warns(voxweld.ScanWarning, match=f"cut short .* after {len(clean.poses) - 1} of"):
        frames = list(voxweld.open_scan("a.sens"))
    np.testing.assert_allclose(frames[0].depth_to_color, offset, atol=1e-7)
    assert len(mesh_of(frames).vertices) > 0.9 * len(clean.mesh.vertices)


def test_scannets_subset_of_25k_frames(clean):
    clean.write_images("depth/{:04}00.png", "color/{:04}00.jpg")
    for i, _, _, pose in clean:
        np.savetxt(at(f"pose/{i:04}00.txt"), pose)
    for camera in ("depth", "color"):
        np.savetxt(at(f"intrinsics_{camera}.txt"), np.pad(clean.K, (0, 1)) + np.diag([0, 0, 0, 1]))
    clean.assert_same(layout="ScanNet", color_error=JPEG_ERROR)
