"""Lens, camera and board refined together, by their reprojection error.

The arm's poses are measurements too, so each may shift at a price. How far to trust pixels, positions and
angles is estimated from the residuals (Helmert's variance components), since it differs from arm to arm.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from rohil_calibration.calibration import Lens
from rohil_calibration.hand_eye import Rig, View
from rohil_calibration.intrinsics import project

FIRST_NOISE = np.array([0.2, 3e-4, 1e-3])
LEAST_NOISE = np.array([0.01, 2e-5, 5e-5])
"""Standard deviations of a pixel, of the tool's position in metres and of its rotation in radians."""
ROUNDS = 4
_RIG, _CAMERA, _PINHOLE = slice(0, 12), slice(0, 6), slice(12, 16)


@dataclass(frozen=True, eq=False)
class Refined:
    lens: Lens
    rig: Rig
    pixel_errors: np.ndarray
    """n × 2, for the corners of all views in turn."""
    tool_errors: np.ndarray
    """For each view, metres and radians."""
    uncertainty: np.ndarray
    """The standard error of the camera's pose: metres and radians."""
    board_scale: float
    board_scale_error: float
    """The board's size by the arm's measure over its stated size, and the standard error of that."""


def refine(views: Sequence[View], lens: Lens, rig: Rig) -> Refined:
    problem = _Problem(views, lens, rig)
    step, noise = np.zeros(problem.size), FIRST_NOISE
    for _ in range(ROUNDS):
        sigma = noise[problem.kinds]
        fit = least_squares(problem.weighted, step, args=(sigma,), method="lm", x_scale="jac", ftol=1e-4, max_nfev=2000)
        step, basis = fit.x, np.linalg.qr(fit.jac)[0]
        redundancy = np.bincount(problem.kinds, 1 - (basis**2).sum(axis=1))
        noise = np.maximum(noise * np.sqrt(np.bincount(problem.kinds, fit.fun**2) / redundancy), LEAST_NOISE)
    variances = np.linalg.inv(fit.jac.T @ fit.jac).diagonal()
    # The one Gauss-Newton step that the board's scale would take if it were free too.
    slope = (problem.weighted(step, sigma, 1 + 1e-6) - fit.fun) / 1e-6
    slope -= basis @ (basis.T @ slope)
    return Refined(
        lens=problem.lens(step),
        rig=rig.moved(step[_RIG]),
        pixel_errors=problem.pixel_errors(step),
        tool_errors=np.linalg.norm(problem.tool_shifts(step).reshape(-1, 2, 3), axis=2),
        uncertainty=np.sqrt(variances[_CAMERA].reshape(2, 3).sum(axis=1)),
        board_scale=float(1 - slope @ fit.fun / (slope @ slope)),
        board_scale_error=float(1 / np.linalg.norm(slope)),
    )


class _Problem:
    """A step changes the rig (12), the pinhole (4), the distortion terms in use, and each tool pose (6)."""

    def __init__(self, views: Sequence[View], lens: Lens, rig: Rig) -> None:
        self._lens, self._rig, self._terms = lens, rig, np.flatnonzero(lens.distortion)
        self._tools = np.array([view.tool.matrix for view in views])
        self._points = np.vstack([view.corners.points_m for view in views])
        self._pixels = np.vstack([view.corners.pixels for view in views])
        self._view_of = np.repeat(np.arange(len(views)), [len(view.corners) for view in views])
        self._distortion = slice(_PINHOLE.stop, _PINHOLE.stop + len(self._terms))
        self.size = self._distortion.stop + 6 * len(views)
        self.kinds = np.append(np.zeros(self._pixels.size, int), np.tile([1, 1, 1, 2, 2, 2], len(views)))
        """For each residual, its index in FIRST_NOISE."""

    def weighted(self, step: np.ndarray, sigma: np.ndarray, board_scale: float = 1) -> np.ndarray:
        return np.append(self.pixel_errors(step, board_scale), self.tool_shifts(step)) / sigma

    def lens(self, step: np.ndarray) -> Lens:
        matrix, distortion = self._lens.matrix.copy(), self._lens.distortion.copy()
        matrix[[0, 1, 0, 1], [0, 1, 2, 2]] += step[_PINHOLE] * matrix[0, 0]
        distortion[self._terms] += step[self._distortion]
        return Lens(self._lens.resolution, matrix, distortion)

    def tool_shifts(self, step: np.ndarray) -> np.ndarray:
        return step[self._distortion.stop :].reshape(-1, 6)

    def pixel_errors(self, step: np.ndarray, board_scale: float = 1) -> np.ndarray:
        rig, shifts, tools = self._rig.moved(step[_RIG]), self.tool_shifts(step), self._tools.copy()
        tools[:, :3, 3] += shifts[:, :3]
        tools[:, :3, :3] = Rotation.from_rotvec(shifts[:, 3:]).as_matrix() @ tools[:, :3, :3]
        other_in_mount = np.linalg.inv(tools) if rig.mount == "tool" else tools
        boards = (rig.camera.inverse().matrix @ other_in_mount @ rig.board.matrix)[self._view_of]
        points = np.einsum("nij,nj->ni", boards[:, :3, :3], board_scale * self._points) + boards[:, :3, 3]
        return project(points, self.lens(step)) - self._pixels
