"""The solver on corners that OpenCV projects through a known lens."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rohil_calibration.board import Board, Corners
from rohil_calibration.hand_eye import View
from rohil_calibration.intrinsics import fit_lens, project
from rohil_calibration.solve import Survey, solve
from rohil_workcell.bench import CameraSetup
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose

POINTS = np.array([(x, y, 0) for x in range(1, 11) for y in range(1, 8)]) * 0.02
BOARD = Pose.from_vector([0.4, 0.1, 0, 3.1, 0, 0])


def survey_of(truth, turn_rad=(0.4, 0.4, 0.6), count=20):
    rng, lens, views = np.random.default_rng(0), truth.lens, []
    for _ in range(count):
        place = rng.uniform((-0.03, -0.03, 0.22), (0.03, 0.03, 0.3))
        seen = Pose.from_vector([*place, *rng.uniform(-1, 1, 3) * turn_rad]) @ Pose(-POINTS.mean(axis=0))
        pixels = cv2.projectPoints(POINTS, seen.vector[3:], seen.position, lens.matrix, lens.distortion)[0]
        corners = Corners(POINTS, pixels.reshape(-1, 2) + rng.normal(0, 0.1, (len(POINTS), 2)))
        views.append(View(BOARD @ (truth.pose @ seen).inverse(), corners))
    guess = replace(lens, matrix=lens.matrix @ np.diag([1.05, 1.05, 1]), distortion=np.zeros(5))
    return Survey(Board(), guess, views)


def test_projection_is_opencvs(calibration):
    lens = replace(calibration.lens, distortion=np.array([-0.2, 0.1, 0.01, -0.02, 0.05]))
    points = POINTS + np.array([-0.1, -0.1, 0.2])
    expected = cv2.projectPoints(points, np.zeros(3), np.zeros(3), lens.matrix, lens.distortion)[0]
    np.testing.assert_allclose(project(points, lens), expected.reshape(-1, 2), atol=1e-9)


@pytest.mark.parametrize("distortion", [(0, 0, 0, 0, 0), (-0.1, 0, 0, 0, 0), (-0.1, 0.06, 0.002, -0.002, 0)])
def test_the_distortion_model_is_as_rich_as_the_lens(calibration, distortion):
    survey = survey_of(replace(calibration, lens=replace(calibration.lens, distortion=np.array(distortion, float))))
    found = fit_lens([view.corners for view in survey.views], survey.lens).distortion
    np.testing.assert_allclose(found, distortion, rtol=0.15)


def test_stray_corners_and_wrong_poses_are_rejected(calibration):
    survey = survey_of(calibration)
    views = list(survey.views)
    for view in views[:10]:
        view.corners.pixels[::20] += (4, -3)
    for index, slip in ((12, [0.01, 0, 0, 0, 0, 0]), (13, [0, 0, 0, 0.03, 0, 0]), (14, [0.1, 0, 0, 0, 0.4, 0])):
        views[index] = replace(views[index], tool=views[index].tool.moved(np.array(slip)))
    found = solve(replace(survey, views=views), CameraSetup()).calibration
    assert found.residuals.rejected_views == 3
    assert found.residuals.rejected_corners == pytest.approx(40 + 3 * len(POINTS), abs=3)
    assert np.less(found.pose.distance_to(calibration.pose), (2e-4, 1e-3)).all()
    np.testing.assert_allclose(found.lens.matrix, calibration.lens.matrix, atol=0.5)


def test_the_arms_noise_is_measured_and_kept_out_of_the_lens(calibration):
    survey, rng = survey_of(calibration), np.random.default_rng(1)
    sigma = np.repeat([0.0005, np.radians(0.1)], 3)
    views = [replace(view, tool=view.tool.moved(rng.normal(0, sigma))) for view in survey.views]
    found = solve(replace(survey, views=views), CameraSetup()).calibration
    assert found.residuals.arm_mm == pytest.approx(0.5 * np.sqrt(3), rel=0.25)
    assert found.residuals.arm_deg == pytest.approx(0.1 * np.sqrt(3), rel=0.25)
    assert found.pose.distance_to(calibration.pose)[0] * 1000 < 2 * found.residuals.uncertainty_mm < 3
    np.testing.assert_allclose(found.lens.matrix, calibration.lens.matrix, atol=0.5)


@pytest.mark.parametrize(
    ("poses", "complaint"),
    [
        ({"turn_rad": (0, 0, 0)}, "degenerate"),
        ({"turn_rad": (0.02, 0.02, 0.8)}, "degenerate"),
        ({"turn_rad": (0.5, 0, 0)}, "degenerate"),
        ({"count": 8}, "only 8"),
        ({"count": 0}, "only 0"),
    ],
)
def test_poses_that_cannot_fix_the_camera_are_refused(calibration, poses, complaint):
    with pytest.raises(InputError, match=complaint):
        solve(survey_of(calibration, **poses), CameraSetup())


def test_the_wrong_mount_is_refused(calibration):
    with pytest.raises(InputError, match="mount is `base`"):
        solve(survey_of(calibration), CameraSetup(mount="base"))


def test_a_print_that_was_shrunk_to_fit_is_measured(calibration):
    survey = survey_of(calibration)
    views = [View(view.tool, Corners(POINTS / 0.97, view.corners.pixels)) for view in survey.views]
    with pytest.raises(InputError, match=r"measure 19\.4 mm, not 20 mm"):
        solve(replace(survey, views=views), CameraSetup())
