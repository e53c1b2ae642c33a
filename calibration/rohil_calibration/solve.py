"""From views of the board to a calibration, or to the reason that they give none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rohil_calibration.board import Board
from rohil_calibration.calibration import Calibration, Lens, Mount, Residuals
from rohil_calibration.hand_eye import Rig, View, check_turns, disagreement, fit_rig
from rohil_calibration.intrinsics import fit_lens, without_strays
from rohil_calibration.refinement import Refined, refine
from rohil_workcell.bench import CameraSetup
from rohil_workcell.errors import InputError

MIN_VIEWS = 12
MIN_TURN_DEG = 5.0
OUTLIER_MEDIANS = 4.0
OUTLIER_FLOOR = (0.001, np.radians(0.3))
"""A view is an outlier if its disagreement is above both this and OUTLIER_MEDIANS times the median."""
MAX_DISAGREEMENT = (0.004, np.radians(1.0))
MAX_UNCERTAINTY = (0.003, np.radians(0.6))
MAX_REPROJECTION_PX = 1.5
MAX_SCALE_ERROR = 0.01


@dataclass(frozen=True, eq=False)
class Survey:
    """What a visit brings home."""

    board: Board
    lens: Lens
    """What the camera says of itself. It serves only as a first guess."""
    views: Sequence[View]
    """Those in which the board was seen."""


@dataclass(frozen=True, eq=False)
class Solution:
    calibration: Calibration
    views: Sequence[View]
    """Those that were used, with the corners that were used."""
    refined: Refined


def solve(survey: Survey, setup: CameraSetup) -> Solution:
    """The lens is that of the survey's images, whatever `setup.resolution` is."""
    _check_views(survey.views, "show the board; light it evenly, and start with it in the middle of the image")
    cleaned = without_strays([view.corners for view in survey.views], survey.lens)
    views = [View(view.tool, kept) for view, kept in zip(survey.views, cleaned, strict=True) if kept.fix_a_pose]
    _check_views(views, "show the board sharply; check the focus, and that the board is flat")
    lens = fit_lens([view.corners for view in views], survey.lens)
    views, rig = _agreeing(views, lens, setup.mount)
    refined = refine(views, lens, rig)
    _check_fit(refined, survey.board)
    residuals = _residuals(survey, views, refined)
    return Solution(Calibration(setup.mount, setup.serial, refined.lens, refined.rig.camera, residuals), views, refined)


def _check_views(views: Sequence[View], complaint: str) -> None:
    if len(views) < MIN_VIEWS:
        raise InputError(f"{MIN_VIEWS} views are needed, but only {len(views)} {complaint}")
    check_turns(views, MIN_TURN_DEG)


def _agreeing(views: Sequence[View], lens: Lens, mount: Mount) -> tuple[list[View], Rig]:
    rig, errors = fit_rig(views, lens, mount)
    typical = np.median(errors, axis=0)
    if (typical > MAX_DISAGREEMENT).any():
        raise disagreement(mount, *typical)
    agrees = (errors < np.maximum(OUTLIER_MEDIANS * typical, OUTLIER_FLOOR)).all(axis=1)
    kept = [view for view, agreeing in zip(views, agrees, strict=True) if agreeing]
    _check_views(kept, "agree with the arm's poses; check that neither camera nor board can move")
    return kept, rig


def _check_fit(refined: Refined, board: Board) -> None:
    if abs(refined.board_scale - 1) > max(MAX_SCALE_ERROR, 4 * refined.board_scale_error):
        measured_mm = board.square_m * refined.board_scale * 1000
        raise InputError(
            f"by the arm's moves the board's squares measure {measured_mm:.1f} mm, "
            f"not {board.square_m * 1000:g} mm; measure the print and set board_square_m"
        )
    if (error_px := _rms(np.linalg.norm(refined.pixel_errors, axis=1))) > MAX_REPROJECTION_PX:
        raise InputError(f"the corners miss by {error_px:.1f} pixels; check the focus, and that the board is flat")
    if (refined.uncertainty > MAX_UNCERTAINTY).any():
        metres, radians = refined.uncertainty
        raise InputError(
            f"the views fix the camera only to {metres * 1000:.1f} mm and {np.degrees(radians):.1f}°; "
            "start with the board larger in the image, and check that neither camera nor board can move"
        )


def _residuals(survey: Survey, views: Sequence[View], refined: Refined) -> Residuals:
    corners = len(refined.pixel_errors)
    return Residuals(
        views=len(views),
        rejected_views=len(survey.views) - len(views),
        corners=corners,
        rejected_corners=sum(len(view.corners) for view in survey.views) - corners,
        reprojection_px=round(_rms(np.linalg.norm(refined.pixel_errors, axis=1)), 3),
        arm_mm=round(_rms(refined.tool_errors[:, 0]) * 1000, 3),
        arm_deg=round(np.degrees(_rms(refined.tool_errors[:, 1])), 3),
        uncertainty_mm=round(refined.uncertainty[0] * 1000, 3),
        uncertainty_deg=round(np.degrees(refined.uncertainty[1]), 3),
    )


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
