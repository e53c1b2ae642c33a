"""A camera seen through its calibration."""

import cv2

from rohil_calibration.calibration import Calibration
from rohil_workcell.devices import Camera, Frame
from rohil_workcell.errors import DeviceError


class CalibratedCamera:
    """A `Camera` whose frames are undistorted and carry the calibrated intrinsics. Crop after it."""

    def __init__(self, camera: Camera, calibration: Calibration) -> None:
        self._camera, self._lens = camera, calibration.lens
        lens = self._lens
        self._map_x, self._map_y = cv2.initUndistortRectifyMap(
            lens.matrix, lens.distortion, None, lens.matrix, lens.resolution, cv2.CV_32FC1
        )
        self._raw: Frame | None = None
        self._undistorted: Frame | None = None

    def read(self) -> Frame | None:
        raw = self._camera.read()
        if raw is not self._raw:
            self._undistorted, self._raw = raw and self._undistort(raw), raw
        return self._undistorted

    def _undistort(self, raw: Frame) -> Frame:
        (height, width), lens = raw.color.shape[:2], self._lens
        if (width, height) != lens.resolution:
            made_for = "{}×{}".format(*lens.resolution)
            raise DeviceError(f"the camera gives {width}×{height} images, but its calibration is for {made_for}")
        color, depth = raw.color, raw.depth
        if lens.distortion.any():
            color = cv2.remap(color, self._map_x, self._map_y, cv2.INTER_LINEAR)
            if depth is not None:  # Averaging would invent surfaces across edges and holes.
                depth = cv2.remap(depth, self._map_x, self._map_y, cv2.INTER_NEAREST)
        return Frame(raw.stamp, color, depth, lens.matrix)
