"""What a map knows of its world and its frames, by every way that it travels."""

import pickle

import pytest
from scenes import DEPTH, POSE, VOXEL, K, assert_same_geometry, fused, shifted

import voxweld


def imported(volume):
    copy = voxweld.Volume(VOXEL, device=volume.device)
    copy.import_voxels(volume.export_voxels())
    return copy


def loaded(volume):
    volume.save("map.vxw")
    return voxweld.Volume.load("map.vxw", device=volume.device)


TRIPS = pytest.mark.parametrize("trip", [imported, loaded, lambda v: pickle.loads(pickle.dumps(v))])


def tracked(device, depth, **options):
    volume = voxweld.Volume(VOXEL, device=device, **options)
    voxweld.Scanner(volume).track(depth, K)
    return volume


@TRIPS
def test_a_tracked_map_keeps_out_other_worlds(device, trip):
    volume = trip(tracked(device, DEPTH))
    with pytest.raises(voxweld.Error, match="same_world"):
        volume.merge(trip(tracked(device, 1.2 * DEPTH)))
    with pytest.raises(voxweld.Error, match="same_world"):
        volume.integrate(DEPTH, K, shifted(30))
    volume.merge(tracked(device, DEPTH))
    tracked(device, 1.2 * DEPTH, same_world=True).merge(volume)


@TRIPS
def test_remove_takes_only_what_the_map_can_give_back(device, trip):
    volume = fused(device, carve=True)
    volume.integrate(DEPTH, K, shifted(0.1))
    volume = trip(volume)
    with pytest.raises(ValueError, match="frame 1 cannot be removed exactly"):
        volume.remove([DEPTH, DEPTH], K, [shifted(0.1), POSE])
    volume.remove(DEPTH, K, shifted(0.1))
    assert_same_geometry(volume, fused(device))
