"""A LiDAR's scans give one mesh, however they are stored."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from bags import BagWriter
from PIL import Image
from scenes import command
from scipy.spatial.transform import Rotation

import voxweld

SCANS = 5
#: A hall, and the pillars in it, by their corners.
HALL = np.array([[-9.03, -7.04, -1.52], [12.06, 8.07, 3.03]])
PILLARS = [np.array([[x, y, -2], [x + 1, y + 1.5, 4]]) for x, y in [(4, 3), (-4, -4), (7, -3)]]
MOUNT = np.array([[0, -1, 0, 0.01], [0, 0, -1, -0.07], [1, 0, 0, -0.3], [0, 0, 0, 1]])
STREET = np.array([[-60, -9, -1.9], [70, 9, 30]])
CARS = [
    np.array([[x, y, -2], [x + 4.5, y + 1.8, -0.4]]) for x in range(-30, 40, 9) for y in (-6, 4)
]
SPARSE = 0.26, -0.26, 16
UTM = np.array([456_789.123, 5_432_109.876, 300])


def pose_of(number):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("z", 0.04 * number).as_matrix()
    pose[:3, 3] = 0.3 * number, 0.1 * number, 0
    return pose


def along_x(step):
    poses = np.tile(np.eye(4), (8, 1, 1))
    poses[:, 0, 3] = step * np.arange(8)
    return poses


def scan_at(pose, hall=HALL, pillars=PILLARS, rings=(0.3, -0.45, 32)):
    up, around = np.meshgrid(np.linspace(*rings), np.arange(360) * np.pi / 180 + 1e-3)
    beams = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
    beams = beams.reshape(-1, 1, 3)
    rays = beams @ pose[:3, :3].T
    ranges = ((hall - pose[:3, 3]) / rays).max(1).min(1)
    for pillar in pillars:
        crossings = (pillar - pose[:3, 3]) / rays
        near, far = crossings.min(1).max(1), crossings.max(1).min(1)
        ranges = np.where((near < far) & (near > 0), np.minimum(near, ranges), ranges)
    return (beams[:, 0] * ranges[:, None]).astype(np.float32)


POSES = np.array([pose_of(number) for number in range(SCANS)])
CLOUDS = [scan_at(pose) for pose in POSES]


def write(form, poses=POSES, clouds=CLOUDS, folder="scan"):
    files = Path(folder, "velodyne" if form == "bin" else "")
    files.mkdir(parents=True)
    for number, cloud in enumerate(clouds):
        count, rows = len(cloud), np.pad(cloud, [(0, 0), (0, 1)]).astype(np.float32)
        head = {
            "bin": "",
            "pcd": "FIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\n"
            f"WIDTH {count}\nHEIGHT 1\nDATA binary\n",
            "ply": f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n"
            + "".join(f"property float {name}\n" for name in ("x", "y", "z", "intensity"))
            + "end_header\n",
        }[form]
        (files / f"{number:06}.{form}").write_bytes(head.encode() + rows.tobytes())
    if poses is not None:
        np.savetxt(Path(folder, "poses.txt"), poses[:, :3].reshape(-1, 12))


def vertices_of(file):
    head, _, body = Path(file).read_bytes().partition(b"end_header\n")
    position = "<f8" if b"double x" in head else "<f4"
    count = int(re.search(rb"element vertex (\d+)", head)[1])
    return np.frombuffer(body, [("p", position, 3), ("n", "<f4", 3)], count)["p"]


def fuse(*flags, source="scan", status=0):
    outputs = "-o", "a.ply", "--min-component", 0, "--trajectory", "a.kitti"
    return command("fuse", source, "--voxel", 0.1, *outputs, *flags, status=status)


def path():
    return np.loadtxt("a.kitti").reshape(-1, 3, 4)


@pytest.fixture(scope="module")
def expected():
    volume = voxweld.Volume(0.1)
    for cloud, pose in zip(CLOUDS, POSES, strict=True):
        volume.integrate_points(cloud, pose)
    return volume.extract_mesh().vertices


def test_the_surface_is_the_halls(expected):
    gaps = [np.abs(expected[:, None] - box).min((1, 2)) for box in (HALL, *PILLARS)]
    assert len(expected) > 30_000
    # The edges are rounded.
    assert (np.percentile(np.min(gaps, 0), [75, 95]) < [0.002, 0.05]).all()


def test_points_may_have_an_intensity_and_any_shape(device):
    volume = voxweld.Volume(0.1, device=device)
    assert volume.integrate_points(CLOUDS[0].reshape(360, 32, 3), POSES[0]).readings == 11520
    volume.remove_points(np.pad(CLOUDS[0], [(0, 0), (0, 1)]).astype(float), POSES[0])
    assert volume.block_count == 0
    with pytest.warns(voxweld.FusionWarning, match="most points"):
        volume.integrate_points(np.zeros((5, 3)), POSES[0])


@pytest.mark.parametrize("form", ["bin", "pcd", "ply"])
def test_each_form_gives_the_librarys_mesh(form, expected):
    write(form)
    assert "warning" not in fuse("--preview", "a.png")
    np.testing.assert_array_equal(vertices_of("a.ply"), expected)
    assert "5 scans, the first of 11520 points" in command("info", "scan")
    with pytest.raises(voxweld.Error, match="LiDAR's scans"):
        voxweld.open_scan("scan")


def test_a_kitti_sequence_has_its_cameras_poses_apart():
    write("bin", None, folder="sequences/07")
    Path("poses").mkdir()
    np.savetxt("poses/07.txt", (MOUNT @ POSES @ np.linalg.inv(MOUNT))[:, :3].reshape(-1, 12))
    np.savetxt("sequences/07/times.txt", 0.1 * np.arange(SCANS))
    numbers = " ".join(map(str, MOUNT[:3].ravel()))
    Path("sequences/07/calib.txt").write_text(f"P0: {'1 ' * 12}\nTr: {numbers}\n")
    assert "Corrected" not in fuse(source="sequences/07")
    np.testing.assert_allclose(path(), (MOUNT @ POSES)[:, :3], atol=1e-8)
    # A run's own path is the LiDAR's.
    Path("a.kitti").rename("own.kitti")
    fuse("--poses", "own.kitti", source="sequences/07")
    np.testing.assert_allclose(path(), (MOUNT @ POSES)[:, :3], atol=1e-8)
    for name in ("calib.txt", "times.txt"):
        said = command("fuse", "sequences/07", "--trajectory", f"sequences/07/{name}", status=2)
        assert "would replace a file of the scan" in said


def test_inverted_poses_are_found_out():
    write("pcd", np.linalg.inv(POSES))
    assert "read as world-to-camera" in fuse()
    np.testing.assert_allclose(path(), POSES[:, :3], atol=1e-8)


def test_clouds_in_the_worlds_frame_and_poses_in_centimetres_are_refused():
    write("ply", clouds=[c @ p[:3, :3].T + p[:3, 3] for c, p in zip(CLOUDS, POSES, strict=True)])
    assert "Each scan is to be in the LiDAR's frame" in fuse(status=1)
    write("ply", POSES * [1, 1, 1, 100] / [[1], [1], [1], [100]], folder="far")
    assert "in metres" in fuse(source="far", status=1)
    assert not Path("a.ply").exists()


def test_sparse_rings_that_travel_with_the_sensor_do_not_mislead_the_check():
    poses = along_x(1)
    clouds = [scan_at(pose, STREET, CARS, SPARSE) for pose in poses]
    write("pcd", poses, clouds)
    assert "Corrected" not in fuse()
    write("pcd", np.linalg.inv(poses), clouds, "inverted")
    assert "read as world-to-camera" in fuse(source="inverted")
    write("pcd", poses, [c + p[:3, 3] for c, p in zip(clouds, poses, strict=True)], "placed")
    assert "at these poses already" in fuse(source="placed", status=1)


def test_a_car_ahead_between_plain_walls_does_not_invert_the_poses():
    street = np.array([[-99, -6, -1.9], [99, 6, 30]])
    poses = along_x(1)
    car = np.array([[6, -1, -2], [10.5, 1, -0.4]])
    write("pcd", poses, [scan_at(p, street, [car + 1.5 * p[:3, 3]]) for p in poses])
    assert "Corrected" not in fuse()


def test_numbered_results_do_not_hide_the_depth_scan_below(scan):
    write("ply", None)
    Path("scan/capture").mkdir()
    for file in Path(scan).rglob("*.depth.png"):
        Path("scan/capture", file.name.replace("frame-", "").replace(".depth", "")).symlink_to(file)
    assert "plain folder" in command("info", "scan", "--intrinsics", "100,100,80,60", "--no-check")


def in_decibels():
    for file in Path("scan/velodyne").iterdir():
        (np.fromfile(file, "f4").reshape(-1, 4) - np.float32([0, 0, 0, 7.5])).tofile(file)


def pad_points(floats):
    for file in Path("scan/velodyne").iterdir():
        np.pad(np.fromfile(file, "f4").reshape(-1, 4), [(0, 0), (0, floats - 4)]).tofile(file)


def reshape_clouds(shape):
    for file in Path("scan").glob("*.pcd"):
        file.write_bytes(file.read_bytes().replace(b"WIDTH 11520\nHEIGHT 1", shape))


def add_photographs():
    Path("scan/images").mkdir()
    for number in range(SCANS):
        Image.new("RGB", (64, 48), "red").save(f"scan/images/{number:06}.png")


def as_raw_drive():
    Path("scan/velodyne_points").mkdir()
    Path("scan/velodyne").rename("scan/velodyne_points/data")


def number_poses():
    turns = Rotation.from_matrix(POSES[:, :3, :3]).as_quat()
    np.savetxt("scan/poses.txt", np.c_[np.arange(SCANS), POSES[:, :3, 3], turns])
    np.savetxt("scan/times.txt", 0.1 * np.arange(SCANS))


AS_SAVED = {
    "five floats": ("bin", lambda: pad_points(5)),
    "six floats": ("bin", lambda: pad_points(6)),
    "negative intensities": ("bin", in_decibels),
    "a raw drive": ("bin", as_raw_drive),
    "numbered poses beside times": ("bin", number_poses),
    "organised": ("pcd", lambda: reshape_clouds(b"WIDTH 32\nHEIGHT 360")),
    "one column": ("pcd", lambda: reshape_clouds(b"WIDTH 1\nHEIGHT 11520")),
    "beside photographs": ("pcd", add_photographs),
    "beside a preview": ("pcd", lambda: fuse("--preview", "scan/preview.png")),
    "beside a result": ("ply", lambda: fuse("--cloud", "scan/cloud.pcd")),
}


@pytest.mark.parametrize("case", AS_SAVED)
def test_scans_as_people_save_them_give_the_same_mesh(case, expected):
    form, change = AS_SAVED[case]
    write(form)
    change()
    assert "warning" not in fuse()
    np.testing.assert_allclose(vertices_of("a.ply"), expected, atol=1e-4)


def plan_of(file):
    """The centres of the occupied pixels."""
    text = Path(file).read_text()
    corner = json.loads(re.search(r"origin: (.*)", text)[1])[:2]
    size = float(re.search("resolution: (.*)", text)[1])
    image = np.asarray(Image.open(Path(file).with_suffix(".pgm")))
    return corner + size * (np.argwhere(image[::-1].T == 0) + 0.5)


@pytest.mark.parametrize(
    ("degrees", "height", "cell"), [(1, 300, 0.1), (5, 0, 0.1), (0, 1.52, 0.2)]
)
def test_a_plan_has_the_walls_in_their_place_and_a_clear_floor(degrees, height, cell):
    world = np.eye(4)
    world[:3, :3] = Rotation.from_euler("zy", [30, degrees], degrees=True).as_matrix()
    world[2, 3] = height
    write("bin", world @ POSES)
    assert "warning" not in fuse("--floor-plan", "a.yaml", "--free-space", cell)
    in_hall = plan_of("a.yaml") @ np.linalg.inv(world[:2, :2]).T
    gaps = [np.abs(in_hall[:, None] - box[:, :2]).min((1, 2)) for box in (HALL, *PILLARS)]
    assert len(in_hall) > 200 and np.min(gaps, 0).max() < 0.15 + cell


def test_a_road_above_the_fields_is_the_plans_floor():
    land = np.array([[-25, -25, -2.8], [25, 25, 30]])
    road = [np.array([[-30, -6.5, -3], [30, 6.5, -1.7]])]
    write("bin", clouds=[scan_at(pose, land, road, (0.05, -0.6, 64)) for pose in POSES])
    fuse("--floor-plan", "a.yaml")
    assert np.abs(plan_of("a.yaml")).max(1).min() > 24


def test_a_damaged_scan_costs_only_itself():
    write("bin")
    Path("scan/velodyne/000002.bin").write_bytes(b"x" * 17)
    said = fuse()
    assert "skipped velodyne/000002.bin: its 17 bytes" in said and "4 fused" in said
    assert "--intrinsics is not for a LiDAR" in fuse("--intrinsics", "1,1,1,1", status=2)


def test_map_coordinates_lose_no_precision(expected):
    far = POSES.copy()
    far[:, :3, 3] += UTM
    write("bin", far)
    fuse("--cloud", "a.pcd", "--save-map", "a.vxw", "--floor-plan", "a.yaml", "--free-space", 0.2)
    np.testing.assert_allclose(path(), far[:, :3], rtol=0, atol=1e-8)
    vertices = vertices_of("a.ply")
    gaps = np.min(
        [np.abs((vertices - UTM)[:, None] - box).min((1, 2)) for box in (HALL, *PILLARS)], 0
    )
    assert abs(len(vertices) / len(expected) - 1) < 0.1 and np.median(gaps) < 0.001
    assert b"SIZE 8 8 8 4 4 4" in Path("a.pcd").read_bytes()[:200]
    corner = json.loads(re.search(r"origin: (.*)", Path("a.yaml").read_text())[1])
    np.testing.assert_allclose(corner[:2], (UTM + HALL[0])[:2], rtol=0, atol=0.3)

    command("mesh", "a.vxw", "-o", "a.obj", "--min-component", 0)
    rows = [line.split()[1:] for line in Path("a.obj").read_text().splitlines() if line[:2] == "v "]
    np.testing.assert_array_equal(np.array(rows, float), vertices)
    assert "counts from (457000, 5432000, 0)" in command("mesh", "a.vxw", "-o", "a.stl")
    fuse("--load-map", "a.vxw", "--frames", ":1")
    np.testing.assert_allclose(path()[0], far[0, :3], rtol=0, atol=1e-8)


@pytest.mark.parametrize("mode", ["given", "refine"])
def test_depth_frames_may_have_map_coordinates_too(scan, mode):
    poses = np.array([frame.camera_to_world for frame in voxweld.open_scan(scan)])
    poses[:, :3, 3] += UTM
    np.savetxt("utm.txt", poses[:, :3].reshape(-1, 12))
    fuse("--poses", "refine:" * (mode == "refine") + "utm.txt", "--no-color", source=scan)
    np.testing.assert_allclose(path(), poses[:, :3], rtol=0, atol=0.1 if mode == "refine" else 1e-8)
    assert np.abs(vertices_of("a.ply") - UTM).max() < 3


def test_without_poses_kiss_icp_tracks():
    write("pcd", None)
    assert "track, by KISS-ICP" in fuse("--save-map", "a.vxw")
    np.testing.assert_allclose(path(), POSES[:, :3], atol=0.02)
    assert "not tracked in a loaded map" in fuse("--load-map", "a.vxw", status=2)
    fuse("--frames", "2:", "--save-map", "b.vxw")
    worlds = {voxweld.Volume.load(name).export_voxels().world for name in ("a.vxw", "b.vxw")}
    assert len(worlds - {0, 1}) == 2


@pytest.mark.parametrize("step", [0, 0.15, 1])
def test_sparse_rings_and_a_passing_car_do_not_mislead_the_tracker(step):
    car = np.array([[-12, -2.5, -2], [-7.5, -0.7, -0.4]])
    poses = along_x(step)
    write(
        "pcd",
        None,
        [
            scan_at(p, STREET, [*CARS, car + 1.4 * i * np.eye(3)[0]], SPARSE)
            for i, p in enumerate(poses)
        ],
    )
    assert "warning" not in fuse()
    np.testing.assert_allclose(path(), poses[:, :3], atol=0.05)


def test_a_corridor_that_shows_no_motion_is_warned_of():
    corridor = np.array([[-999, -1.2, -0.6], [999, 1.2, 2]])
    write("pcd", None, [scan_at(pose, corridor, [], SPARSE) for pose in along_x(0.1)])
    assert "up to 000003.pcd show too little shape" in fuse()


def test_a_scan_of_a_few_points_costs_only_itself():
    write("pcd", None, [*CLOUDS[:2], CLOUDS[2][:6], *CLOUDS[3:]])
    assert "skipped 000002.pcd: tracking needs 100 points, and it holds 6" in fuse()
    np.testing.assert_allclose(path()[[0, 1, 3, 4]], POSES[[0, 1, 3, 4], :3], atol=0.05)


def test_a_dense_sensor_that_looks_only_ahead_is_tracked():
    poses = along_x(0.12)
    clouds = [scan_at(pose, HALL * [1, 0.6, 1], rings=(0.6, -0.6, 100)) for pose in poses]
    write("pcd", None, [cloud[np.abs(cloud[:, 1]) < 0.7 * cloud[:, 0]] for cloud in clouds])
    assert "warning" not in fuse()
    np.testing.assert_allclose(path(), poses[:, :3], atol=0.05)


def test_the_ranges_are_not_the_first_scans_alone():
    garage = scan_at(POSES[0], np.array([[-2, -1.5, -1.5], [2, 1.5, 1]]), [])
    write("pcd", None, [garage, *CLOUDS])
    fuse("--frames", "1:")
    np.testing.assert_allclose(path(), POSES[:, :3], atol=0.02)


@pytest.mark.parametrize(("form", "order"), [("ros1", "<"), ("MCAP", ">")])
def test_a_bags_clouds_have_padding_and_poses_from_tf(form, order, expected):
    bag = BagWriter(form)
    fields = [bag.make("sensor/PointField", axis, 4 + 4 * i, 7, 1) for i, axis in enumerate("xyz")]
    for number, (cloud, pose) in enumerate(zip(CLOUDS, POSES, strict=True)):
        time = 1_700_000_000 * 10**9 + number * 10**8
        points = np.pad(cloud, [(0, 0), (1, 2)]).reshape(360, -1)
        data = np.pad(points, [(0, 0), (0, 2)]).astype(order + "f4").view(np.uint8).ravel()
        layout = 360, 32, fields, order == ">", 24, 32 * 24 + 8, data, True
        for topic, frame in [("/all_points", "map"), ("/points", "lidar")]:
            bag.write(topic, time, bag.make("sensor/PointCloud2", bag.header(time, frame), *layout))
        bag.tf("/tf", time, "map", "lidar", pose)
    bag.writer.close()
    assert "/points, with poses from tf" in fuse(source=bag.path)
    np.testing.assert_allclose(vertices_of("a.ply"), expected, atol=1e-4)
    assert "must be in their sensor's frame" in fuse(
        "--depth", "/all_points", source=bag.path, status=1
    )
