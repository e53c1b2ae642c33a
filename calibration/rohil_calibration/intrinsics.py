"""The lens from images of the board alone (Zhang's method), with the plainest distortion that fits."""

from collections.abc import Sequence

import cv2
import numpy as np

from rohil_calibration.board import Corners
from rohil_calibration.calibration import Lens
from rohil_workcell.pose import Pose

_NO_K3 = cv2.CALIB_FIX_K3
_K1_ONLY = _NO_K3 | cv2.CALIB_FIX_K2 | cv2.CALIB_ZERO_TANGENT_DIST
DISTORTION_MODELS = (_K1_ONLY | cv2.CALIB_FIX_K1, _K1_ONLY, _NO_K3, 0)
"""None; k1; k1, k2, p1 and p2; all five. The tangential pair comes in early, since without it the principal point
takes its place, and that turns the optical axis."""
TERM_PRICE = 4.0
"""What a term must take off χ²: as much as one that is two standard errors from zero."""
STRAY_MEDIANS = 4.0
STRAY_FLOOR_PX = 0.3
"""A corner is stray if its error is above both this and STRAY_MEDIANS times the median."""


def fit_lens(seen: Sequence[Corners], guess: Lens) -> Lens:
    """Needless terms would bend the image where no corner was, so each must earn its place."""
    count = 2 * sum(len(corners) for corners in seen)
    fits = [_fit(seen, guess, model) for model in DISTORTION_MODELS]
    scores = [2 * count * np.log(px) + TERM_PRICE * np.count_nonzero(lens.distortion) for px, lens in fits]
    return fits[int(np.argmin(scores))][1]


def without_strays(seen: Sequence[Corners], guess: Lens) -> list[Corners]:
    """Drops the corners that a shadow, a glint or the edge of a finger has pulled aside."""
    kept = list(seen)
    for _ in range(2):  # Strays bend the first fit, so judge every corner again by one made without them.
        usable = [few if few.fix_a_pose else every for few, every in zip(kept, seen, strict=True)]
        _, lens = _fit(usable, guess, _NO_K3)
        errors = [_errors_px(every, locate(few, lens), lens) for few, every in zip(usable, seen, strict=True)]
        limit_px = max(STRAY_MEDIANS * float(np.median(np.concatenate(errors))), STRAY_FLOOR_PX)
        kept = [corners.only(error < limit_px) for corners, error in zip(seen, errors, strict=True)]
    return kept


def locate(corners: Corners, lens: Lens) -> Pose:
    """The board in the optical frame."""
    problem = (corners.points_m, corners.pixels, lens.matrix, lens.distortion)
    _, turn, shift = cv2.solvePnP(*problem, flags=cv2.SOLVEPNP_SQPNP)
    turn, shift = cv2.solvePnPRefineLM(*problem, turn, shift)
    return Pose.from_vector(np.append(shift, turn))


def project(points_m: np.ndarray, lens: Lens) -> np.ndarray:
    """The pixels of points in the optical frame (Brown-Conrady). OpenCV's also finds every derivative."""
    k1, k2, p1, p2, k3 = lens.distortion
    x, y = points_m[:, :2].T / points_m[:, 2]
    r2 = x * x + y * y
    gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * (p1 * y + p2 * x)
    return np.column_stack([gain * x + p2 * r2, gain * y + p1 * r2]) * lens.matrix.diagonal()[:2] + lens.matrix[:2, 2]


def _errors_px(corners: Corners, board: Pose, lens: Lens) -> np.ndarray:
    expected = project(corners.points_m @ board.rotation.T + board.position, lens)
    return np.linalg.norm(expected - corners.pixels, axis=1)


def _fit(seen: Sequence[Corners], guess: Lens, model: int) -> tuple[float, Lens]:
    error_px, matrix, distortion, _, _ = cv2.calibrateCamera(
        [corners.points_m.astype(np.float32) for corners in seen],
        [corners.pixels.astype(np.float32) for corners in seen],
        guess.resolution,
        guess.matrix.copy(),
        np.zeros(5),
        flags=model | cv2.CALIB_USE_INTRINSIC_GUESS,
    )
    return error_px, Lens(guess.resolution, matrix, distortion.ravel())
