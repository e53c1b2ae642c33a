"""Where the camera and the board are fixed, from the board's pose in each view: AX = XB, made robust."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from rohil_calibration.board import Corners
from rohil_calibration.calibration import Lens, Mount
from rohil_calibration.intrinsics import locate
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose

MIN_TURN_DEG = 2.0
"""The least spread of the tool's rotation about its second axis."""
TYPICAL_ERROR = np.repeat([0.001, np.radians(0.3)], 3)


@dataclass(frozen=True, eq=False)
class View:
    tool: Pose
    """As the arm measured it, in the base frame."""
    corners: Corners


@dataclass(frozen=True, eq=False)
class Rig:
    """One of camera and board is fixed to the tool, and the other to the base."""

    mount: Mount
    camera: Pose
    """In the frame of its mount."""
    board: Pose
    """In the other frame."""

    def tool_seeing(self, board_in_camera: Pose) -> Pose:
        """Where the tool must be for the camera to see the board so."""
        mount_in_other = self.board @ (self.camera @ board_in_camera).inverse()
        return _mount_in_other(self.mount, mount_in_other)

    def moved(self, delta: np.ndarray) -> "Rig":
        return Rig(self.mount, self.camera.moved(delta[:6]), self.board.moved(delta[6:]))


def fit_rig(views: Sequence[View], lens: Lens, mount: Mount) -> tuple[Rig, np.ndarray]:
    """The rig, and for each view the metres and radians by which arm and camera then disagree."""
    check_turns(views, MIN_TURN_DEG)
    tools, boards = [view.tool for view in views], [locate(view.corners, lens) for view in views]
    first = _closed_form(tools, boards, mount)

    def errors(delta: np.ndarray) -> np.ndarray:
        rig = first.moved(delta)
        return np.array([tool.error_to(rig.tool_seeing(board)) for tool, board in zip(tools, boards, strict=True)])

    fit = least_squares(
        lambda delta: (errors(delta) / TYPICAL_ERROR).ravel(), np.zeros(12), loss="soft_l1", max_nfev=40
    )
    return first.moved(fit.x), np.linalg.norm(errors(fit.x).reshape(-1, 2, 3), axis=2)


def check_turns(views: Sequence[View], least_deg: float) -> None:
    """Turns about one axis leave the camera's place along it unknown, however many there are."""
    rotations = Rotation.from_matrix([view.tool.rotation for view in views])
    turns = (rotations * rotations.mean().inv()).as_rotvec(degrees=True)
    second_deg = np.linalg.svd(turns, compute_uv=False)[1] / np.sqrt(len(views))
    if second_deg < least_deg:
        raise InputError(
            f"the poses are degenerate: the tool turns by only {second_deg:.1f}° about a second axis, and "
            f"{least_deg:g}° is needed; start where the board stays in view as the tool tilts"
        )


def disagreement(mount: Mount, metres: float, radians: float) -> InputError:
    return InputError(
        f"the arm and the camera disagree by {metres * 1000:.1f} mm and {np.degrees(radians):.1f}°; "
        f"check that its mount is `{mount}`, that neither camera nor board can move, and board_square_m"
    )


def _mount_in_other(mount: Mount, tool: Pose) -> Pose:
    """All that tells eye-in-hand from eye-to-hand. It is its own inverse."""
    return tool if mount == "tool" else tool.inverse()


def _closed_form(tools: Sequence[Pose], boards: Sequence[Pose], mount: Mount) -> Rig:
    """Park and Martin's solution."""
    mounts = [_mount_in_other(mount, tool) for tool in tools]
    rotation, position = cv2.calibrateHandEye(
        [pose.rotation for pose in mounts],
        [pose.position for pose in mounts],
        [pose.rotation for pose in boards],
        [pose.position for pose in boards],
        method=cv2.CALIB_HAND_EYE_PARK,
    )
    camera = Pose(position.ravel(), rotation)
    if not camera.is_finite() or np.linalg.det(rotation) < 0.5:  # No rotation explains it; the errors will say so.
        camera = Pose()
    each = [pose @ camera @ board for pose, board in zip(mounts, boards, strict=True)]
    turn = Rotation.from_matrix([pose.rotation for pose in each]).mean()
    return Rig(mount, camera, Pose(np.median([pose.position for pose in each], axis=0), turn.as_matrix()))
