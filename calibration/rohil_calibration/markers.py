"""The poses of objects that carry an ArUco marker."""

from collections.abc import Mapping

import cv2
import numpy as np

from rohil_calibration.board import DICTIONARY
from rohil_calibration.calibration import Calibration
from rohil_workcell.bench import Marker
from rohil_workcell.devices import Frame
from rohil_workcell.pose import Pose

UNIT_SQUARE = np.array([(-0.5, 0.5, 0), (0.5, 0.5, 0), (0.5, -0.5, 0), (-0.5, -0.5, 0)])
CORNER_NOISE_PX = 0.15
DECISIVE_RATIO = 3.0
"""Of two poses, the worse is ruled out if it misses by this many times the better's error, and the noise."""
MEMORY_S = 1.0
UP = np.array([0.0, 0.0, 1.0])


class MarkerTracker:
    """A marker's frame is at its centre: x to the right and y up as printed, z out of the paper.

    A small square looks almost the same tilted either way. Where its corners cannot tell, the depth does;
    failing that, the marker's last sure pose if it is recent; failing that, the pose that faces up the most.
    """

    def __init__(self, calibration: Calibration, markers: Mapping[str, Marker]) -> None:
        self._calibration, self._markers = calibration, dict(markers)
        self._sure: dict[str, tuple[float, np.ndarray]] = {}

    def locate(self, frame: Frame, tool: Pose) -> dict[str, Pose]:
        """The objects in view, in the base frame. `frame` is a `CalibratedCamera`'s, taken at `tool`."""
        grey = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
        outlines = _outlines(grey, cv2.aruco.CORNER_REFINE_SUBPIX)
        camera, poses = self._calibration.in_base(tool), {}
        for name, marker in self._markers.items():
            if marker.id in outlines:
                outline = _sharpened(grey, marker.id, outlines[marker.id])
                if candidates := _candidates(outline, marker.size_m, frame.intrinsics):
                    poses[name] = self._choose(name, [camera @ pose for pose in candidates], frame, outline, camera)
        return poses

    def _choose(self, name: str, poses: list[Pose], frame: Frame, outline: np.ndarray, camera: Pose) -> Pose:
        if len(poses) == 1:
            pose = poses[0]
        elif (normal := _normal_from_depth(frame, outline)) is not None:
            pose = _facing(poses, camera.rotation @ normal)
        else:
            stamp, normal = self._sure.get(name, (-np.inf, UP))
            return _facing(poses, normal if frame.stamp - stamp < MEMORY_S else UP)
        self._sure[name] = frame.stamp, pose.rotation[:, 2]
        return pose


def _outlines(grey: np.ndarray, refinement: int) -> dict[int, np.ndarray]:
    """The corners of each marker that shows once. Of two copies, either might be the object."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = refinement
    outlines, ids, _ = cv2.aruco.ArucoDetector(DICTIONARY, parameters).detectMarkers(grey)
    seen = [] if ids is None else ids.ravel().astype(int).tolist()
    return {key: each.reshape(4, 2) for key, each in zip(seen, outlines, strict=True) if seen.count(key) == 1}


def _sharpened(grey: np.ndarray, marker_id: int, outline: np.ndarray) -> np.ndarray:
    """Blur pulls corners inwards. AprilTag's method fits the edges instead, but is slow on a whole image."""
    margin = 0.2 * np.ptp(outline, axis=0).max() + 4
    left, top = np.maximum(outline.min(axis=0) - margin, 0).astype(int)
    right, bottom = (outline.max(axis=0) + margin).astype(int)
    found = _outlines(np.ascontiguousarray(grey[top:bottom, left:right]), cv2.aruco.CORNER_REFINE_APRILTAG)
    return found[marker_id] + (left, top) if marker_id in found else outline


def _candidates(outline: np.ndarray, size_m: float, intrinsics: np.ndarray) -> list[Pose]:
    """The poses, in the optical frame, that the corners allow."""
    _, turns, shifts, errors = cv2.solvePnPGeneric(
        size_m * UNIT_SQUARE, outline.astype(float), intrinsics, None, flags=cv2.SOLVEPNP_IPPE_SQUARE
    )
    errors_px = np.ravel(errors)
    limit_px = DECISIVE_RATIO * max(errors_px.min(), CORNER_NOISE_PX)
    fits = zip(shifts, turns, errors_px, strict=True)
    return [Pose.from_vector(np.append(shift, turn)) for shift, turn, error_px in fits if error_px <= limit_px]


def _facing(poses: list[Pose], normal: np.ndarray) -> Pose:
    return max(poses, key=lambda pose: pose.rotation[:, 2] @ normal)


def _normal_from_depth(frame: Frame, outline: np.ndarray) -> np.ndarray | None:
    """In the optical frame, towards the camera. A plane's inverse depth is linear in the ray."""
    if frame.depth is None:
        return None
    inside = cv2.fillConvexPoly(np.zeros(frame.depth.shape, np.uint8), outline.round().astype(np.int32), (1,))
    rows, columns = np.nonzero((inside > 0) & (frame.depth > 0))
    if len(rows) < inside.sum() / 2:
        return None
    rays = np.column_stack([columns, rows, np.ones(len(rows))]) @ np.linalg.inv(frame.intrinsics).T
    plane = np.linalg.lstsq(rays, 1 / frame.depth[rows, columns], rcond=None)[0]
    return -plane / np.linalg.norm(plane)
