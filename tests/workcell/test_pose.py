import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rohil_workcell.devices import Frame
from rohil_workcell.pose import Pose, rotate_spatial
from rohil_workcell.task import Placement, View
from rohil_workcell.views import crop

poses = st.lists(st.floats(-1.5, 1.5), min_size=6, max_size=6).map(Pose.from_vector)


@given(poses, poses)
def test_composition_and_inverse_agree_with_matrices(a, b):
    assert_allclose((a @ b.inverse()).matrix, a.matrix @ np.linalg.inv(b.matrix), atol=1e-9)


@given(poses, poses)
def test_moving_by_the_error_reaches_the_goal(a, b):
    assert_allclose(a.moved(a.error_to(b)).matrix, b.matrix, atol=1e-7)


@given(poses, poses, st.floats(0, 1), st.floats(0, 1))
def test_towards_goes_as_far_as_allowed_on_the_shortest_way(a, b, metres, radians):
    between = a.towards(b, metres, radians)
    assert_allclose(a.distance_to(between), np.minimum(a.distance_to(b), (metres, radians)), atol=1e-7)
    assert_allclose(np.add(a.distance_to(between), between.distance_to(b)), a.distance_to(b), atol=1e-6)


@given(poses)
def test_a_translation_never_leaks_into_rotation(pose):
    assert not rotate_spatial(pose.rotation, np.array([1.0, 2, 3, 0, 0, 0]))[3:].any()


@given(poses)
def test_placements_and_quaternions_round_trip(pose):
    assert_allclose(Placement.of(pose).pose.matrix, pose.matrix, atol=1e-5)
    assert_allclose(Pose.from_quaternion(pose.position, pose.quaternion).matrix, pose.matrix, atol=1e-9)


@given(st.integers(280, 360), st.integers(200, 280), st.sampled_from([None, (0.25, 0.3, 0.7, 0.75)]))
def test_a_crops_intrinsics_project_onto_its_pixels(u, v, box):
    color, intrinsics = np.zeros((480, 640, 3), np.uint8), np.array([[400, 0, 310.0], [0, 410, 250], [0, 0, 1]])
    color[v - 8 : v + 9, u - 8 : u + 9] = 255
    view = crop(Frame(0, color, None, intrinsics), View(crop=box))
    weights = view.color[..., 0] / view.color[..., 0].sum()
    seen = weights.sum(axis=0) @ np.arange(128), weights.sum(axis=1) @ np.arange(128)
    assert_allclose(seen, (view.intrinsics @ np.linalg.solve(intrinsics, [u, v, 1]))[:2], atol=0.05)
